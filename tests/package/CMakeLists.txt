# Installs pirp, and builds and runs the manual's C++ example against the installed files alone.
if(TARGET pirp_shared)
  set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
  add_test(NAME install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
  add_test(NAME installed_library
           COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${PROJECT_SOURCE_DIR}/examples/cpp ${CMAKE_CURRENT_BINARY_DIR}/example
                   --build-generator ${CMAKE_GENERATOR} --build-options -DCMAKE_PREFIX_PATH=${prefix} --test-command capacity)
  set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
  # The Z channel's capacity is log(5/4).
  set_tests_properties(installed_library PROPERTIES FIXTURES_REQUIRED installed PASS_REGULAR_EXPRESSION "0.223144 nats")
endif()
