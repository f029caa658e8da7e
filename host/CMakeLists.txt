foreach(part system simd numerics expr model discretize asymptotics solve evaluate estimate lowering io cpu devices api)
  add_subdirectory(${part})
endforeach()
