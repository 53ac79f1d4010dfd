#ifndef ULNA_GATHER_H
#define ULNA_GATHER_H

#include "context.h"

#endif
