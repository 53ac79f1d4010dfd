/* Asks the operating system what an AArch64 CPU has beyond Armv8.0. */
#ifndef ULNA_CORE_OS_H
#define ULNA_CORE_OS_H

#include <stdbool.h>

typedef struct {
    bool fp16;
    bool sve;
} ulna_cpu_features;

#if ULNA_BUILD_NEON && defined(__linux__)
#include <sys/auxv.h>

static inline ulna_cpu_features ulna_os_cpu_features(void)
{
    /* Only the SVE bit means SVE: some guests report SVE2 or SME without it. */
    const unsigned long bits = getauxval(AT_HWCAP);
    return (ulna_cpu_features){.fp16 = (bits & HWCAP_FPHP) && (bits & HWCAP_ASIMDHP),
                               .sve = (bits & HWCAP_SVE) != 0};
}

#else

/* With no system to ask, trust what the whole program is compiled for. */
static inline ulna_cpu_features ulna_os_cpu_features(void)
{
    ulna_cpu_features features = {false, false};
#ifdef __ARM_FEATURE_FP16_VECTOR_ARITHMETIC
    features.fp16 = true;
#endif
#ifdef __ARM_FEATURE_SVE
    features.sve = true;
#endif
    return features;
}

#endif
#endif
