pirp_add_tests(io_tests pirp_export pirp_io)
