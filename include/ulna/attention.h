#ifndef ULNA_ATTENTION_H
#define ULNA_ATTENTION_H

#include "context.h"

#endif
