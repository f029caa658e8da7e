foreach(part cpu io model limits run export)
  add_subdirectory(${part})
endforeach()
