# Each kernel of the quantized formats' lists by itself, against float64 and known values.
ulna_add_test_program(test_quantized_kernels
  main.c cases.c known_values.c packing.c products.c reference.c same_bits.c walk.c)

# The last of these CPUs has every feature, and so runs every kernel.
ulna_add_test(quantized_kernels test_quantized_kernels CPUS a53 sve128)

if(sve128 IN_LIST ulna_cpus)
  # An instruction that these lack traps, in a packer as in a product. QEMU has no Cortex-A55,
  # whose instructions are the A76's.
  ulna_define_cpu(a72 cortex-a72 neon 0 neon)
  ulna_add_test(quantized_kernels test_quantized_kernels SLOW CPUS a72 a76)
endif()
ulna_add_test(quantized_kernels_at_random test_quantized_kernels SLOW CPUS sve384 ARGUMENTS random)
