file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(pirp_limits STATIC ${sources})
target_link_libraries(pirp_limits PUBLIC pirp_model PRIVATE pirp_cpu OpenMP::OpenMP_CXX)
