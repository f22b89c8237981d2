/* One, and then the cosine and the sine of each multiple of the angle. */
static void harmonics(real angle, real *out, int count)
{
    int k;
    out[0] = 1;
    out[1] = cos@f@(angle);
    out[2] = sin@f@(angle);
    for (k = 3; k < count; k += 2) {
        out[k] = out[k - 2] * out[1] - out[k - 1] * out[2];
        out[k + 1] = out[k - 1] * out[1] + out[k - 2] * out[2];
    }
}

