# One static library from all the sources in and below the calling folder. It may include only the folders of the
# parts that it USES, directly or through them; tests/python/test_layout.py holds it to that.
function(pirp_add_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC pirp_common fmt::fmt ${part_USES} PRIVATE ${part_LIBRARIES})
endfunction()

# For code that runs once in a command. It compiles in half the time.
function(pirp_optimize_lightly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()
