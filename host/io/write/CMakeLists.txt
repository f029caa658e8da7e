find_package(nlohmann_json 3.11 REQUIRED)

# The fixed parts of generated code are kept as files in their own languages.
file(READ spline.stan PIRP_STAN_SPLINE)
file(READ formula.stan PIRP_STAN_FORMULA)
file(READ pymc_prior.py PIRP_PYMC_PRIOR)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS spline.stan formula.stan pymc_prior.py)
configure_file(templates.hpp.in generated/export_templates.hpp @ONLY)

pirp_add_part(pirp_io_write USES pirp_io_format LIBRARIES nlohmann_json::nlohmann_json)
target_include_directories(pirp_io_write PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
