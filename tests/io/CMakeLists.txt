pirp_add_tests(io_tests pirp pirp_io)
