find_package(nlohmann_json 3.11 REQUIRED)
pirp_add_part(pirp USES pirp_evaluate pirp_estimate pirp_lowering pirp_cluster pirp_io_read pirp_io_write LIBRARIES nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)
pirp_optimize_lightly(pirp)
