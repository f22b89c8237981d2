/* Written by rhogap export. The controller of @name@.h, as a co-simulation unit of FMI 2.0.
 *
 * It takes a sample in each communication step that holds a sampling instant, from the positions
 * at the step's start. It adds no delay of its own. The standard's types are written out, so that
 * this needs none of its headers. */
#include "@name@.h"

#include <stdlib.h>
#include <string.h>

#if defined(_WIN32) || defined(__CYGWIN__)
#define EXPORTED __declspec(dllexport)
#elif defined(__GNUC__)
#define EXPORTED __attribute__((visibility("default")))
#else
#define EXPORTED
#endif

#ifdef FMI2_FUNCTION_PREFIX
#define PASTED(a, b) a##b
#define JOINED(a, b) PASTED(a, b)
#define FUNCTION(type, name) EXPORTED type JOINED(FMI2_FUNCTION_PREFIX, name)
#else
#define FUNCTION(type, name) EXPORTED type name
#endif

typedef enum { OK, WARNING, DISCARD, FAILED } status;
enum { CO_SIMULATION = 1, COUNT = @NAME@_CHAINS };

struct callbacks {
    void (*logger)(void *environment, const char *instance, status level, const char *category,
                   const char *message, ...);
    void *(*allocate)(size_t, size_t);
    void (*release)(void *);
    void (*finished)(void *, status);
    void *environment;
};

struct run {
    @name@_state controller;
    double start, samples, positions[COUNT];
    @name@_real inputs[COUNT];
    int flags;
};

struct unit {
    struct run run;
    struct callbacks callbacks;
    char name[64];
};

static status fail(void *component, const char *message)
{
    const struct unit *unit = (const struct unit *)component;
    if (unit && unit->callbacks.logger) {
        unit->callbacks.logger(unit->callbacks.environment, unit->name, FAILED, "logStatusError", message);
    }
    return FAILED;
}

static struct run *run_of(void *component)
{
    return &((struct unit *)component)->run;
}

static status restart(void *component)
{
    memset(run_of(component), 0, sizeof(struct run));
    @name@_init(&run_of(component)->controller);
    return OK;
}

FUNCTION(const char *, fmi2GetTypesPlatform)(void) { return "default"; }
FUNCTION(const char *, fmi2GetVersion)(void) { return "2.0"; }

FUNCTION(void *, fmi2Instantiate)(const char *name, int type, const char *guid, const char *resources,
                                  const struct callbacks *callbacks, int visible, int logging)
{
    struct unit *unit = (struct unit *)calloc(1, sizeof(struct unit));
    (void)resources, (void)visible, (void)logging;
    if (!unit) {
        return NULL;
    }
    if (callbacks) {
        unit->callbacks = *callbacks;
    }
    strncpy(unit->name, name ? name : "", sizeof unit->name - 1);
    if (type != CO_SIMULATION || !guid || strcmp(guid, "@guid@") != 0) {
        fail(unit, "This unit is for co-simulation, and needs its own model description.");
        free(unit);
        return NULL;
    }
    restart(unit);
    return unit;
}

FUNCTION(void, fmi2FreeInstance)(void *c) { free(c); }
FUNCTION(status, fmi2Reset)(void *c) { return restart(c); }

FUNCTION(status, fmi2SetupExperiment)(void *c, int has_tolerance, double tolerance, double start,
                                      int has_stop, double stop)
{
    (void)has_tolerance, (void)tolerance, (void)has_stop, (void)stop;
    run_of(c)->start = start;
    return OK;
}

FUNCTION(status, fmi2DoStep)(void *c, double time, double step, int is_final)
{
    /* Instants that differ by this share of a period are the same. */
    const double close = 1e-4;
    struct run *run = run_of(c);
    const double end = (time + step - run->start) * @NAME@_RATE_HZ - close;
    @name@_real positions[COUNT];
    int i;
    (void)is_final;
    if (run->samples + 1 < end) {
        return fail(c, "A communication step must be no longer than the controller's period.");
    }
    if (run->samples < end) {
        for (i = 0; i < COUNT; i++) {
            positions[i] = (@name@_real)run->positions[i];
        }
        run->flags = @name@_step(&run->controller, positions, run->inputs);
        run->samples += 1;
    }
    return OK;
}

