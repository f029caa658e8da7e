# The fixed parts of generated code are kept as files in their own languages.
file(READ spline.stan PIRP_STAN_SPLINE)
file(READ pymc_prior.py PIRP_PYMC_PRIOR)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS spline.stan pymc_prior.py)
configure_file(templates.hpp.in generated/export_templates.hpp @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(pirp_export STATIC ${sources})
target_include_directories(pirp_export PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(pirp_export PUBLIC pirp PRIVATE pirp_io pirp_model)
