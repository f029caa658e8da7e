pirp_add_tests(limit_tests pirp fmt::fmt)
