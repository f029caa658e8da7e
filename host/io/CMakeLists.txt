foreach(part format read write)
  add_subdirectory(${part})
endforeach()
