# The highway variant: the vector kernels over Google Highway, on x86-64.
# See docs/guide/installing.md.
#
# The C compiler's own driver compiles the C++. Enabling the language would oblige every project
# that links the static library to enable it too, although these objects need no C++ run time.
set(ulna_highway_language -xc++ -std=c++17 -fno-exceptions -fno-rtti)

# Below -O2 some of Highway's inline functions become symbols, for which the linker could take our
# AVX2 copy in code that runs before detection.
set(ulna_highway_flags -O2 -mavx2 -mfma -mf16c -mbmi -mbmi2 -maes -mpclmul)

function(ulna_find_highway)
  if(NOT ULNA_HAVE_X86_64)
    return()
  endif()
  find_path(ULNA_HIGHWAY_INCLUDE_DIR hwy/highway.h)
  # All that the library gives us is the check of the CPU, and the wheel has its own.
  if(NOT ULNA_BUILD_WHEEL)
    find_library(ULNA_HIGHWAY_LIBRARY hwy)
    set(call_to_library "hwy::SupportedTargets();")
  endif()
  if(ULNA_HIGHWAY_INCLUDE_DIR AND (ULNA_HIGHWAY_LIBRARY OR ULNA_BUILD_WHEEL))
    if(NOT ULNA_HAVE_HIGHWAY)
      unset(ULNA_HAVE_HIGHWAY CACHE) # what was missing may have been installed since
    endif()
    set(CMAKE_REQUIRED_DEFINITIONS ${ulna_highway_language}) # unlike flags, not given to the linker
    set(CMAKE_REQUIRED_INCLUDES ${ULNA_HIGHWAY_INCLUDE_DIR})
    set(CMAKE_REQUIRED_LIBRARIES ${ULNA_HIGHWAY_LIBRARY})
    unset(CMAKE_C_STANDARD)
    unset(CMAKE_C_EXTENSIONS)
    check_c_source_compiles("
      #include <hwy/highway.h>
      static_assert(HWY_MAJOR * 10000 + HWY_MINOR * 100 + HWY_PATCH >= 10003);
      int main() { ${call_to_library} }" ULNA_HAVE_HIGHWAY)
  endif()
  if(NOT ULNA_HAVE_HIGHWAY)
    message(STATUS "ulna: no vector code, for want of Highway 1.0.3 or later, or of C++17")
  endif()
endfunction()

ulna_find_highway()
if(NOT ULNA_HAVE_HIGHWAY)
  return()
endif()

set_source_files_properties(kernels/highway/lookup.cc kernels/highway/support.cc
  PROPERTIES LANGUAGE C)
add_library(ulna_highway OBJECT ${ulna_vector_sources} kernels/highway/lookup.cc ${ulna_dequantize_sources})
ulna_use_backend(ulna_highway highway)
ulna_add_kernel(highway kernels/highway/blocks.cc)
ulna_add_kernel(highway kernels/highway/gemm_i8.cc)
ulna_add_kernel(highway kernels/highway/gemm_avx512.cc -mavx512f -mavx512cd -mavx512vl -mavx512dq -mavx512bw)
ulna_add_kernel(highway kernels/highway/gemm_taps_avx512.cc -mavx512f -mavx512cd -mavx512vl -mavx512dq -mavx512bw)
ulna_add_kernel(highway kernels/highway/k_quants.cc)

function(ulna_compile_with_highway target)
  set_property(TARGET ${target} PROPERTY C_STANDARD)
  set_property(TARGET ${target} PROPERTY C_EXTENSIONS)
  target_compile_options(${target} PRIVATE ${ulna_highway_language})
  target_include_directories(${target} SYSTEM PRIVATE ${ULNA_HIGHWAY_INCLUDE_DIR})
endfunction()
ulna_compile_with_highway(ulna_highway)

add_library(ulna_highway_support OBJECT kernels/highway/support_avx512.c)
ulna_configure_library(ulna_highway_support)
if(ULNA_BUILD_WHEEL)
  target_sources(ulna_highway_support PRIVATE kernels/highway/support_cpuid.c)
else()
  target_sources(ulna_highway_support PRIVATE kernels/highway/support.cc)
  ulna_compile_with_highway(ulna_highway_support)
endif()

foreach(linkage IN LISTS ulna_linkages)
  target_sources(ulna_${linkage} PRIVATE
    $<TARGET_OBJECTS:ulna_highway> $<TARGET_OBJECTS:ulna_highway_support>)
  target_compile_definitions(ulna_${linkage} PRIVATE ULNA_BUILD_HIGHWAY=1)
  target_link_libraries(ulna_${linkage} PRIVATE $<BUILD_INTERFACE:${ULNA_HIGHWAY_LIBRARY}>)
endforeach()
