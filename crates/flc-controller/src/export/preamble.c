#include "@name@.h"

#include <math.h>

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "The certificate and the monitor need IEEE arithmetic: compile this file without -ffast-math."
#endif

typedef @name@_real real;

/* A number for each sample, as polynomials laid end to end. */
struct track {
    unsigned long first, end; /* its pieces */
    unsigned long period;     /* in samples */
    real rest;                /* its value after the task */
};

struct piece {
    unsigned long sample; /* its first */
    unsigned long offset; /* of its coefficients, which end where the next piece's start */
    real scale;
};

/* Where the data has one state. The period is zero unless it is an angle. */
struct span {
    real centre, radius, period;
};

@tables@
static real value(const struct track *track, unsigned long sample)
{
    unsigned long low = track->first, high = track->end, at;
    real t, sum = 0;
    if (sample >= @NAME@_SAMPLES) {
        return track->rest;
    }
    sample %= track->period;
    while (high - low > 1) {
        const unsigned long middle = low + (high - low) / 2;
        if (pieces[middle].sample <= sample) {
            low = middle;
        } else {
            high = middle;
        }
    }
    t = (real)(sample - pieces[low].sample) * pieces[low].scale - 1;
    for (at = pieces[low + 1].offset; at > pieces[low].offset; at--) {
        sum = sum * t + coefficients[at - 1];
    }
    return sum;
}

static real dot(const real *a, const real *b, int count)
{
    real sum = 0;
    int i;
    for (i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

static real clip(real x, real low, real high)
{
    return x < low ? low : x > high ? high : x;
}

