/* The board of docs/board.md, with the demo's pendulum in place of hardware. It prints its log. */
#include <math.h>
#include <stdio.h>

#include "board.h"

#ifndef JAM_AT
#define JAM_AT 1e9
#endif

static const double count = 6.283185307179586 / 8192, delay = 0.003;
static double period, now, angle, speed, acting, sent;
static long samples;

static void advance(double span)
{
    int step;
    for (step = 0; step < 200; step++) {
        const double force = -40 * sin(angle) - speed - 1.5 * tanh(speed / 0.005) + 15 * acting;
        speed = now < JAM_AT ? speed + span / 200 * force : 0;
        angle += span / 200 * speed;
        now += span / 200;
    }
}

void timer_start(double rate_hz)
{
    period = 1 / rate_hz;
    printf("time,angle,torque\n");
}

int timer_wait(void)
{
    if (samples++ > 0) {
        advance(delay);
        acting = sent;
        advance(period - delay);
    }
    return 0;
}

long encoder_read(void)
{
    return lround(angle / count);
}

void motor_write(float torque)
{
    sent = torque;
}

void motor_off(void)
{
    sent = 0;
}

void log_row(unsigned long sample, float position, float torque)
{
    printf("%.3f,%.9g,%.9g\n", sample * period, position, torque);
}
