pirp_add_tests(fuzz_tests pirp)
