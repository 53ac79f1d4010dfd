# CPack's settings: archives for any system, and a .deb for AArch64 Linux.
string(TOLOWER ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_SYSTEM_NAME)
if(CMAKE_SIZEOF_VOID_P EQUAL 4) # a native build's processor is the kernel's, which may be 64-bit
  string(REPLACE aarch64 arm CPACK_SYSTEM_NAME ${CPACK_SYSTEM_NAME})
endif()
set(CPACK_PACKAGE_VENDOR "The ulna authors")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR} CACHE STRING "The maintainer of the packages")
set(CPACK_PACKAGE_DESCRIPTION "\
Linear layers on float and quantized weights, convolution, attention,
activations, normalizations and pooling, in fp32 and fp16.
One binary picks scalar, NEON or SVE code at run time. This package holds the
libraries, their headers and the ulna-bench program.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_GENERATOR TGZ ZIP)
set(CPACK_SOURCE_GENERATOR "") # git archive makes a source package

if(CMAKE_SYSTEM_NAME STREQUAL Linux AND ULNA_HAVE_NEON)
  list(APPEND CPACK_GENERATOR DEB)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/triggers)
  if(TARGET ulna_sleef)
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS libsleef-dev)
  endif()
  set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/debian/depends.cmake)
  set(CPACK_ULNA_BINARY_DIR ${PROJECT_BINARY_DIR})
endif()

include(CPack)
