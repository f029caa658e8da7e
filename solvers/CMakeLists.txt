file(GLOB sources CONFIGURE_DEPENDS *.cpp continuum/*.cpp)
add_library(pirp_solvers STATIC ${sources})
target_link_libraries(pirp_solvers PUBLIC pirp_common PRIVATE Eigen3::Eigen fmt::fmt)
