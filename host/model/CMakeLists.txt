find_package(tomlplusplus REQUIRED)
pirp_add_part(pirp_model USES pirp_expr LIBRARIES Eigen3::Eigen tomlplusplus::tomlplusplus)
