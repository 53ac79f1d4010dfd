# Checks what the libraries export and import. Takes NM, SHARED, STATIC and HEADERS.
cmake_minimum_required(VERSION 3.21)

function(list_symbols result)
  execute_process(COMMAND ${NM} --portability ${ARGN} OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[^\n ]+ [A-Z]" entries "${listing}")
  list(TRANSFORM entries REPLACE "[@ ].*" "")
  list(SORT entries)
  set(${result} ${entries} PARENT_SCOPE)
endfunction()

set(declared "")
file(GLOB headers ${HEADERS}/*.h)
list(FILTER headers EXCLUDE REGEX "/sleef.h$") # a library of its own
foreach(header IN LISTS headers)
  file(READ ${header} text)
  string(REGEX MATCHALL "\nULNA_API [^(]+" declarations "${text}")
  list(TRANSFORM declarations REPLACE ".*[ *\n]" "")
  list(APPEND declared ${declarations})
endforeach()
list(SORT declared)

list_symbols(exported --dynamic --defined-only ${SHARED})
if(NOT exported STREQUAL declared)
  message(SEND_ERROR "The shared library exports\n${exported}\nbut the headers declare\n${declared}")
endif()

list_symbols(global --extern-only --defined-only ${STATIC})
list(FILTER global EXCLUDE REGEX "^(ulna_|__odr_asan)")
if(global)
  message(SEND_ERROR "The static library has global names without the prefix: ${global}")
endif()

list_symbols(imported --dynamic --undefined-only ${SHARED})
list(FILTER imported INCLUDE REGEX "alloc|^free$|memalign|mmap|thr(ea)?d|print|put[cs]|open|write|abort|exit|assert|^fe[sgh]")
list(FILTER imported EXCLUDE REGEX "^__(a|ub|t)san")
if(imported)
  message(SEND_ERROR "The library must not allocate, print, start threads or abort: ${imported}")
endif()
