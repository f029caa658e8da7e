# What `cmake --install`, CPack and pip deliver.
set_target_properties(pirp_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set(modules)
foreach(module pirp_cuda pirp_mpi)
  if(TARGET ${module})
    list(APPEND modules ${module})
  endif()
endforeach()

# The program and the Python module each look for the modules beside themselves, in ../lib, or in the package.
if(SKBUILD)
  set_target_properties(pirp_python PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS pirp_python ${modules} LIBRARY DESTINATION pirp)
  install(TARGETS pirp_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
  if(TARGET pirp_cuda)
    # Where NVIDIA's own wheels put its libraries.
    set_target_properties(pirp_cuda PROPERTIES INSTALL_RPATH "$ORIGIN/../nvidia/cu13/lib")
  endif()
  if(PIRP_BUNDLE_LIBARCHIVE)
    # Such a wheel goes on to auditwheel, which moves the program beside the package.
    find_package(LibArchive REQUIRED)
    file(REAL_PATH ${LibArchive_LIBRARY} libarchive)
    install(PROGRAMS ${libarchive} DESTINATION pirp RENAME libarchive.so.13)
  elseif(modules)
    install(TARGETS ${modules} LIBRARY DESTINATION ${SKBUILD_DATA_DIR}/lib)
  endif()
  return()
endif()

# The same objects as a shared library, so that its users need none of our dependencies' headers.
add_library(pirp_shared SHARED $<TARGET_OBJECTS:pirp> $<TARGET_OBJECTS:pirp_io_format>
                               $<TARGET_OBJECTS:pirp_io_read> $<TARGET_OBJECTS:pirp_io_write>)
target_link_libraries(pirp_shared PRIVATE pirp)
target_link_options(pirp_shared PRIVATE LINKER:--exclude-libs,ALL)
target_include_directories(pirp_shared INTERFACE $<INSTALL_INTERFACE:include>)
target_compile_features(pirp_shared INTERFACE cxx_std_20)
set_target_properties(pirp_shared PROPERTIES
  OUTPUT_NAME pirp EXPORT_NAME pirp VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH_USE_LINK_PATH ON)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(pirpConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS pirp_shared EXPORT pirp LIBRARY DESTINATION lib)
install(TARGETS pirp_cli ${modules} RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(EXPORT pirp FILE pirpConfig.cmake NAMESPACE pirp:: DESTINATION lib/cmake/pirp)
install(FILES ${PROJECT_BINARY_DIR}/pirpConfigVersion.cmake DESTINATION lib/cmake/pirp)
install(DIRECTORY include/pirp DESTINATION include)
install(DIRECTORY docs examples DESTINATION share/doc/pirp)
install(FILES README.md LICENSE DESTINATION share/doc/pirp OPTIONAL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The pirp project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/DebianDepends.cmake)
include(CPack)
