pirp_add_tests(expr_tests pirp_expr)
pirp_group_sources(expr_tests)
