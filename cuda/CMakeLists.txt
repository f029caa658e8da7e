# The CUDA back end is a module, so nothing else links with CUDA. Without a toolkit it is left out.
if(NOT PIRP_CUDA)
  return()
endif()
find_package(CUDAToolkit 12.0 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT TARGET CUDA::cusolver OR NOT TARGET CUDA::cufft)
  message(STATUS "No CUDA toolkit (12.0 or later, with cuBLAS, cuFFT and cuSOLVER): building for the CPU only")
  return()
endif()

# The tests compile these a second time, for the emulator. That is the build which sanitizers can check.
file(GLOB sources CONFIGURE_DEPENDS *.cu *.cpp)
set(PIRP_CUDA_SOURCES ${sources} PARENT_SCOPE)
if(PIRP_SANITIZE)
  return()
endif()

if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
enable_language(CUDA)
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # CMake learnt this in 3.25.2.
add_library(pirp_cuda MODULE ${sources})
target_link_libraries(pirp_cuda PRIVATE pirp_common OpenMP::OpenMP_CXX CUDA::cudart_static CUDA::cublas CUDA::cufft CUDA::cusolver)
target_compile_definitions(pirp_cuda PRIVATE PIRP_CUDA_BACKEND_NAME="cuda")
target_link_options(pirp_cuda PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
set_target_properties(pirp_cuda PROPERTIES
  CUDA_STANDARD 20 CUDA_EXTENSIONS OFF CUDA_ARCHITECTURES OFF INSTALL_RPATH_USE_LINK_PATH ON
  CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
set_property(TARGET pirp_cuda PROPERTY CUDA_COMPILER_LAUNCHER
  ${CMAKE_CURRENT_SOURCE_DIR}/keep-report ${CMAKE_CUDA_COMPILER_LAUNCHER})

# Nothing here needs an instruction newer than sm_80, so one PTX serves both cards and all later ones.
# A warning is an error because calling host code from a kernel is only a warning, and drops the call.
target_compile_options(pirp_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--generate-code=arch=compute_80,code=[sm_80,sm_90,compute_80];--extended-lambda;--Werror=all-warnings;--resource-usage>")
