# One program from each *_bench.cpp. `benchmarks` builds them all.
find_package(benchmark REQUIRED)
find_package(hwy REQUIRED)
add_custom_target(benchmarks)

file(GLOB sources CONFIGURE_DEPENDS *_bench.cpp)
if(NOT TARGET pirp_cuda)
  list(FILTER sources EXCLUDE REGEX "/gpu_bench\\.cpp$")
endif()
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE pirp pirp_solvers pirp_cpu pirp_model fmt::fmt benchmark::benchmark_main)
  target_compile_definitions(${name} PRIVATE PIRP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_dependencies(benchmarks ${name})
endforeach()

target_link_libraries(sweep_bench PRIVATE hwy::hwy)

if(TARGET pirp_cuda)
  find_package(CUDAToolkit REQUIRED QUIET)
  target_link_libraries(gpu_bench PRIVATE CUDA::cudart_static CUDA::cublas)
  add_dependencies(benchmarks pirp_cuda)
endif()
