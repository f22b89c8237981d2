/* For QEMU's mps2-an386, a Cortex-M4F. It steps the controller for each position from the host,
 * and answers with the input, the flags and the ticks that the step took. */
#include "controller.h"

#define REGISTER(address) (*(volatile unsigned long *)(address))
enum { OPEN = 1, WRITE = 5, READ = 6, EXIT = 0x18 };

/* A call by Arm's semihosting. */
static long host(long operation, const void *arguments)
{
    register long r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static long host_with(long operation, long a, long b, long c)
{
    const long arguments[] = {a, b, c};
    return host(operation, arguments);
}

__attribute__((noinline)) static void serve(void)
{
    const long from = host_with(OPEN, (long)":tt", 0, 3), to = host_with(OPEN, (long)":tt", 4, 3);
    controller_state state;
    float position, reply[3];
    controller_init(&state);
    while (host_with(READ, from, (long)&position, sizeof position) == 0) {
        const unsigned long before = REGISTER(0xE000E018);
        const int flags = controller_step(&state, &position, reply);
        reply[2] = (float)((before - REGISTER(0xE000E018)) & 0xFFFFFF);
        reply[1] = (float)flags;
        host_with(WRITE, to, (long)reply, sizeof reply);
    }
}

void reset(void)
{
    REGISTER(0xE000ED88) |= 0xF << 20; /* the floating-point unit */
    REGISTER(0xE000E014) = 0xFFFFFF;   /* SysTick, on the processor's clock */
    REGISTER(0xE000E010) = 5;
    __asm__ volatile("dsb; isb");
    serve();
    host(EXIT, (void *)0x20026);
}

__attribute__((section(".vectors"))) void (*const vectors[])(void) = {(void (*)(void))0x20010000, reset};
