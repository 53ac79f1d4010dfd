# It runs every kernel that a CPU has, so two CPUs do: one with the least, and one with all.
ulna_add_test_program(test_integer_linear test_integer_linear.c reference.c)
ulna_add_test(integer_linear test_integer_linear CPUS a53 sve128)
