add_executable(ulna-sweep sweep.c)
ulna_configure_target(ulna-sweep)
target_link_libraries(ulna-sweep PRIVATE ulna_support)

# One CPU that has every variant is enough: a lane's result does not depend on the vector length.
ulna_add_test(sweep_f16 ulna-sweep SLOW CPUS a64fx ARGUMENTS --type f16)
ulna_add_test(sweep_f32 ulna-sweep SLOW CPUS a64fx ARGUMENTS --type f32 --step 16381)
