# The vector algorithms must stay valid C++, and the vocabulary must keep fitting Highway.
enable_language(CXX)

if(CMAKE_CXX_COMPILER_TARGET)
  set(cross_target --target=${CMAKE_CXX_COMPILER_TARGET})
endif()
foreach(binding IN LISTS ulna_bindings)
  set(sources ${ulna_vector_sources})
  if(binding MATCHES _half)
    set(sources ${ulna_half_sources})
  endif()
  set(target ulna_${binding})
  add_test(NAME compiles_as_cxx.${binding} COMMAND_EXPAND_LISTS COMMAND
    ${CMAKE_CXX_COMPILER} ${cross_target}
    -x c++ -std=c++17 -pedantic-errors -fsyntax-only ${ulna_${binding}_flags}
    "-I$<JOIN:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,;-I>"
    "-D$<JOIN:$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>,;-D>" ${sources})
  set_tests_properties(compiles_as_cxx.${binding} PROPERTIES LABELS slow)
endforeach()

if(NOT ULNA_HAVE_NEON AND NOT CMAKE_CROSSCOMPILING)
  find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
  add_executable(test_highway test_highway.c activation.cc)
  ulna_configure_target(test_highway)
  target_compile_features(test_highway PRIVATE cxx_std_17)
  target_include_directories(test_highway SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
  target_include_directories(test_highway PRIVATE ${PROJECT_SOURCE_DIR}/kernels/highway)
  set_source_files_properties(activation.cc PROPERTIES
    COMPILE_OPTIONS -march=native COMPILE_DEFINITIONS VEC_LANE_BITS=32)
  target_link_libraries(test_highway PRIVATE ulna_harness)
  ulna_add_test(highway test_highway)
endif()
