/* Reports function calls for `swodec calls`, in orbstat's format. For GCC or Clang, in C or C++,
 * on ARMv7-M and Armv8-M Mainline.
 *
 * Include this in one file, and compile the files to be followed with -finstrument-functions.
 * The hooks are weak, so including it in more files does no harm.
 *
 * Each entry and exit sends three words, and waits for the port to take them. So instrument only
 * what you need. While trace or the port is off, the hooks send nothing and never wait.
 *
 * They need privileged mode, in which interrupts can be masked. NMI and HardFault cannot be
 * masked, so do not instrument their handlers.
 *
 * Define this before including it, to change it:
 *   SWO_CALLS_PORT  the stimulus port (30)
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef SWO_CALLS_H
#define SWO_CALLS_H

#include <stdint.h>

#ifndef SWO_CALLS_PORT
#define SWO_CALLS_PORT 30
#endif
#if SWO_CALLS_PORT < 0 || SWO_CALLS_PORT > 31
#error "SWO_CALLS_PORT must be from 0 to 31"
#endif

/* Put this before a function to keep it out of the trace. */
#define SWO_CALLS_SKIP __attribute__((no_instrument_function))

/* A test on a host defines SWO_CALLS_OWN_HARDWARE, and these four functions. */
#ifndef SWO_CALLS_OWN_HARDWARE
SWO_CALLS_SKIP static inline uint32_t swo_calls_read(uint32_t address)
{
    return *(volatile uint32_t *)address;
}

SWO_CALLS_SKIP static inline void swo_calls_write(uint32_t address, uint32_t value)
{
    *(volatile uint32_t *)address = value;
}

SWO_CALLS_SKIP static inline uint32_t swo_calls_mask(void)
{
    uint32_t primask;
    __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(primask) : : "memory");
    return primask;
}

SWO_CALLS_SKIP static inline void swo_calls_unmask(uint32_t primask)
{
    __asm__ volatile("msr primask, %0" : : "r"(primask) : "memory");
}
#endif

#define SWO_CALLS_STIMULUS (0xE0000000u + 4u * (SWO_CALLS_PORT))
#define SWO_CALLS_ITM_TER 0xE0000E00u
#define SWO_CALLS_ITM_TCR 0xE0000E80u
#define SWO_CALLS_DWT_CYCCNT 0xE0001004u
#define SWO_CALLS_DEMCR 0xE000EDFCu
#define SWO_CALLS_ENTRY 0x40000000u
#define SWO_CALLS_EXIT 0x50000000u
#define SWO_CALLS_CYCCNT_BITS 0x03FFFFFFu

/* DEMCR comes first, since the ITM's registers mean nothing while its TRCENA is clear. */
SWO_CALLS_SKIP static inline int swo_calls_is_on(void)
{
    return (swo_calls_read(SWO_CALLS_DEMCR) >> 24 & 1u) && (swo_calls_read(SWO_CALLS_ITM_TCR) & 1u)
           && (swo_calls_read(SWO_CALLS_ITM_TER) >> (SWO_CALLS_PORT) & 1u);
}

/* Waits for room in the port. Gives up if a debugger switches trace off meanwhile. */
SWO_CALLS_SKIP static inline void swo_calls_send(uint32_t word)
{
    while (swo_calls_is_on()) {
        if (swo_calls_read(SWO_CALLS_STIMULUS) & 1u) {
            swo_calls_write(SWO_CALLS_STIMULUS, word);
            return;
        }
    }
}

SWO_CALLS_SKIP static inline uint32_t swo_calls_without_thumb_bit(void *code)
{
    return (uint32_t)(uintptr_t)code & ~1u;
}

/* Masked, so that no handler's words come between these three. */
SWO_CALLS_SKIP static inline void swo_calls_report(uint32_t kind, void *function, void *return_address)
{
    if (!swo_calls_is_on())
        return;
    uint32_t primask = swo_calls_mask();
    uint32_t now = swo_calls_read(SWO_CALLS_DWT_CYCCNT);
    swo_calls_send(kind | (now & SWO_CALLS_CYCCNT_BITS));
    swo_calls_send(swo_calls_without_thumb_bit(return_address));
    swo_calls_send(swo_calls_without_thumb_bit(function));
    swo_calls_unmask(primask);
}

#ifdef __cplusplus
extern "C" {
#endif

/* Marked as used, since link-time optimisation does not see the compiler's own calls. */
SWO_CALLS_SKIP __attribute__((weak, used)) void __cyg_profile_func_enter(void *, void *);
SWO_CALLS_SKIP __attribute__((weak, used)) void __cyg_profile_func_exit(void *, void *);

void __cyg_profile_func_enter(void *function, void *return_address)
{
    swo_calls_report(SWO_CALLS_ENTRY, function, return_address);
}

void __cyg_profile_func_exit(void *function, void *return_address)
{
    swo_calls_report(SWO_CALLS_EXIT, function, return_address);
}

#ifdef __cplusplus
}
#endif

#endif
