pirp_add_part(pirp_asymptotics USES pirp_model LIBRARIES Eigen3::Eigen)
