#include "bench/machine.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <ulna.h>

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>

/* MIDR_EL1's implementer, then its part number. */
static const struct {
    unsigned id;
    const char *name;
} cores[] = {
    {0x41d03, "Cortex-A53"},   {0x41d04, "Cortex-A35"},  {0x41d05, "Cortex-A55"},
    {0x41d07, "Cortex-A57"},   {0x41d08, "Cortex-A72"},  {0x41d09, "Cortex-A73"},
    {0x41d0a, "Cortex-A75"},   {0x41d0b, "Cortex-A76"},  {0x41d0c, "Neoverse N1"},
    {0x41d0d, "Cortex-A77"},   {0x41d40, "Neoverse V1"}, {0x41d41, "Cortex-A78"},
    {0x41d42, "Cortex-A78AE"}, {0x41d44, "Cortex-X1"},   {0x41d46, "Cortex-A510"},
    {0x41d47, "Cortex-A710"},  {0x41d48, "Cortex-X2"},   {0x41d49, "Neoverse N2"},
    {0x41d4d, "Cortex-A715"},  {0x41d4e, "Cortex-X3"},   {0x41d4f, "Neoverse V2"},
    {0x41d80, "Cortex-A520"},  {0x41d81, "Cortex-A720"}, {0x41d82, "Cortex-X4"},
    {0x41d84, "Neoverse V3"},  {0x46001, "A64FX"},
};

/* The core that this thread is on. Linux emulates the register's read where it sets HWCAP_CPUID. */
static void print_core(void)
{
    if (!(getauxval(AT_HWCAP) & HWCAP_CPUID))
        return;
    uint64_t midr;
    __asm__ volatile("mrs %0, midr_el1" : "=r"(midr));
    const unsigned implementer = midr >> 24 & 0xff, part = midr >> 4 & 0xfff;
    for (size_t i = 0; i < sizeof cores / sizeof *cores; i++)
        if (cores[i].id == (implementer << 12 | part))
            printf(", %s", cores[i].name);
    printf(" (implementer 0x%02x, part 0x%03x)", implementer, part);
}
#else
static void print_core(void) {}
#endif

void print_machine(void)
{
    struct utsname system;
    printf("ulna %s\nCPU: %s", ulna_version(), uname(&system) == 0 ? system.machine : "unknown");
    print_core();
    printf("\nVariants:");
    for (ulna_variant variant = ULNA_VARIANT_SCALAR; ulna_variant_name(variant); variant++)
        if (ulna_variant_available(variant))
            printf(" %s", ulna_variant_name(variant));
    if (ulna_sve_bits())
        printf(" (%d bits)", ulna_sve_bits());
    printf("\n");
}
