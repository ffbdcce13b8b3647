
/* Prints the largest difference from rt_expected_outputs, in units of 1e-9 of rt_peak_output. */
int main(void) {
    static rt_state state;
    const int step_count = sizeof rt_test_inputs / sizeof(rt_real) / RT_INPUTS;
    double max_difference = 0;
    rt_init(&state);
    for (int step = 0; step < step_count; step++) {
        rt_real y[RT_OUTPUTS];
        rt_step(&state, rt_test_inputs + step * RT_INPUTS, y);
        for (int k = 0; k < RT_OUTPUTS; k++) {
            const double difference = fabs(y[k] - rt_expected_outputs[step * RT_OUTPUTS + k]) / rt_peak_output[0];
            max_difference = difference < max_difference ? max_difference : difference < 2 ? difference : 2;
        }
    }
    printf("deviation %ld\n", (long)(1e9 * max_difference));
    return 0;
}
