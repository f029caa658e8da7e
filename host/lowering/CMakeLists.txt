pirp_add_part(pirp_lowering USES pirp_asymptotics LIBRARIES Eigen3::Eigen)
pirp_optimize_lightly(pirp_lowering)
