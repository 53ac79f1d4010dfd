# The static and the shared library, from one set of objects for each variant.

file(GLOB_RECURSE ulna_op_sources CONFIGURE_DEPENDS src/*.c kernels/api/*.c)
file(GLOB ulna_scalar_sources CONFIGURE_DEPENDS kernels/scalar/*.c)
file(GLOB ulna_vector_sources CONFIGURE_DEPENDS kernels/vector/*/*.c)
file(GLOB ulna_half_sources CONFIGURE_DEPENDS kernels/vector/*/*_f16.c) # computed in fp16 lanes
list(REMOVE_ITEM ulna_vector_sources ${ulna_half_sources})
file(GLOB ulna_dequantize_sources CONFIGURE_DEPENDS kernels/dequantize/*.c) # not for SVE
file(GLOB ulna_neon_sources CONFIGURE_DEPENDS kernels/neon/*.c)
list(APPEND ulna_neon_sources ${ulna_dequantize_sources})
file(GLOB ulna_sve_sources CONFIGURE_DEPENDS kernels/sve/*.c)

function(ulna_configure_library target)
  ulna_configure_target(${target})
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ${ulna_has_shared} C_VISIBILITY_PRESET hidden)
  target_compile_definitions(${target} PRIVATE
    ULNA_BUILD_NEON=$<BOOL:${ULNA_HAVE_NEON}> ULNA_BUILD_SVE=$<BOOL:${ULNA_HAVE_SVE}>)
  if(CMAKE_C_FLAGS MATCHES -fsanitize)
    target_compile_definitions(${target} PRIVATE ULNA_SANITIZED)
  endif()
  if(NOT ULNA_INLINE_ASM)
    target_compile_definitions(${target} PRIVATE ULNA_INLINE_ASM=0)
    # A statement with no twin is then an error. Other systems' own headers have assembly.
    if(ULNA_HAVE_NEON AND CMAKE_SYSTEM_NAME STREQUAL Linux)
      target_compile_options(${target} PRIVATE $<$<C_COMPILER_ID:Clang>:-fno-gnu-inline-asm>)
    endif()
  endif()
  ulna_compile_options(${target} -ffunction-sections -fdata-sections)
  if(ULNA_HAVE_INLINE_ATOMICS)
    ulna_compile_options(${target} -mno-outline-atomics)
  endif()
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT ULNA_INSTALL)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON) # built only if it is linked
  endif()
endfunction()

# Offers the library ulna_<name> to users as ulna::<name>.
function(ulna_publish_library name)
  set(target ulna_${name})
  ulna_configure_library(${target})
  add_library(ulna::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} DEFINE_SYMBOL ULNA_BUILDING_SHARED
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  if(ANDROID)
    # Devices may have 16 KiB pages, and NDKs before r28 align to 4 KiB.
    target_link_options(${target} PRIVATE LINKER:-z,max-page-size=16384)
  endif()
endfunction()

# Compiles a target's sources against one backend of the vector primitives.
function(ulna_use_backend target backend)
  ulna_configure_library(${target})
  string(REPLACE _half "" folder ${backend})
  string(TOUPPER VEC_USE_${folder} choice)
  target_compile_definitions(${target} PRIVATE ${choice} VEC_LANE_BITS=$<IF:$<STREQUAL:${backend},${folder}>,32,16>)
  # Link-time optimization could move this instruction set into code that runs before detection.
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  ulna_compile_options(${target} ${ulna_${backend}_flags} -fno-lto -fno-tree-vectorize)
  # The kernels write independent chains one after another, for the compiler to interleave before it
  # allocates registers. GCC 15 no longer does so at -O2.
  target_compile_options(${target} PRIVATE $<$<AND:$<C_COMPILER_ID:GNU>,$<BOOL:${ULNA_HAVE_NEON}>>:-fschedule-insns>)
  if(ULNA_HAVE_NEON AND CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 14)
    # The early register allocator copies operands of asm statements, and the scheduler moves
    # arithmetic above the branch that would skip it.
    target_compile_options(${target} PRIVATE -mearly-ra=none -fno-sched-spec)
  endif()
  # GCC does not reorder across more than 32 memory accesses, which unrolled loops exceed.
  target_compile_options(${target} PRIVATE $<$<C_COMPILER_ID:GNU>:--param=max-pending-list-length=256>)
  # GCC 12 crashes when AddressSanitizer marks the scope of an SVE vector.
  target_compile_options(${target} PRIVATE $<$<C_COMPILER_ID:GNU>:-fno-sanitize-address-use-after-scope>)
endfunction()

set(ulna_backends "")
if(ULNA_HAVE_NEON)
  list(APPEND ulna_backends neon neon_half)
endif()
if(ULNA_HAVE_SVE)
  list(APPEND ulna_backends sve sve_half)
endif()

add_library(ulna_scalar OBJECT ${ulna_scalar_sources})
ulna_configure_library(ulna_scalar)
set(ulna_kernel_objects $<TARGET_OBJECTS:ulna_scalar>)
# SVE would gain too little in these for its size. It uses NEON's build, or its own in fp32.
set(ulna_not_for_sve "/(normalize_careful|normalize_short_rows|softmax_short|transpose|taps_f16|winograd_f16|depthwise_f16)[.]c$")
foreach(backend IN LISTS ulna_backends)
  if(backend MATCHES _half)
    set(sources ${ulna_half_sources})
  else()
    set(sources ${ulna_vector_sources} ${ulna_${backend}_sources})
  endif()
  if(backend MATCHES sve)
    list(FILTER sources EXCLUDE REGEX ${ulna_not_for_sve})
  endif()
  add_library(ulna_${backend} OBJECT ${sources})
  ulna_use_backend(ulna_${backend} ${backend})
  list(APPEND ulna_kernel_objects $<TARGET_OBJECTS:ulna_${backend}>)
endforeach()

include(cmake/kernel_flags.cmake)

# Kernels call no code of the user's, so no exception passes through them, and their unwind tables
# would be a twentieth of the library. With -g, debuggers still find their frames.
if(ULNA_HAVE_NEON AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  foreach(backend scalar ${ulna_backends})
    ulna_compile_options(ulna_${backend} -fno-asynchronous-unwind-tables -fno-unwind-tables)
  endforeach()
  file(GLOB_RECURSE sources kernels/api/*.c)
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS -fno-asynchronous-unwind-tables -fno-unwind-tables)
endif()

set(ulna_linkages static)
if(ulna_has_shared)
  list(APPEND ulna_linkages shared)
endif()

# Each compiles src/ for itself: whether a function is exported is fixed in its object file.
foreach(linkage IN LISTS ulna_linkages)
  string(TOUPPER ${linkage} type)
  add_library(ulna_${linkage} ${type} ${ulna_op_sources} ${ulna_kernel_objects})
  ulna_publish_library(${linkage})
  set_target_properties(ulna_${linkage} PROPERTIES OUTPUT_NAME ulna)
  if(ULNA_HAVE_LIBM)
    target_link_libraries(ulna_${linkage} PRIVATE m)
  endif()
endforeach()

if(WIN32 AND ulna_has_shared)
  target_compile_definitions(ulna_shared INTERFACE ULNA_DLL)
  if(CMAKE_STATIC_LIBRARY_SUFFIX STREQUAL CMAKE_IMPORT_LIBRARY_SUFFIX)
    set_target_properties(ulna_static PROPERTIES OUTPUT_NAME ulna_static) # ulna.lib is the DLL's
  endif()
endif()

if(BUILD_SHARED_LIBS AND ulna_has_shared)
  add_library(ulna::ulna ALIAS ulna_shared)
else()
  add_library(ulna::ulna ALIAS ulna_static)
endif()
