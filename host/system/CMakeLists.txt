pirp_add_part(pirp_system LIBRARIES OpenMP::OpenMP_CXX)
