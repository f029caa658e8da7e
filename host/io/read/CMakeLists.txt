find_package(Boost REQUIRED)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
pirp_add_part(pirp_io_read USES pirp_io_format pirp_system LIBRARIES Boost::boost OpenMP::OpenMP_CXX FastFloat::fast_float nlohmann_json::nlohmann_json)