FUNCTION(status, fmi2SetReal)(void *c, const unsigned *references, size_t count, const double *values)
{
    size_t i;
    for (i = 0; i < count; i++) {
        if (references[i] >= COUNT) {
            return fail(c, "Only the positions can be set.");
        }
        run_of(c)->positions[references[i]] = values[i];
    }
    return OK;
}

FUNCTION(status, fmi2GetReal)(void *c, const unsigned *references, size_t count, double *values)
{
    size_t i;
    for (i = 0; i < count; i++) {
        const unsigned at = references[i];
        if (at >= 2 * COUNT) {
            return fail(c, "There is no such real variable.");
        }
        values[i] = at < COUNT ? run_of(c)->positions[at] : (double)run_of(c)->inputs[at - COUNT];
    }
    return OK;
}

FUNCTION(status, fmi2GetInteger)(void *c, const unsigned *references, size_t count, int *values)
{
    size_t i;
    for (i = 0; i < count; i++) {
        if (references[i] != 2 * COUNT) {
            return fail(c, "There is no such integer variable.");
        }
        values[i] = run_of(c)->flags;
    }
    return OK;
}

FUNCTION(status, fmi2SetDebugLogging)(void *c, int on, size_t count, const char *const *categories)
{
    (void)c, (void)on, (void)count, (void)categories;
    return OK;
}

#define NOTHING_TO_DO(name) \
    FUNCTION(status, name)(void *c) { (void)c; return OK; }
NOTHING_TO_DO(fmi2EnterInitializationMode)
NOTHING_TO_DO(fmi2ExitInitializationMode)
NOTHING_TO_DO(fmi2Terminate)

#define NO_VARIABLES(name, type) \
    FUNCTION(status, name)(void *c, const unsigned *references, size_t count, type *values) \
    { (void)references, (void)values; return count ? fail(c, "There is no such variable.") : OK; }
NO_VARIABLES(fmi2SetInteger, const int)
NO_VARIABLES(fmi2GetBoolean, int)
NO_VARIABLES(fmi2SetBoolean, const int)
NO_VARIABLES(fmi2GetString, const char *)
NO_VARIABLES(fmi2SetString, const char *const)

#define NO_STATUS(name, type) \
    FUNCTION(status, name)(void *c, int kind, type *value) { (void)c, (void)kind, (void)value; return DISCARD; }
NO_STATUS(fmi2GetStatus, status)
NO_STATUS(fmi2GetRealStatus, double)
NO_STATUS(fmi2GetIntegerStatus, int)
NO_STATUS(fmi2GetBooleanStatus, int)
NO_STATUS(fmi2GetStringStatus, const char *)

/* The description offers none of these, but the standard wants each to exist. */
#define LACKING(name, parameters, unused) \
    FUNCTION(status, name) parameters { unused; return fail(c, "This unit lacks " #name "."); }
LACKING(fmi2CancelStep, (void *c), (void)c)
LACKING(fmi2GetFMUstate, (void *c, void **s), (void)s)
LACKING(fmi2SetFMUstate, (void *c, void *s), (void)s)
LACKING(fmi2FreeFMUstate, (void *c, void **s), (void)s)
LACKING(fmi2SerializedFMUstateSize, (void *c, void *s, size_t *n), ((void)s, (void)n))
LACKING(fmi2SerializeFMUstate, (void *c, void *s, char *b, size_t n), ((void)s, (void)b, (void)n))
LACKING(fmi2DeSerializeFMUstate, (void *c, const char *b, size_t n, void **s), ((void)b, (void)n, (void)s))
LACKING(fmi2SetRealInputDerivatives, (void *c, const unsigned *r, size_t n, const int *o, const double *v),
        ((void)r, (void)n, (void)o, (void)v))
LACKING(fmi2GetRealOutputDerivatives, (void *c, const unsigned *r, size_t n, const int *o, double *v),
        ((void)r, (void)n, (void)o, (void)v))
LACKING(fmi2GetDirectionalDerivative,
        (void *c, const unsigned *u, size_t m, const unsigned *k, size_t n, const double *d, double *v),
        ((void)u, (void)m, (void)k, (void)n, (void)d, (void)v))
