pirp_add_tests(asymptotics_tests pirp fmt::fmt)
