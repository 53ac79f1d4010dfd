#ifndef ULNA_TESTS_FALSE_CAPABILITIES_H
#define ULNA_TESTS_FALSE_CAPABILITIES_H

/* Linux's HWCAP2_SVE2, HWCAP2_SME and HWCAP2_SME2, which older headers lack. */
#define FALSE_CAPABILITIES (1ull << 1 | 1ull << 23 | 1ull << 37)

#endif
