pirp_add_tests(model_tests pirp pirp_model pirp_cpu)
pirp_group_sources(model_tests)
