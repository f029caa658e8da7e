find_package(Boost REQUIRED)
pirp_add_part(pirp_estimate USES pirp_numerics LIBRARIES Boost::headers Eigen3::Eigen OpenMP::OpenMP_CXX)
# Threads take whole folds, so that no sum depends on how many there are.
target_compile_definitions(pirp_estimate PRIVATE EIGEN_DONT_PARALLELIZE)
