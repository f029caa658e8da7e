pirp_add_tests(model_tests pirp pirp_model pirp_cpu)
set_target_properties(model_tests PROPERTIES UNITY_BUILD ON
  UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
