/* A pretend motor controller with four threads, for a Cortex-M4. It is the program behind
 * testdata/tasks.bin, whose trace is generated; it has never run on a chip, and it sets up no
 * peripheral.
 *
 * The scheduler is its own. It only borrows the names pxCurrentTCB, tskTaskControlBlock and
 * pcTaskName from FreeRTOS, so that swodec knows where to look. */
#include "swo_calls.h"

#define NOINLINE __attribute__((noipa))
#define REGISTER(address) (*(volatile uint32_t *)(address))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ICSR REGISTER(0xE000ED04u)
#define CPACR REGISTER(0xE000ED88u)
#define ADC_DATA(channel) REGISTER(0x4001203Cu + 4u * (channel))
#define ENCODER_COUNT REGISTER(0x40000024u)
#define PWM_DUTY REGISTER(0x40010034u)
#define UART_DATA REGISTER(0x40011004u)

extern uint32_t _stack_top, _data_load, _data_start, _data_end, _bss_end;

/* The scheduler. It has no hooks, since a switch begins in one thread and ends in another. */

/* Where a thread that is switched out keeps its registers, in words from its stack pointer. */
enum { SAVED_EXC_RETURN = 8, SAVED_PC = 15, SAVED_XPSR = 16, SAVED_WORDS = 17 };

struct tskTaskControlBlock {
    uint32_t *stack_pointer;
    void (*entry)(void);
    volatile uint32_t wake_tick;
    char pcTaskName[16];
};

static void control_loop(void), comms_loop(void), logger_loop(void), idle_loop(void);

static struct tskTaskControlBlock control_task = {.entry = control_loop, .pcTaskName = "control"};
static struct tskTaskControlBlock comms_task = {.entry = comms_loop, .pcTaskName = "comms"};
static struct tskTaskControlBlock logger_task = {.entry = logger_loop, .pcTaskName = "logger"};
static struct tskTaskControlBlock idle_task = {.entry = idle_loop, .pcTaskName = "idle"};

/* The most urgent first. */
static struct tskTaskControlBlock *const threads[] = {&control_task, &comms_task, &logger_task, &idle_task};
static uint32_t stacks[COUNT(threads)][256] __attribute__((aligned(8)));
static volatile uint32_t ticks;

struct tskTaskControlBlock *volatile pxCurrentTCB;

SWO_CALLS_SKIP static inline struct tskTaskControlBlock *most_urgent_ready(void)
{
    for (uint32_t i = 0; threads[i] != &idle_task; i++) {
        if ((int32_t)(ticks - threads[i]->wake_tick) >= 0)
            return threads[i];
    }
    return &idle_task;
}

SWO_CALLS_SKIP static inline void request_switch(void)
{
    ICSR = 1u << 28; /* PENDSVSET */
    __asm__ volatile("dsb\n\tisb" : : : "memory");
}

SWO_CALLS_SKIP static inline void wait_for_next_period(uint32_t period)
{
    pxCurrentTCB->wake_tick += period;
    request_switch();
}

SWO_CALLS_SKIP NOINLINE uint32_t *switch_stacks(uint32_t *stack_pointer)
{
    if (pxCurrentTCB)
        pxCurrentTCB->stack_pointer = stack_pointer;
    pxCurrentTCB = most_urgent_ready();
    return pxCurrentTCB->stack_pointer;
}

/* Bit 4 of EXC_RETURN is clear if the thread has used the FPU. */
SWO_CALLS_SKIP __attribute__((naked)) void PendSV_Handler(void)
{
    __asm__("mrs r0, psp\n\t"
            "tst lr, #16\n\t"
            "it eq\n\t"
            "vstmdbeq r0!, {s16-s31}\n\t"
            "stmdb r0!, {r4-r11, lr}\n\t"
            "bl switch_stacks\n\t"
            "ldmia r0!, {r4-r11, lr}\n\t"
            "tst lr, #16\n\t"
            "it eq\n\t"
            "vldmiaeq r0!, {s16-s31}\n\t"
            "msr psp, r0\n\t"
            "bx lr");
}

SWO_CALLS_SKIP void SysTick_Handler(void)
{
    ticks++;
    if (most_urgent_ready() != pxCurrentTCB)
        request_switch();
}

SWO_CALLS_SKIP static void run_thread(void)
{
    for (;;)
        pxCurrentTCB->entry();
}

SWO_CALLS_SKIP static inline void start_threads(void)
{
    /* The first switch saves main's registers here, and nothing reads them again. */
    static uint32_t discarded[32];
    for (uint32_t i = 0; i < COUNT(threads); i++) {
        uint32_t *saved = &stacks[i][COUNT(stacks[i]) - SAVED_WORDS];
        saved[SAVED_EXC_RETURN] = 0xFFFFFFFDu;
        saved[SAVED_PC] = (uint32_t)run_thread & ~1u;
        saved[SAVED_XPSR] = 1u << 24; /* Thumb state */
        threads[i]->stack_pointer = saved;
    }
    __asm__ volatile("msr psp, %0" : : "r"(discarded + COUNT(discarded)));
    request_switch();
}

