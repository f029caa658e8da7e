# The package depends on what the program links, and on libarchive, which it loads on first use.
# CUDA's libraries stay optional, as its module does.
if(CPACK_GENERATOR STREQUAL "DEB")
  list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
  file(WRITE ${build}/shlibdeps/debian/control "")
  execute_process(COMMAND dpkg-shlibdeps -O ${build}/bin/pirp WORKING_DIRECTORY ${build}/shlibdeps
                  OUTPUT_VARIABLE depends OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${depends}, libarchive13")
endif()
