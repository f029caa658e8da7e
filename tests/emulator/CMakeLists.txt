# The CUDA back end, compiled as C++ for the emulator. It needs the toolkit's headers, and none of its libraries.
# Tests link with it, and pirp loads it where PIRP_CUDA_MODULE names it. It is never installed.
if(NOT PIRP_CUDA_SOURCES)
  return()
endif()
find_package(CUDAToolkit REQUIRED QUIET)
find_package(Boost REQUIRED COMPONENTS context)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(pirp_emulated_cuda SHARED ${sources} ${PIRP_CUDA_SOURCES})
set_source_files_properties(${PIRP_CUDA_SOURCES} PROPERTIES LANGUAGE CXX)
list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_headers)
target_include_directories(pirp_emulated_cuda SYSTEM PUBLIC include ${toolkit_headers}/cccl ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(pirp_emulated_cuda PUBLIC pirp_common PRIVATE Boost::context OpenMP::OpenMP_CXX)
target_compile_definitions(pirp_emulated_cuda PRIVATE
  THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP PIRP_CUDA_BACKEND_NAME="cuda-emulated")
# Thrust's sequential algorithms form references to null tags.
target_compile_options(pirp_emulated_cuda PUBLIC -Wno-unknown-pragmas PRIVATE -O1 -fno-sanitize=null)
target_link_options(pirp_emulated_cuda PRIVATE LINKER:--wrap=exp,--wrap=log,--wrap=sincos)
# The real module must not bind to these stand-ins when one program holds both.
set_target_properties(pirp_emulated_cuda PROPERTIES
  CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/emulator)
