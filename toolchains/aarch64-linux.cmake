# What the GCC and Clang toolchains for AArch64 Linux share.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)

# scripts/test unpacks the arm64 libraries that the system lacks here.
get_filename_component(ulna_sysroot ${CMAKE_CURRENT_LIST_DIR}/../build/sysroot/usr ABSOLUTE)
list(APPEND CMAKE_PREFIX_PATH ${ulna_sysroot})

# Without a system libc for AArch64, programs run on the cross compiler's. With one, they must not:
# the cross loader would pick that libc up, and the two work only as a pair.
if(NOT EXISTS /lib/ld-linux-aarch64.so.1)
  list(APPEND CMAKE_CROSSCOMPILING_EMULATOR -L /usr/aarch64-linux-gnu)
endif()
set(ulna_sysroot_libraries ${ulna_sysroot}/lib/aarch64-linux-gnu)
if(EXISTS ${ulna_sysroot_libraries})
  # A program's own search path does not reach the libraries that its libraries need.
  list(APPEND CMAKE_CROSSCOMPILING_EMULATOR -E LD_LIBRARY_PATH=${ulna_sysroot_libraries})
endif()
