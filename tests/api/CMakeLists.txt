pirp_add_tests(api_tests pirp)
