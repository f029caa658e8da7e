find_package(GTest REQUIRED)
include(GoogleTest)

# One program from every .cpp file in the calling folder, linked with the given targets.
function(pirp_add_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE PIRP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${name} PRIVATE -Og)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
