pirp_add_part(pirp_discretize USES pirp_model)
