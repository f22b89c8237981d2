#ifndef RHOGAP_@NAME@_H
#define RHOGAP_@NAME@_H

#ifdef __cplusplus
extern "C" {
#endif

/* 1 if this code is certified, and 0 if it isn't. */
#define @NAME@_CERTIFIED @certified@
/* How many positions and inputs there are. */
#define @NAME@_CHAINS @chains@
/* How often to step. */
#define @NAME@_RATE_HZ @rate@
/* From measuring the positions to the inputs taking effect, without their hold. */
#define @NAME@_DELAY_S @delay@
/* How many steps lie within the task. */
#define @NAME@_SAMPLES @samples@UL

/* A position is outside the certified tube. An assumption has failed: stop the machine. */
#define @NAME@_OUTSIDE_TUBE @OUTSIDE_TUBE@
/* The state is outside the model's data. Stop, unless the task was meant to extrapolate. */
#define @NAME@_OUTSIDE_DATA @OUTSIDE_DATA@
/* An input was clipped to its limit, which a certified task never needs. Stop if it lasts. */
#define @NAME@_AT_LIMIT @AT_LIMIT@
/* The task is over. Its last position is held, with no certificate. Stop, or hand over. */
#define @NAME@_TASK_OVER @TASK_OVER@
/* A position isn't finite, so the observer went without it. Or the law had no finite value, so
 * the inputs idle, at zero or the model's origin for them. Stop, and check the sensor. */
#define @NAME@_NOT_FINITE @NOT_FINITE@

typedef @real@ @name@_real;

typedef struct {
    /* The steps taken so far, up to the end of the task. */
    unsigned long sample;
    /* For each chain, the estimate of its error, and the feedback that is on its way. */
    @name@_real known[@chains@][@known@];
} @name@_state;

/* Starts the task, or starts it again. The next step is at t = 0. */
void @name@_init(@name@_state *state);

/* Call this once a sample. Angles must be unwrapped. The inputs that it writes are always finite,
 * and within their limits. Returns 0, or flags for what is wrong at this step. */
int @name@_step(@name@_state *state, const @name@_real *positions, @name@_real *inputs);

#ifdef __cplusplus
}
#endif

#endif
