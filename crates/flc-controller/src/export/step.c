/* Corrects one chain's estimate with its measured position. Returns flags. */
static int observe(unsigned long sample, int chain, real position, real *known)
{
    const real error = position - value(&measured[chain], sample);
    const real surprise = error - known[0];
    int i;
    if (!(fabs@f@(error) <= largest)) {
        return @NAME@_NOT_FINITE;
    }
    if (sample == 0) {
        known[0] = error;
    } else {
        for (i = 0; i < ORDER; i++) {
            known[i] += correction[chain][i] * surprise;
        }
    }
    return fabs@f@(error) > value(&tube[chain], sample) ? @NAME@_OUTSIDE_TUBE : 0;
}

/* Notes the push that was sent, and moves one chain's estimate on to the next sample. */
static void commit(int chain, real push, real *known)
{
    real next[ORDER];
    int i;
    known[KNOWN - 1] = push;
    for (i = 0; i < ORDER; i++) {
        next[i] = dot(advance[chain][i], known, ORDER + 2);
    }
    for (i = 0; i < ORDER; i++) {
        known[i] = next[i];
    }
    for (i = ORDER; i < KNOWN - 1; i++) {
        known[i] = known[i + 1];
    }
}

static int outside(const struct span *span, real x)
{
    real offset = x - span->centre;
    if (span->period > 0) {
        offset -= span->period * floor@f@(offset / span->period + 0.5@f@);
    }
    return fabs@f@(offset) > span->radius;
}

void @name@_init(@name@_state *state)
{
    int chain, i;
    state->sample = 0;
    for (chain = 0; chain < CHAINS; chain++) {
        for (i = 0; i < KNOWN; i++) {
            state->known[chain][i] = cold[chain][i];
        }
    }
}

int @name@_step(@name@_state *state, const @name@_real *positions, @name@_real *inputs)
{
    const unsigned long sample = state->sample;
    real x[STATES], pushes[CHAINS], demands[CHAINS], wanted[CHAINS], change[CHAINS];
    int flags = sample < @NAME@_SAMPLES ? 0 : @NAME@_TASK_OVER;
    int chain, i, usable = 1;

    /* Predict the error for the middle of the input's hold, and feed it back. */
    for (chain = 0; chain < CHAINS; chain++) {
        real *known = state->known[chain];
        flags |= observe(sample, chain, positions[chain], known);
        pushes[chain] = dot(decision[chain][ORDER], known, KNOWN - 1);
        demands[chain] = value(&aimed[chain][ORDER], sample) + pushes[chain];
        for (i = 0; i < ORDER; i++) {
            const int at = chain * ORDER + i;
            const real error = dot(decision[chain][i], known, KNOWN - 1);
            x[at] = value(&aimed[chain][i], sample) + error;
            demands[chain] += slope[chain][i] * error;
            flags |= outside(&spans[at], x[at]) ? @NAME@_OUTSIDE_DATA : 0;
        }
    }

    invert(sample, x, demands, wanted);
    for (chain = 0; chain < CHAINS; chain++) {
        usable = usable && fabs@f@(wanted[chain]) <= largest;
    }
    for (chain = 0; chain < CHAINS; chain++) {
        wanted[chain] = origins[chain] + (usable ? wanted[chain] : 0);
        inputs[chain] = clip(wanted[chain], limits[chain][0], limits[chain][1]);
        change[chain] = inputs[chain] - wanted[chain];
        flags |= usable && fabs@f@(change[chain]) > 0 ? @NAME@_AT_LIMIT : 0;
    }

    /* The observers are told what was really sent. With no inputs, they start afresh. */
    if (flags & @NAME@_AT_LIMIT) {
        respond(sample, x, change, pushes);
    }
    for (chain = 0; chain < CHAINS; chain++) {
        commit(chain, pushes[chain], state->known[chain]);
        for (i = 0; !usable && i < KNOWN; i++) {
            state->known[chain][i] = 0;
        }
    }
    if (sample < @NAME@_SAMPLES) {
        state->sample = sample + 1;
    }
    return usable ? flags : flags | @NAME@_NOT_FINITE;
}
