# What the tests and the bench share.
find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c trials/*.c)
add_library(ulna_support STATIC ${sources})
ulna_configure_target(ulna_support)
target_compile_definitions(ulna_support PUBLIC _DEFAULT_SOURCE)
target_link_libraries(ulna_support PUBLIC ulna::static Threads::Threads m)
