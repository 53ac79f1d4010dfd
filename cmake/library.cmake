# The static and the shared library, from one set of objects for each instruction set.
include(CheckCCompilerFlag)
include(CheckCSourceCompiles)
include(CheckLibraryExists)

check_c_source_compiles("
  #if !defined(__aarch64__) || !defined(__ARM_NEON) || defined(__AARCH64EB__)
  #error
  #endif
  int main(void) { return 0; }" ULNA_HAVE_NEON)
set(ulna_neon_flags "")
set(ulna_neon_half_flags -march=armv8.2-a+fp16)
set(ulna_sve_flags -march=armv8.2-a+sve)
set(ulna_sve_half_flags ${ulna_sve_flags})
if(ULNA_HAVE_NEON)
  set(CMAKE_REQUIRED_FLAGS ${ulna_sve_flags})
  check_c_source_compiles("#include <arm_sve.h>\nint main(void) { return (int)svcntb(); }"
    ULNA_HAVE_SVE)
  unset(CMAKE_REQUIRED_FLAGS)
  check_c_compiler_flag(-mno-outline-atomics ULNA_HAVE_INLINE_ATOMICS)
endif()
check_library_exists(m erf "" ULNA_HAVE_LIBM)

file(GLOB_RECURSE ulna_baseline_sources CONFIGURE_DEPENDS src/*.c kernels/scalar/*.c)
file(GLOB ulna_vector_sources CONFIGURE_DEPENDS kernels/vector/*.c)
file(GLOB ulna_half_sources CONFIGURE_DEPENDS kernels/vector/half/*.c)
file(GLOB ulna_neon_sources CONFIGURE_DEPENDS kernels/neon/*.c)
file(GLOB ulna_sve_sources CONFIGURE_DEPENDS kernels/sve/*.c)

function(ulna_configure_library target)
  ulna_configure_target(${target})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_compile_definitions(${target} PRIVATE
    ULNA_BUILD_NEON=$<BOOL:${ULNA_HAVE_NEON}> ULNA_BUILD_SVE=$<BOOL:${ULNA_HAVE_SVE}>)
  if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
    target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections
      $<$<BOOL:${ULNA_HAVE_INLINE_ATOMICS}>:-mno-outline-atomics>)
  endif()
endfunction()

# Compiles a target's sources against one binding of the vector vocabulary.
function(ulna_bind target binding)
  ulna_configure_library(${target})
  string(REPLACE _half "" folder ${binding})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/kernels/${folder})
  target_compile_definitions(${target} PRIVATE VEC_LANE_BITS=$<IF:$<STREQUAL:${binding},${folder}>,32,16>)
  # Link-time optimization could move this instruction set into code that runs before detection.
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  target_compile_options(${target} PRIVATE ${ulna_${binding}_flags} -fno-lto -fno-tree-vectorize)
  # GCC does not reorder across more than 32 memory accesses, which unrolled loops exceed.
  target_compile_options(${target} PRIVATE $<$<C_COMPILER_ID:GNU>:--param=max-pending-list-length=256>)
  # GCC 12 crashes when AddressSanitizer marks the scope of an SVE vector.
  target_compile_options(${target} PRIVATE $<$<C_COMPILER_ID:GNU>:-fno-sanitize-address-use-after-scope>)
endfunction()

# GCC would rather save a register than interleave a long function's four vectors.
set_source_files_properties(kernels/vector/activation.c PROPERTIES
  COMPILE_OPTIONS
  "$<$<AND:$<C_COMPILER_ID:GNU>,$<STREQUAL:$<TARGET_PROPERTY:NAME>,ulna_neon>>:-fno-sched-pressure>")

set(ulna_bindings "")
if(ULNA_HAVE_NEON)
  list(APPEND ulna_bindings neon neon_half)
endif()
if(ULNA_HAVE_SVE)
  list(APPEND ulna_bindings sve sve_half)
endif()

set(ulna_vector_objects "")
foreach(binding IN LISTS ulna_bindings)
  if(binding MATCHES _half)
    add_library(ulna_${binding} OBJECT ${ulna_half_sources})
  else()
    add_library(ulna_${binding} OBJECT ${ulna_vector_sources} ${ulna_${binding}_sources})
  endif()
  ulna_bind(ulna_${binding} ${binding})
  list(APPEND ulna_vector_objects $<TARGET_OBJECTS:ulna_${binding}>)
endforeach()

add_library(ulna_static STATIC ${ulna_baseline_sources} ${ulna_vector_objects})
add_library(ulna_shared SHARED ${ulna_baseline_sources} ${ulna_vector_objects})
target_compile_definitions(ulna_shared PRIVATE ULNA_BUILDING_SHARED)
set_target_properties(ulna_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
foreach(library ulna_static ulna_shared)
  ulna_configure_library(${library})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME ulna)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  if(ULNA_HAVE_LIBM)
    target_link_libraries(${library} PRIVATE m)
  endif()
endforeach()

add_library(ulna::static ALIAS ulna_static)
add_library(ulna::shared ALIAS ulna_shared)
if(BUILD_SHARED_LIBS)
  add_library(ulna::ulna ALIAS ulna_shared)
else()
  add_library(ulna::ulna ALIAS ulna_static)
endif()
