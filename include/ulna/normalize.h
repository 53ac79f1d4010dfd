#ifndef ULNA_NORMALIZE_H
#define ULNA_NORMALIZE_H

#include "context.h"

#endif
