find_package(hwy REQUIRED)
pirp_add_tests(cpu_tests pirp pirp_cpu pirp_numerics hwy::hwy)
