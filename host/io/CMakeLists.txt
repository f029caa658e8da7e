find_package(FastFloat REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_library(MINIZIP_LIBRARY minizip REQUIRED)

# The fixed parts of generated code are kept as files in their own languages.
file(READ write/spline.stan PIRP_STAN_SPLINE)
file(READ write/pymc_prior.py PIRP_PYMC_PRIOR)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS write/spline.stan write/pymc_prior.py)
configure_file(write/templates.hpp.in generated/export_templates.hpp @ONLY)

pirp_add_part(pirp_io LIBRARIES OpenMP::OpenMP_CXX FastFloat::fast_float nlohmann_json::nlohmann_json ${MINIZIP_LIBRARY})
target_include_directories(pirp_io PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
