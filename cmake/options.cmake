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
    # Linking with those flags adds a constructor that turns on flush-to-zero for the whole process.
    target_link_options(${target} PRIVATE -fno-fast-math -fno-unsafe-math-optimizations)
    string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
    if("${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${build_type}}" MATCHES -Ofast)
      target_link_options(${target} PRIVATE -O3) # only a later level undoes this one
    endif()
  endif()
endfunction()
