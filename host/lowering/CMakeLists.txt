pirp_add_part(pirp_lowering USES pirp_asymptotics LIBRARIES Eigen3::Eigen)
