find_package(FastFloat REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_library(MINIZIP_LIBRARY minizip REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(pirp_io STATIC ${sources})
target_link_libraries(pirp_io PUBLIC pirp_common fmt::fmt
                      PRIVATE OpenMP::OpenMP_CXX FastFloat::fast_float nlohmann_json::nlohmann_json ${MINIZIP_LIBRARY})
