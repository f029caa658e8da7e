find_package(CLI11 2.1 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(pirp_cli ${sources})
set_target_properties(pirp_cli PROPERTIES OUTPUT_NAME pirp)
target_link_libraries(pirp_cli PRIVATE pirp CLI11::CLI11 fmt::fmt)
pirp_optimize_lightly(pirp_cli)
