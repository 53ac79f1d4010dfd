file(GLOB sources CONFIGURE_DEPENDS *.c workloads/*.c)
add_executable(ulna-bench ${sources})
ulna_configure_target(ulna-bench)
target_link_libraries(ulna-bench PRIVATE ulna_support)
# One file to copy to a board. Sanitizers cannot be linked that way.
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT CMAKE_C_FLAGS MATCHES -fsanitize)
  target_link_options(ulna-bench PRIVATE -static)
endif()
target_compile_options(ulna-bench PRIVATE -Wno-missing-field-initializers) # rows leave out what they do not use
