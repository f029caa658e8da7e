pirp_add_part(pirp_solvers USES pirp_numerics LIBRARIES Eigen3::Eigen OpenMP::OpenMP_CXX)
