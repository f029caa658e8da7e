find_package(tomlplusplus REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(pirp_model STATIC ${sources})
target_link_libraries(pirp_model PUBLIC pirp_solvers fmt::fmt PRIVATE Eigen3::Eigen tomlplusplus::tomlplusplus)
