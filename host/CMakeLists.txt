foreach(part system simd numerics expr model discretize sampled asymptotics solve evaluate estimate lowering io cpu devices cluster api)
  add_subdirectory(${part})
endforeach()
