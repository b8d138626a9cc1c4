/* Runs swo_tag.h on a host, and writes what the ITM would send to stdout. */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>

static uint32_t tracing, masked, polls, cycles = 0xFFFFFFF0u, stamped = 0xFFFFFFEFu;

static uint32_t swo_tag_read(uint32_t address)
{
    if (address == 0xE0001004u)
        return cycles;
    if (address == 0xE0000060u) /* port 24: full for two polls in three, and for ever if off */
        return tracing && ++polls % 3 == 0;
    return tracing ? 0x01000001u : 0;
}

static void swo_tag_write8(uint32_t address, uint8_t value)
{
    assert(address == 0xE0000060u && masked && polls % 3 == 0);
    printf("\xc1%c", value);
    if (!SWO_TAG_CYCCNT)
        printf("\xc0%c", (int)(cycles - stamped));
    stamped = cycles;
}

static void swo_tag_write32(uint32_t address, uint32_t value)
{
    assert(address == 0xE0000060u && masked && polls % 3 == 0);
    printf("\xc3%c%c%c%c", value, value >> 8, value >> 16, value >> 24);
}

static uint32_t swo_tag_mask(void) { return masked++; }
static void swo_tag_unmask(uint32_t before) { masked = before; }

#define SWO_TAG_OWN_HARDWARE
#include "swo_tag.h"

int main(void)
{
    swo_tag_leave(swo_tag_enter(9));
    tracing = 1;
    swo_tag_t outer = swo_tag_enter(1);
    cycles += 10;
    masked = 1;
    swo_tag_t inner = swo_tag_enter(127);
    cycles += 77;
    swo_tag_leave(inner);
    assert(masked == 1);
    masked = 0;
    cycles += 20;
    swo_tag_leave(outer);
    return (int)masked;
}
