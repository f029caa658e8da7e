find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

Python_add_library(pirp_python MODULE WITH_SOABI native.cpp)
target_link_libraries(pirp_python PRIVATE pirp pybind11::headers)
target_compile_options(pirp_python PRIVATE -O1)
target_link_options(pirp_python PRIVATE LINKER:--exclude-libs,ALL)
set(package ${CMAKE_CURRENT_BINARY_DIR}/pirp)
set_target_properties(pirp_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden)

# With build/python on PYTHONPATH, the package runs from the build tree.
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS pirp/*.py)
foreach(file ${sources} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libpirp_cuda.so)
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
