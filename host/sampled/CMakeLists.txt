pirp_add_part(pirp_sampled USES pirp_model pirp_solvers)
