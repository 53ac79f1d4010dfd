/* Highway has no table of powers of two. */
#include "kernels/vector/whole_power.h"
