/* The variants and vector lengths under test. */
#ifndef ULNA_TESTS_KIT_VARIANTS_H
#define ULNA_TESTS_KIT_VARIANTS_H

#include <ulna.h>

#define FOR_EACH_VARIANT(variant)                                                                \
    for (ulna_variant variant = next_variant(ULNA_VARIANT_AUTO); (variant) != ULNA_VARIANT_AUTO; \
         (variant) = next_variant(variant))

/* The next variant under test, or ULNA_VARIANT_AUTO after the last. */
ulna_variant next_variant(ulna_variant after);

/* The elements of this type in the longest vector under test. */
int64_t vector_lanes(ulna_type type);

/* From 0 up, the lengths worth trying for a loop that takes `unroll` vectors at a time: all up to
 * 17, and then those around each multiple of a vector, to past two unrolled bodies. Returns -1
 * after the last. */
int64_t next_length(int64_t length, ulna_type type, int64_t unroll);

#define FOR_EACH_LENGTH(length, type, unroll) \
    for (int64_t length = 0; (length) >= 0; (length) = next_length(length, type, unroll))

#endif
