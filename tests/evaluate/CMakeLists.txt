pirp_add_tests(evaluate_tests pirp fmt::fmt)
pirp_group_sources(evaluate_tests)
