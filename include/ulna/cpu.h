/* What this CPU offers: its features, and the variants, which are ceilings on them. */
#ifndef ULNA_CPU_H
#define ULNA_CPU_H

#include <stdbool.h>
#include <stdint.h>

#include "linkage.h"

/** A set of the bits below. Since version 1.1; later versions add bits. */
typedef uint32_t ulna_features;
enum {
    ULNA_FEATURE_NEON = 1 << 0,
    ULNA_FEATURE_FP16 = 1 << 1,    /**< Arithmetic in fp16. */
    ULNA_FEATURE_DOTPROD = 1 << 2, /**< Dot products of 8-bit integers. */
    ULNA_FEATURE_FHM = 1 << 3,     /**< Products of fp16, summed in fp32. */
    ULNA_FEATURE_BF16 = 1 << 4,
    ULNA_FEATURE_I8MM = 1 << 5, /**< Matrix products of 8-bit integers. */
    ULNA_FEATURE_SVE = 1 << 6,
    ULNA_FEATURE_SVE2 = 1 << 7,
    ULNA_FEATURE_AVX2 = 1 << 16,  /**< With FMA and F16C. */
    ULNA_FEATURE_AVX512 = 1 << 17 /**< F, CD, BW, DQ and VL. */
};

/** The features that the system reports, the build can use, and ULNA_MAX_ISA allows. */
ULNA_API ulna_features ulna_cpu_features(void);

/** The name of one bit, which is its constant's last word in lower case: "neon", "i8mm" and so on.
 * Null for any other value. */
ULNA_API const char *ulna_feature_name(ulna_features feature);

/** Each variant allows a set of features, and an op runs its best kernel within that set. */
typedef int32_t ulna_variant;
enum {
    ULNA_VARIANT_AUTO = 0,      /**< The fastest available one for each op. */
    ULNA_VARIANT_SCALAR = 1,    /**< No feature. */
    ULNA_VARIANT_NEON = 2,      /**< NEON alone, as in Armv8.0. */
    ULNA_VARIANT_NEON_FP16 = 3, /**< NEON with fp16, and any other extension of NEON. */
    ULNA_VARIANT_SVE = 4,       /**< All of those, and SVE and SVE2, even where NEON is faster. */
    ULNA_VARIANT_HIGHWAY = 5    /**< On x86-64, in a build with Google Highway. */
};

/** "auto", "scalar", "neon", "neon-fp16", "sve" or "highway". Null past the last variant, which
 * ends a loop over them all. */
ULNA_API const char *ulna_variant_name(ulna_variant variant);

/** Whether the build has the variant, the CPU runs it, and ULNA_MAX_ISA allows it.
 *
 * The environment variable ULNA_MAX_ISA names the highest variant to use, in the order above. So
 * any other name turns highway off, and "highway" limits nothing on Arm. It is read once, at the
 * first call. If it names no variant, every op fails with an error that says so. */
ULNA_API bool ulna_variant_available(ulna_variant variant);

/** The calling thread's SVE vector length in bits, or 0 if that variant is not available. */
ULNA_API int32_t ulna_sve_bits(void);

#endif
