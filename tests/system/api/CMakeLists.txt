# What the headers and the built libraries promise to the programs that use them.
enable_language(CXX)

# Padding would be garbage in which a later version could not put a field.
set(strict -pedantic-errors -Wall -Wextra -Wpadded -Wconversion -Werror)
add_executable(client_c99 client.c)
set_target_properties(client_c99 PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
add_executable(client_cxx11 client.cc)
set_target_properties(client_cxx11 PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF)
foreach(client client_c99 client_cxx11)
  target_compile_options(${client} PRIVATE ${strict})
  target_link_libraries(${client} PRIVATE ulna::shared)
  ulna_add_test(${client} ${client} CPUS a53 a64fx)
endforeach()

foreach(program released frozen_client frozen_conv_client frozen_image_client
    frozen_quantized_client)
  add_executable(${program} ${program}.c)
  ulna_configure_target(${program})
  target_link_libraries(${program} PRIVATE ulna::shared m)
  ulna_add_test(${program} ${program} CPUS a53 a64fx)
endforeach()

add_test(NAME symbols COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
  -DSHARED=$<TARGET_FILE:ulna_shared> -DSTATIC=$<TARGET_FILE:ulna_static>
  -DHEADERS=${PROJECT_SOURCE_DIR}/include/ulna -P ${CMAKE_CURRENT_SOURCE_DIR}/symbols.cmake)

# The cap is read once, so each value needs a process. The arguments are the cap and the variant that
# must then run.
ulna_add_test_program(test_cap test_cap.c)
foreach(cap scalar neon neon-fp16 sve)
  if(cap STREQUAL scalar OR NOT ulna_cpus STREQUAL host)
    ulna_add_test(cap_${cap} test_cap CPUS a64fx ARGUMENTS ${cap} ${cap})
  endif()
endforeach()
ulna_add_test(cap_misspelt test_cap CPUS a64fx ARGUMENTS noen none)
if(TARGET ulna_highway)
  ulna_add_test(cap_for_arm test_cap ARGUMENTS sve scalar)
elseif(NOT ulna_cpus STREQUAL host)
  ulna_add_test(cap_for_x86 test_cap CPUS a64fx ARGUMENTS highway sve)
  ulna_add_test(cap_above_cpu test_cap CPUS a53 ARGUMENTS sve neon)
endif()
