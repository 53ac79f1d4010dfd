#ifndef ULNA_BERT_ATTENTION_H
#define ULNA_BERT_ATTENTION_H

#include "context.h"

#endif
