/* A pretend motor controller for a Cortex-M4. It is the program behind testdata/demo.bin, whose
 * trace is generated; it has never run on a chip, and it sets up no peripheral. */
#include "swo_tag.h"

#define NOINLINE __attribute__((noipa))
#define REGISTER(address) (*(volatile uint32_t *)(address))
#define ADC_DATA REGISTER(0x4001204Cu)
#define PWM_DUTY REGISTER(0x40010034u)
#define UART_DATA REGISTER(0x40011004u)

enum { TAG_CONTROL = 1, TAG_TELEMETRY = 2, TAG_IDLE = 3 };

extern uint32_t _stack_top, _data_load, _data_start, _data_end, _bss_end;

volatile float speed; /* the watched variable */
static volatile uint32_t ticks;
static float history[32];
static uint8_t frame[64];

static inline __attribute__((always_inline)) float clamp(float value, float limit)
{
    return value > limit ? limit : value < -limit ? -limit : value;
}

/* Runs from RAM, clear of flash wait states. */
__attribute__((section(".ramfunc"), noinline, long_call)) float fir_filter(float sample)
{
    float sum = sample;
    for (int i = 31; i > 0; i--)
        sum += history[i] = history[i - 1];
    history[0] = sample;
    return sum / 32;
}

NOINLINE float pid_step(float error)
{
    static float integral;
    integral = clamp(integral + 0.01f * error, 50.0f);
    return clamp(0.8f * error + integral, 100.0f);
}

static NOINLINE uint32_t crc32(const uint8_t *bytes, uint32_t length)
{
    uint32_t crc = ~0u;
    while (length--) {
        crc ^= *bytes++;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320u : 0);
    }
    return ~crc;
}

NOINLINE void print(const char *text)
{
    while (*text && (REGISTER(SWO_TAG_ITM_TCR) & REGISTER(SWO_TAG_ITM_TER) & 1)) {
        if (REGISTER(0xE0000000u) & 1)
            *(volatile char *)0xE0000000u = *text++;
    }
}

NOINLINE void send_telemetry(void)
{
    for (uint32_t i = 0; i < sizeof frame; i++)
        frame[i] = (uint8_t)history[i % 32];
    UART_DATA = crc32(frame, sizeof frame);
}

void SysTick_Handler(void) { ticks++; }

void USART1_IRQHandler(void) { frame[ticks % sizeof frame] = (uint8_t)UART_DATA; }

void ADC_IRQHandler(void)
{
    swo_tag_t previous = swo_tag_enter(TAG_CONTROL);
    float measured = fir_filter((float)ADC_DATA);
    speed = measured;
    PWM_DUTY = (uint32_t)(100.0f + pid_step(1500.0f - measured));
    swo_tag_leave(previous);
}

NOINLINE int main(void)
{
    print("motor: boot\n");
    for (uint32_t round = 1;; round++) {
        swo_tag_t previous = swo_tag_enter(TAG_TELEMETRY);
        send_telemetry();
        swo_tag_leave(previous);
        if (round % 10 == 0)
            print(speed > 1450.0f ? "motor: at speed\n" : "motor: ramping\n");
        previous = swo_tag_enter(TAG_IDLE);
        while (ticks < 4 * round)
            __asm__ volatile("wfi");
        swo_tag_leave(previous);
    }
}

void Reset_Handler(void)
{
    const uint32_t *from = &_data_load;
    for (volatile uint32_t *to = &_data_start; to < &_bss_end; to++)
        *to = to < &_data_end ? *from++ : 0;
    REGISTER(0xE000ED88u) |= 0xFu << 20; /* CPACR: allow the FPU */
    __asm__ volatile("dsb\n\tisb");
    main();
}

void Default_Handler(void)
{
    for (;;) {}
}

__attribute__((section(".vectors"), used)) void (*const vectors[54])(void) = {
    [0] = (void (*)(void))&_stack_top,
    [1] = Reset_Handler,
    [2 ... 6] = Default_Handler,
    [15] = SysTick_Handler,
    [34] = ADC_IRQHandler,
    [53] = USART1_IRQHandler,
};
