find_package(rapidcheck REQUIRED)
pirp_add_tests(solver_tests pirp pirp_solvers pirp_cpu rapidcheck)