/* The application. */

enum motor_state { MOTOR_STOPPED, MOTOR_RAMPING, MOTOR_AT_SPEED };

struct phase {
    float current;
    uint16_t raw;
};

struct motor {
    volatile float speed;
    volatile enum motor_state state;
    int16_t torque;
    float (*regulate)(float error);
    struct phase phases[3];
};

static float pid_step(float error);

struct motor motor = {.regulate = pid_step};
static uint8_t request[32], reply[32], record[256];

static NOINLINE float low_pass(float old, float sample) { return old + (sample - old) / 4; }

static NOINLINE void read_currents(void)
{
    for (uint32_t i = 0; i < COUNT(motor.phases); i++) {
        struct phase *phase = &motor.phases[i];
        phase->raw = (uint16_t)ADC_DATA(i);
        phase->current = low_pass(phase->current, (phase->raw - 2048) / 100.0f);
    }
}

static NOINLINE void measure_speed(void)
{
    motor.speed = low_pass(motor.speed, (float)ENCODER_COUNT);
    enum motor_state state = motor.speed > 1450.0f ? MOTOR_AT_SPEED : MOTOR_RAMPING;
    if (state != motor.state)
        motor.state = state;
}

static NOINLINE float pid_step(float error)
{
    static float integral;
    integral = 0.99f * integral + 0.01f * error;
    return 0.8f * error + integral;
}

static NOINLINE void control_step(void)
{
    read_currents();
    measure_speed();
    motor.torque = (int16_t)motor.regulate(1500.0f - motor.speed);
    PWM_DUTY = (uint32_t)(4096 + motor.torque);
}

static NOINLINE uint16_t crc16(const uint8_t *bytes, uint32_t length)
{
    uint16_t crc = 0xFFFF;
    for (uint32_t i = 0; i < length; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xA001 : 0);
    }
    return crc;
}

static NOINLINE int check_request(void) { return crc16(request, sizeof request) == 0; }

static NOINLINE void send_reply(int is_accepted)
{
    reply[0] = (uint8_t)is_accepted;
    reply[1] = motor.state;
    for (uint32_t i = 0; i < sizeof reply; i++)
        UART_DATA = reply[i];
    UART_DATA = crc16(reply, sizeof reply);
}

static NOINLINE void serve_request(void) { send_reply(check_request()); }

static NOINLINE void pack_record(void)
{
    for (uint32_t i = 2; i < sizeof record; i++)
        record[i] = (uint8_t)motor.phases[i % COUNT(motor.phases)].raw;
    uint16_t crc = crc16(record + 2, sizeof record - 2);
    record[0] = (uint8_t)crc;
    record[1] = (uint8_t)(crc >> 8);
}

static NOINLINE void print(const char *text)
{
    while (*text && (REGISTER(SWO_CALLS_ITM_TCR) & REGISTER(SWO_CALLS_ITM_TER) & 1)) {
        if (REGISTER(0xE0000000u) & 1)
            *(volatile char *)0xE0000000u = *text++;
    }
}

static NOINLINE void write_log(void)
{
    pack_record();
    print(motor.state == MOTOR_AT_SPEED ? "motor: at speed\n" : "motor: ramping\n");
}

static NOINLINE void store_byte(uint8_t byte)
{
    static uint32_t received;
    request[received % sizeof request] = byte;
    received++;
}

void USART1_IRQHandler(void) { store_byte((uint8_t)UART_DATA); }

static void control_loop(void)
{
    for (;;) {
        control_step();
        wait_for_next_period(2);
    }
}

static void comms_loop(void)
{
    for (;;) {
        serve_request();
        wait_for_next_period(5);
    }
}

static void logger_loop(void)
{
    for (;;) {
        write_log();
        wait_for_next_period(25);
    }
}

static void idle_loop(void)
{
    for (;;)
        __asm__ volatile("wfi");
}

SWO_CALLS_SKIP NOINLINE int main(void)
{
    motor.state = MOTOR_STOPPED;
    start_threads();
    for (;;) {}
}

SWO_CALLS_SKIP void Reset_Handler(void)
{
    const uint32_t *from = &_data_load;
    for (volatile uint32_t *to = &_data_start; to < &_bss_end; to++)
        *to = to < &_data_end ? *from++ : 0;
    CPACR |= 0xFu << 20; /* allow the FPU */
    __asm__ volatile("dsb\n\tisb");
    main();
}

SWO_CALLS_SKIP void Default_Handler(void)
{
    for (;;) {}
}

__attribute__((section(".vectors"), used)) void (*const vectors[54])(void) = {
    [0] = (void (*)(void))&_stack_top,
    [1] = Reset_Handler,
    [2 ... 6] = Default_Handler,
    [14] = PendSV_Handler,
    [15] = SysTick_Handler,
    [53] = USART1_IRQHandler,
};
