/* Packing the weights, as the first step of a call that takes them. */
#ifndef ULNA_TESTS_SYSTEM_FUZZ_OPS_PACKED_H
#define ULNA_TESTS_SYSTEM_FUZZ_OPS_PACKED_H

#include "tests/system/fuzz/ops/case.h"

enum {
    INTACT,
    NO_WEIGHTS,
    UNKNOWN_TYPE,
    RESERVED_SET,
    BAD_EXTENT,
    /* A plan may miss the rest. */
    NO_DATA,
    MISALIGNED,
    TOO_SMALL,
    TOO_SMALL_TO_PACK,
    NEVER_PACKED,
    OTHER_FORM
};

/* May break a rule of the packed form. */
void offer_tampering(call_case *c);

/* The faults that need no knowledge of the description. */
void tamper_with_bytes(const call_case *c, void **data, uint64_t *size);

/* May also break a rule of the packed form. */
argument *add_weights(call_case *c, int64_t inputs, int64_t outputs);

typedef ulna_status (*packed_call)(const call_case *c, const call_pointers *p,
                                   const ulna_packed_weights *weights);

typedef struct {
    const void *source;
    ulna_status (*describe)(const ulna_context *, const void *source, ulna_packed_weights *);
    ulna_status (*pack)(const ulna_context *, const void *source, const ulna_packed_weights *);
} packer;

/* Describes and packs the weights with the call's context, and then makes the call. */
ulna_status pack_and_call(const call_case *c, const call_pointers *p, packer how, packed_call call);

/* The same for a matrix of floats. */
ulna_status call_with_packed(const call_case *c, const call_pointers *p, const ulna_tensor *weights,
                             packed_call call);

#endif
