foreach(part system numerics expr model discretize asymptotics solve evaluate io cpu devices api)
  add_subdirectory(${part})
endforeach()
