#ifndef ULNA_ROTARY_H
#define ULNA_ROTARY_H

#include "context.h"

#endif
