/* variation.c: prints the seconds that an array of cells takes to be drawn, and to take a write
 * pulse and a read of one sample interval, and then the mean read current. Every cell has its own
 * seed and stored state.
 *
 *     bench_variation MODEL.h5 CELLS WRITE_VOLTS WRITE_SECONDS READ_VOLTS controlled|fixed */
#include "dynode/variation.h"
#include "dynode/run.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 64 }; /* cells that one runner steps together */

typedef struct {
    double write_voltage, write_duration, read_voltage, read_duration;
    bool fixed_steps;
} pulse_sequence;

static void hold_voltage(dn_runner *runner, double voltage, double duration, double *currents) {
    double inputs[BLOCK_SIZE];
    for (int i = 0; i < BLOCK_SIZE; i++)
        inputs[i] = voltage;
    dn_runner_step(runner, inputs, 0, currents);
    dn_runner_step(runner, inputs, duration, currents);
}

/* Updates states[state][cell], and returns the sum of the read currents. */
static double write_and_read(dn_runner *runner, const pulse_sequence *pulses, double *states) {
    double zeros[BLOCK_SIZE] = {0}, currents[BLOCK_SIZE], sum = 0;
    dn_runner_start(runner, states, zeros, currents);
    hold_voltage(runner, pulses->write_voltage, pulses->write_duration, currents);
    hold_voltage(runner, pulses->read_voltage, pulses->read_duration, currents);
    dn_runner_get_state(runner, states);
    for (int i = 0; i < BLOCK_SIZE; i++)
        sum += currents[i];
    return sum;
}

static bool time_array(const dn_model *model, size_t block_count, const pulse_sequence *pulses) {
    const size_t block_length = BLOCK_SIZE * dn_model_describe(model)->state_count;
    const dn_runner_options options = {BLOCK_SIZE, .single_precision = true,
                                       .fixed_steps = pulses->fixed_steps};
    double *states = calloc(block_count, block_length * sizeof *states), sum = 0;
    if (!states)
        return false;
    const double start = omp_get_wtime();
#pragma omp parallel for
    for (size_t cell = 0; cell < block_count * BLOCK_SIZE; cell++)
        dn_model_draw_state(
            model, cell, states + cell / BLOCK_SIZE * block_length + cell % BLOCK_SIZE, BLOCK_SIZE);
    const double drawn = omp_get_wtime();
    bool succeeded = true;
#pragma omp parallel reduction(+ : sum) reduction(& : succeeded)
    {
        dn_runner *runner;
        succeeded = dn_runner_create(model, &options, &runner, NULL) == DN_OK;
#pragma omp for
        for (size_t block = 0; block < block_count; block++)
            sum += runner ? write_and_read(runner, pulses, states + block * block_length) : 0;
        dn_runner_destroy(runner);
    }
    printf("%g %g %g\n", drawn - start, omp_get_wtime() - drawn,
           sum / (double)(block_count * BLOCK_SIZE));
    free(states);
    return succeeded;
}

int main(int argc, char **argv) {
    DN_SCOPED_MODEL fitted = NULL;
    DN_SCOPED_MODEL model = NULL;
    dn_error err = {.message =
                        "usage: bench_variation MODEL.h5 CELLS WRITE_VOLTS WRITE_SECONDS "
                        "READ_VOLTS controlled|fixed, for a model with one input and one output"};
    if (argc == 7 && dn_model_load(argv[1], &fitted, &err) == DN_OK) {
        const dn_variation_info *info = dn_model_describe_variation(fitted);
        const dn_signals *signals = &dn_model_describe(fitted)->signals;
        const dn_draw_options options = {info->device_count > 0, info->cycle_count > 0,
                                         .is_per_instance = true};
        const pulse_sequence pulses = {
            strtod(argv[3], NULL), strtod(argv[4], NULL), strtod(argv[5], NULL),
            dn_model_describe(fitted)->min_sample_interval, strcmp(argv[6], "fixed") == 0};
        if (signals->input_count == 1 && signals->output_count == 1 &&
            dn_model_draw(fitted, &options, &model, &err) == DN_OK &&
            time_array(model, 1 + (strtoul(argv[2], NULL, 10) - 1) / BLOCK_SIZE, &pulses))
            return EXIT_SUCCESS;
    }
    fprintf(stderr, "%s\n", err.message);
    return EXIT_FAILURE;
}
