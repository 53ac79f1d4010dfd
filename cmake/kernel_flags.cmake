# The flags that single kernel files get, beyond those of their backend.

# Adds a file to a backend's objects, with the flags for the CPU features that it needs.
function(ulna_add_kernel backend source)
  if(NOT TARGET ulna_${backend})
    return()
  endif()
  if(MSVC)
    list(TRANSFORM ARGN PREPEND /clang:)
  endif()
  target_sources(ulna_${backend} PRIVATE ${source})
  set_property(SOURCE ${source} PROPERTY LANGUAGE C)
  set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS ${ARGN})
endfunction()

# ulna_gcc_flags(FLAG... FOR FILE...) tunes how GCC compiles those files, in every backend.
function(ulna_gcc_flags)
  cmake_parse_arguments(PARSE_ARGV 0 gcc "" "" FOR)
  foreach(source IN LISTS gcc_FOR)
    # A renamed file would lose its flags, and only the benchmark would show it.
    if(NOT EXISTS ${PROJECT_SOURCE_DIR}/${source})
      message(FATAL_ERROR "There is no ${source} to give flags to")
    endif()
  endforeach()
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    set_property(SOURCE ${gcc_FOR} APPEND PROPERTY COMPILE_OPTIONS ${gcc_UNPARSED_ARGUMENTS})
  endif()
endfunction()

ulna_add_kernel(neon kernels/neon/attention_fhm.c -march=armv8.2-a+fp16+fp16fml)
ulna_add_kernel(neon kernels/neon/blocks_dotprod.c -march=armv8.2-a+dotprod)
ulna_add_kernel(neon kernels/neon/blocks_i8mm.c -march=armv8.2-a+i8mm)
ulna_add_kernel(neon kernels/neon/gemm_bf16.c -march=armv8.2-a+bf16)
ulna_add_kernel(neon kernels/neon/gemm_i8_dotprod.c -march=armv8.2-a+dotprod)
ulna_add_kernel(neon kernels/neon/gemm_i8_i8mm.c -march=armv8.2-a+i8mm)
ulna_add_kernel(neon kernels/neon/k_quants_dotprod.c -march=armv8.2-a+dotprod)
ulna_add_kernel(neon kernels/neon/k_quants_i8mm.c -march=armv8.2-a+dotprod+i8mm)

# These tiles fill the registers in the order written, and spill if GCC moves their operations
# before it allocates.
ulna_gcc_flags(-fno-schedule-insns FOR
  kernels/neon/blocks_neon.c kernels/neon/blocks_dotprod.c kernels/neon/blocks_i8mm.c
  kernels/vector/depthwise/depthwise.c kernels/vector/depthwise/depthwise_f16.c
  kernels/vector/gemm/taps.c kernels/vector/gemm/taps_f16.c
  kernels/vector/winograd/winograd.c kernels/vector/winograd/winograd_f16.c)
ulna_gcc_flags(-fno-schedule-insns -fno-tree-ter -frename-registers FOR
  kernels/neon/k_quants_neon.c kernels/neon/k_quants_dotprod.c kernels/neon/k_quants_i8mm.c
  kernels/highway/k_quants.cc)

# GCC would hold every product of a sum at once.
ulna_gcc_flags(-fno-tree-reassoc FOR kernels/highway/k_quants.cc)

# On NEON, GCC would rather save a register than interleave a long function's four vectors.
ulna_gcc_flags($<$<STREQUAL:$<TARGET_PROPERTY:NAME>,ulna_neon>:-fno-sched-pressure> FOR
  kernels/vector/elementwise/activation.c)

# GCC would work out where each loop will end, which a short loop cannot afford.
ulna_gcc_flags(-fno-tree-scev-cprop FOR
  kernels/vector/attention/attention.c kernels/vector/attention/attention_products.c
  kernels/vector/attention/attention_products_f16.c
  kernels/vector/elementwise/activation.c
  kernels/vector/gemm/taps.c kernels/vector/gemm/taps_f16.c)
