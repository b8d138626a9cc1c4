/* A sketch of a program with two bugs, for docs/hunts.md. It gives the generated
 * testdata/hunts.bin its names, types and lines. It cannot run: nothing here saves or restores a
 * thread's registers. Its kernel borrows FreeRTOS's names, so that swodec knows where to look. */
#include <stdint.h>

#define NOINLINE __attribute__((noipa))
#define REGISTER(address) (*(volatile uint32_t *)(address))
#define PWM_DUTY REGISTER(0x40010034u)
#define UART_DATA REGISTER(0x40011004u)
#define FLASH_DATA REGISTER(0x40013008u)

struct tskTaskControlBlock {
    void (*step)(void);
    uint32_t uxPriority;
    char pcTaskName[16];
    volatile uint32_t is_ready;
};

struct tskTaskControlBlock *volatile pxCurrentTCB;
static struct tskTaskControlBlock *volatile lock_owner;

struct settings {
    char label[16];
    volatile uint32_t limit;
} settings = {.limit = 1000};

static char request[32];

/* The first bug: the owner does not inherit the priority of a thread that waits. */
static NOINLINE void take_lock(void)
{
    while (lock_owner)
        pxCurrentTCB->is_ready = 0;
    lock_owner = pxCurrentTCB;
}

static NOINLINE void set_limit(uint32_t limit)
{
    settings.limit = limit;
}

/* The second bug: nothing checks the length. */
static NOINLINE void set_label(const char *text, uint32_t length)
{
    for (uint32_t i = 0; i < length; i++)
        ((volatile char *)&settings)[i] = text[i];
}

static void control_step(void)
{
    take_lock();
    PWM_DUTY = settings.limit;
    lock_owner = 0;
}

static void comms_step(void)
{
    uint32_t length = UART_DATA % sizeof request;
    for (uint32_t i = 0; i < length; i++)
        request[i] = (char)UART_DATA;
    set_label(request, length);
    set_limit(UART_DATA);
}

static void logger_step(void)
{
    take_lock();
    FLASH_DATA = settings.limit;
    lock_owner = 0;
}

static void idle_step(void) { __asm__ volatile("wfi"); }

/* The most urgent first. */
struct tskTaskControlBlock threads[] = {
    {control_step, 3, "control", 0},
    {comms_step, 2, "comms", 0},
    {logger_step, 1, "logger", 0},
    {idle_step, 0, "idle", 1},
};

void PendSV_Handler(void)
{
    struct tskTaskControlBlock *next = threads;
    while (!next->is_ready)
        next++;
    pxCurrentTCB = next;
}

void Reset_Handler(void)
{
    for (;;)
        pxCurrentTCB->step();
}

extern uint32_t _stack_top;

__attribute__((section(".vectors"), used)) void (*const vectors[16])(void) = {
    [0] = (void (*)(void))&_stack_top,
    [1] = Reset_Handler,
    [14] = PendSV_Handler,
};
