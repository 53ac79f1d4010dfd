#ifndef ULNA_SOFTMAX_H
#define ULNA_SOFTMAX_H

#include "context.h"

#endif
