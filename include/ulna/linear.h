#ifndef ULNA_LINEAR_H
#define ULNA_LINEAR_H

#include "context.h"

#endif
