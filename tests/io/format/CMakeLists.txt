# A format is tested by reading what was written.
pirp_add_tests(io_format_tests pirp_io_read pirp_io_write)
