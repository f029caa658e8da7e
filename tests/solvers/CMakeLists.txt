find_package(hwy REQUIRED)
find_package(rapidcheck REQUIRED)
pirp_add_tests(solver_tests pirp pirp_solvers pirp_cpu hwy::hwy rapidcheck)
