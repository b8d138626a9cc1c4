/* Runs swo_calls.h on a host, and writes what the ITM would send to stdout. */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>

#define FAKE __attribute__((no_instrument_function)) static
#define STIMULUS (0xE0000000u + 4u * EXPECTED_PORT)

enum { DEMCR, TCR, TER, SWITCHES };

static const uint32_t switch_addresses[SWITCHES] = {0xE000EDFCu, 0xE0000E80u, 0xE0000E00u};
static const uint32_t switch_bits[SWITCHES] = {1u << 24, 1u, 1u << EXPECTED_PORT};
static int is_on[SWITCHES];
static int has_room, stops_at_next_poll;
static uint32_t masked, polls, words;
/* It wraps during the run. */
static uint32_t cycles = 0xFFFFFFF0u;

/* The port is full for two polls in three. */
FAKE uint32_t poll_port(void)
{
    assert(is_on[DEMCR] && is_on[TCR] && is_on[TER]);
    if (stops_at_next_poll)
        is_on[TCR] = 0;
    polls++;
    has_room = is_on[TCR] && polls % 3 == 0;
    return has_room;
}

FAKE uint32_t swo_calls_read(uint32_t address)
{
    for (int index = 0; index < SWITCHES; index++) {
        if (address == switch_addresses[index])
            return is_on[index] ? switch_bits[index] : ~switch_bits[index];
    }
    if (address == STIMULUS)
        return poll_port();
    assert(address == 0xE0001004u && masked);
    return cycles;
}

FAKE void swo_calls_write(uint32_t address, uint32_t value)
{
    assert(address == STIMULUS && masked && has_room);
    if (words % 3 == 0)
        assert((value & 0x0FFFFFFFu) == (cycles & 0x03FFFFFFu));
    else
        assert(value % 2 == 0);
    has_room = 0;
    words++;
    putchar(EXPECTED_PORT << 3 | 3);
    for (int shift = 0; shift < 32; shift += 8)
        putchar(value >> shift & 0xFF);
}

FAKE uint32_t swo_calls_mask(void) { return masked++; }
FAKE void swo_calls_unmask(uint32_t before) { masked = before; }

#define SWO_CALLS_OWN_HARDWARE
#include "swo_calls.h"

void leaf(void) { cycles += 10; }

void branch(void)
{
    leaf();
    cycles += 100;
    leaf();
}

void trunk(void)
{
    for (int round = 0; round < 3; round++)
        branch();
    assert(masked == 0);
    masked = 1;
    leaf();
    assert(masked == 1);
    masked = 0;
    leaf();
    cycles += 1000;
}

SWO_CALLS_SKIP int main(void)
{
    is_on[DEMCR] = is_on[TCR] = is_on[TER] = 1;
    for (int index = 0; index < SWITCHES; index++) {
        is_on[index] = 0;
        leaf();
        is_on[index] = 1;
    }
    assert(polls == 0);

    trunk();

    /* A debugger switches trace off while a hook waits. */
    stops_at_next_poll = 1;
    leaf();
    return (int)masked;
}
