pirp_add_part(pirp_evaluate USES pirp_asymptotics pirp_solve LIBRARIES OpenMP::OpenMP_CXX)
