find_package(tomlplusplus REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(pirp_model STATIC ${sources})
target_link_libraries(pirp_model PUBLIC pirp_solvers fmt::fmt PRIVATE Eigen3::Eigen tomlplusplus::tomlplusplus)
# These files spend most of their compile time on the same headers and templates.
set_target_properties(pirp_model PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12
  UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
