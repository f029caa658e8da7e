find_package(Boost REQUIRED)
pirp_add_part(pirp_numerics LIBRARIES Boost::headers Eigen3::Eigen)
