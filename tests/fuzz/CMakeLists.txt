pirp_add_tests(fuzz_tests pirp_export pirp_io)
