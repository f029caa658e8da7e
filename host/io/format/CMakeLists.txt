find_package(FastFloat REQUIRED)
pirp_add_part(pirp_io_format LIBRARIES FastFloat::fast_float)
