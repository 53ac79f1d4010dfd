# Compiler settings for the project's own targets. None reaches a target that links to ulna.

function(ulna_configure_target target)
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
    # These come after a parent's flags, so they undo its -ffast-math. Without contraction, a vector
    # body and its tail round alike. One buffer holds several element types in turn.
    target_compile_options(${target} PRIVATE
      -Wall -Wextra -Wshadow -Wvla $<$<BOOL:${ULNA_WERROR}>:-Werror>
      -fno-fast-math -fno-math-errno -ffp-contract=off -fno-strict-aliasing)
  endif()
endfunction()
