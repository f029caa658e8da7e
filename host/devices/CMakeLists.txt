pirp_add_part(pirp_devices USES pirp_cpu pirp_solvers LIBRARIES ${CMAKE_DL_LIBS})
pirp_optimize_lightly(pirp_devices)
