find_package(FastFloat REQUIRED)
find_package(LibArchive 3.3 REQUIRED)
pirp_add_part(pirp_io_format USES pirp_system LIBRARIES FastFloat::fast_float ${CMAKE_DL_LIBS})
# Only its headers: libarchive.hpp says why it is not linked.
target_include_directories(pirp_io_format SYSTEM PUBLIC ${LibArchive_INCLUDE_DIRS})
