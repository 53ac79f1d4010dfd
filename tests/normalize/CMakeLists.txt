# Tensors that are large enough to share among threads, or to wear out an fp32 sum.
add_executable(normalize_large large.c)
ulna_configure_target(normalize_large)
target_link_libraries(normalize_large PRIVATE ulna_harness)
ulna_add_test(normalize_threads normalize_large CPUS a76 ARGUMENTS "threads*")
ulna_add_test(normalize_large normalize_large SLOW CPUS a53 sve384)
