pirp_add_part(pirp_cluster USES pirp_devices LIBRARIES ${CMAKE_DL_LIBS})
pirp_optimize_lightly(pirp_cluster)
