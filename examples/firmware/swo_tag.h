/* Marks firmware activities for `swodec tags`. For GCC or Clang, on ARMv7-M and Armv8-M Mainline.
 *
 *     swo_tag_t previous = swo_tag_enter(TAG_RADIO);
 *     ...
 *     swo_tag_leave(previous);
 *
 * Tags are 0 to 127, and 0 is current at the start. Calls may nest, and may be made in interrupt
 * handlers. They need privileged mode, in which interrupts can be masked. While trace or the port
 * is off, they send nothing and never wait.
 *
 * Define these before including it, to change them:
 *   SWO_TAG_PORT    the stimulus port (24)
 *   SWO_TAG_CYCCNT  1 sends CYCCNT after each tag, so that no timestamps are needed (0)
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef SWO_TAG_H
#define SWO_TAG_H

#include <stdint.h>

#ifndef SWO_TAG_PORT
#define SWO_TAG_PORT 24
#endif
#ifndef SWO_TAG_CYCCNT
#define SWO_TAG_CYCCNT 0
#endif

/* A test on a host defines SWO_TAG_OWN_HARDWARE, and these five functions. */
#ifndef SWO_TAG_OWN_HARDWARE
static inline uint32_t swo_tag_read(uint32_t address) { return *(volatile uint32_t *)address; }
static inline void swo_tag_write8(uint32_t address, uint8_t value) { *(volatile uint8_t *)address = value; }
static inline void swo_tag_write32(uint32_t address, uint32_t value) { *(volatile uint32_t *)address = value; }

static inline uint32_t swo_tag_mask(void)
{
    uint32_t primask;
    __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(primask) : : "memory");
    return primask;
}

static inline void swo_tag_unmask(uint32_t primask)
{
    __asm__ volatile("msr primask, %0" : : "r"(primask) : "memory");
}
#endif

#define SWO_TAG_STIMULUS (0xE0000000u + 4u * (SWO_TAG_PORT))
#define SWO_TAG_ITM_TER 0xE0000E00u
#define SWO_TAG_ITM_TCR 0xE0000E80u
#define SWO_TAG_DWT_CYCCNT 0xE0001004u
#define SWO_TAG_DEMCR 0xE000EDFCu
#define SWO_TAG_RESUMED 0x80u

typedef uint8_t swo_tag_t;

/* Weak, so that every file that includes this header shares one. */
__attribute__((weak)) volatile swo_tag_t swo_tag_current;

/* Waits for room in the port. Returns 0 if trace is off, or is switched off meanwhile. */
static inline int swo_tag_ready(void)
{
    while ((swo_tag_read(SWO_TAG_DEMCR) >> 24 & 1u) && (swo_tag_read(SWO_TAG_ITM_TCR) & 1u)
           && (swo_tag_read(SWO_TAG_ITM_TER) >> (SWO_TAG_PORT) & 1u)) {
        if (swo_tag_read(SWO_TAG_STIMULUS) & 1u)
            return 1;
    }
    return 0;
}

/* Masked, so that no handler comes between the change, its byte and its CYCCNT. */
static inline swo_tag_t swo_tag_switch(uint8_t byte)
{
    uint32_t primask = swo_tag_mask();
    swo_tag_t previous = swo_tag_current;
    swo_tag_current = (swo_tag_t)(byte & ~SWO_TAG_RESUMED);
    if (swo_tag_ready()) {
        uint32_t now = SWO_TAG_CYCCNT ? swo_tag_read(SWO_TAG_DWT_CYCCNT) : 0;
        swo_tag_write8(SWO_TAG_STIMULUS, byte);
        if (SWO_TAG_CYCCNT && swo_tag_ready())
            swo_tag_write32(SWO_TAG_STIMULUS, now);
    }
    swo_tag_unmask(primask);
    return previous;
}

/* Makes `tag` current. Keep the result for swo_tag_leave. */
static inline swo_tag_t swo_tag_enter(swo_tag_t tag)
{
    return swo_tag_switch((uint8_t)(tag & ~SWO_TAG_RESUMED));
}

/* Ends the current activity, and resumes the one that swo_tag_enter returned. */
static inline void swo_tag_leave(swo_tag_t previous)
{
    swo_tag_switch((uint8_t)(previous | SWO_TAG_RESUMED));
}

#endif
