# Each kernel of each method by itself.
ulna_add_test_program(conv_random random.c walk.c)
set(first_seed 0) # each CPU has seeds of its own
foreach(cpu IN LISTS ulna_cpus)
  set(cases 21)
  set(label "")
  if(cpu MATCHES "a76|host")
    set(cases 105)
  elseif(cpu MATCHES "a64fx|sve128")
    set(label SLOW)
  endif()
  ulna_add_test(conv_random conv_random ${label} CPUS ${cpu} ARGUMENTS ${cases} ${first_seed})
  math(EXPR first_seed "${first_seed} + ${cases}")
endforeach()
ulna_add_test(conv_more_random conv_random SLOW CPUS sve256 ARGUMENTS 105 1000)

ulna_add_test_program(conv_checks main.c calls.c layers.c resources.c values.c walk.c)
ulna_add_test(conv_checks conv_checks CPUS a76)
if(sve384 IN_LIST ulna_cpus)
  ulna_add_test(conv_checks conv_checks SLOW CPUS sve384)
endif()

# Calls that are large enough for threads take long to emulate.
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT CMAKE_CROSSCOMPILING)
  ulna_add_test_program(conv_threads threads.c layers.c walk.c ${PROJECT_SOURCE_DIR}/tests/kit/team.c)
  ulna_add_test(conv_threads conv_threads SLOW)
endif()

ulna_add_test_program(conv_winograd winograd.c layers.c walk.c)
ulna_add_test(conv_winograd conv_winograd CPUS a76 sve384)
ulna_add_test(conv_winograd_deep conv_winograd SLOW CPUS a76 ARGUMENTS deep)

ulna_add_test_program(conv_depthwise depthwise.c walk.c)
ulna_add_test(conv_depthwise conv_depthwise CPUS a76 sve384)

ulna_add_test_program(conv_dense dense.c layers.c walk.c)
ulna_add_test(conv_dense conv_dense CPUS a76 sve384)
