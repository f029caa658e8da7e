pirp_add_tests(backend_tests pirp pirp_sampled pirp_cpu)
if(PIRP_CUDA_SOURCES)
  target_link_libraries(backend_tests PRIVATE pirp_emulated_cuda)
  target_compile_definitions(backend_tests PRIVATE PIRP_EMULATED_CUDA)
endif()

# The real GPU's share is a test of its own, so that CTest reports it as skipped where there is none.
set_tests_properties(backend_tests PROPERTIES ENVIRONMENT GTEST_FILTER=-*/gpu*)
add_test(NAME gpu_tests COMMAND backend_tests --gtest_brief=1 --gtest_filter=*/gpu*)
set_tests_properties(gpu_tests PROPERTIES SKIP_REGULAR_EXPRESSION "cannot run here: ")

if(TARGET pirp_cuda)
  add_dependencies(backend_tests pirp_cuda)
  add_test(NAME kernel_resources COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_kernels.py ${PROJECT_BINARY_DIR}/cuda)
endif()
