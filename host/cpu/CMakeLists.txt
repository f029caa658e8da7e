pirp_add_part(pirp_cpu USES pirp_simd pirp_system LIBRARIES OpenMP::OpenMP_CXX Eigen3::Eigen)
