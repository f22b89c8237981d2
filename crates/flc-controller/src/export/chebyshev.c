/* The first Chebyshev polynomials at t. They keep their end values outside [-1, 1]. */
static void polynomials(real t, real *out, int count)
{
    int k;
    out[0] = 1;
    out[1] = clip(t, -1, 1);
    for (k = 2; k < count; k++) {
        out[k] = 2 * out[1] * out[k - 1] - out[k - 2];
    }
}

