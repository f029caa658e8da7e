file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(pirp_io STATIC ${sources})
target_link_libraries(pirp_io PUBLIC pirp_common PRIVATE fmt::fmt OpenMP::OpenMP_CXX)
