pirp_add_tests(estimate_tests pirp)
