
int main(void) {
    enum { COLUMN_COUNT = 1 + RT_INPUTS + RT_OUTPUTS };
    const rt_real *const end = rt_samples + sizeof rt_samples / sizeof *rt_samples;
    rt_state s;
    rt_real y[RT_OUTPUTS];
    double elapsed_time = 0, max_error[RT_OUTPUTS] = {0}, peak[RT_OUTPUTS] = {0};
    for (const rt_real *row = rt_samples; row < end; row += COLUMN_COUNT) {
        if (row == rt_samples)
            rt_init(&s, row + 1, y);
        else
            rt_step(&s, row + 1, row[0], y);
        printf("%.15g", elapsed_time += (double)row[0]);
        for (int i = 0; i < RT_OUTPUTS; i++) {
            const double expected = row[1 + RT_INPUTS + i], error = fabs((double)y[i] - expected);
            max_error[i] = error <= max_error[i] ? max_error[i] : error;
            peak[i] = fmax(peak[i], fabs(expected));
            printf(" %.15g", (double)y[i]);
        }
        putchar('\n');
    }
    int has_failed = 0;
    for (int i = 0; i < RT_OUTPUTS; i++) {
        printf("Output %d differs from dynode by %.2g of its peak.\n", i, max_error[i] / peak[i]);
        has_failed |= !(max_error[i] <= 1e-4 * peak[i]);
    }
    return has_failed;
}
