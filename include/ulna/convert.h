#ifndef ULNA_CONVERT_H
#define ULNA_CONVERT_H

#include "context.h"

#endif
