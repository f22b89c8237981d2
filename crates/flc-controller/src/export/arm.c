/* The torques for the state x and the accelerations a, without the curve of friction. */
static void torques(const real *x, const real *a, real *out)
{
@steps@}

/* The torques that give each joint its demanded acceleration, at the state x. */
static void invert(unsigned long sample, const real *x, const real *demands, real *inputs)
{
    int i;
    torques(x, demands, inputs);
    for (i = 0; i < CHAINS; i++) {
        inputs[i] += value(&friction[i], sample);
    }
}

/* Adds to each joint's push what a change in the torques does to it, at the state x. */
static void respond(unsigned long sample, const real *x, const real *change, real *pushes)
{
    real mass[CHAINS][CHAINS], a[CHAINS], steady[CHAINS];
    int i, j, k;
    (void)sample;
    for (i = 0; i < CHAINS; i++) {
        a[i] = 0;
    }
    torques(x, a, steady);
    for (i = 0; i < CHAINS; i++) {
        a[i] = 1;
        torques(x, a, mass[i]);
        a[i] = 0;
        for (j = 0; j < CHAINS; j++) {
            mass[i][j] -= steady[j];
        }
    }
    /* The mass matrix is positive definite, so elimination needs no pivoting. */
    for (i = 0; i < CHAINS; i++) {
        a[i] = change[i];
    }
    for (k = 0; k < CHAINS; k++) {
        for (i = 0; i < CHAINS; i++) {
            const real factor = i == k ? 0 : mass[i][k] / mass[k][k];
            for (j = 0; j < CHAINS; j++) {
                mass[i][j] -= factor * mass[k][j];
            }
            a[i] -= factor * a[k];
        }
    }
    for (i = 0; i < CHAINS; i++) {
        pushes[i] += a[i] / mass[i][i];
    }
}

