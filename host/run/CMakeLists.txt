find_package(nlohmann_json 3.11 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(pirp STATIC ${sources})
target_link_libraries(pirp PUBLIC pirp_common PRIVATE pirp_solvers pirp_cpu pirp_io pirp_model pirp_limits
  fmt::fmt nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
