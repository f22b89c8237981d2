/* For each chain, f and then its row of G, at the state x. */
static void mean(unsigned long sample, const real *x, real terms[CHAINS][CHAINS + 1])
{
    real functions[STATES][FUNCTIONS];
    int i, j, k, at = 0;
@functions@
    for (i = 0; i < CHAINS; i++) {
        for (j = 0; j <= CHAINS; j++) {
            real sum = 0;
            for (; at < ends[i][j]; at++) {
                real product = products[at].coefficient;
                for (k = 0; k < STATES; k++) {
                    product *= functions[k][products[at].factors[k]];
                }
                sum += product;
            }
            terms[i][j] = sum;
        }
    }
    /* The typed priors, and friction, which takes the sign of the reference's speed. */
    (void)sample;
@extras@}

/* The inputs that give each chain's highest derivative its demand, at the state x. */
static void invert(unsigned long sample, const real *x, const real *demands, real *inputs)
{
    real terms[CHAINS][CHAINS + 1];
    int i, j, k;
    mean(sample, x, terms);
    for (i = 0; i < CHAINS; i++) {
        terms[i][0] = demands[i] - terms[i][0];
    }
    /* Gaussian elimination with partial pivoting. Column 0 is the right-hand side. */
    for (k = 0; k + 1 < CHAINS; k++) {
        int pivot = k;
        for (i = k + 1; i < CHAINS; i++) {
            pivot = fabs@f@(terms[i][k + 1]) > fabs@f@(terms[pivot][k + 1]) ? i : pivot;
        }
        for (j = 0; j <= CHAINS; j++) {
            const real swapped = terms[k][j];
            terms[k][j] = terms[pivot][j];
            terms[pivot][j] = swapped;
        }
        for (i = k + 1; i < CHAINS; i++) {
            const real factor = terms[i][k + 1] / terms[k][k + 1];
            for (j = 0; j <= CHAINS; j++) {
                terms[i][j] -= factor * terms[k][j];
            }
        }
    }
    for (i = CHAINS - 1; i >= 0; i--) {
        for (j = i + 1; j < CHAINS; j++) {
            terms[i][0] -= terms[i][j + 1] * inputs[j];
        }
        inputs[i] = terms[i][0] / terms[i][i + 1];
    }
}

/* Adds to each chain's push what a change in the inputs does to it, at the state x. */
static void respond(unsigned long sample, const real *x, const real *change, real *pushes)
{
    real terms[CHAINS][CHAINS + 1];
    int i;
    mean(sample, x, terms);
    for (i = 0; i < CHAINS; i++) {
        pushes[i] += dot(&terms[i][1], change, CHAINS);
    }
}

