#include "ulna/version.h"

#define TEXT(number) #number
#define VERSION_TEXT(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char *ulna_version(void)
{
    return VERSION_TEXT(ULNA_VERSION_MAJOR, ULNA_VERSION_MINOR, ULNA_VERSION_PATCH);
}
