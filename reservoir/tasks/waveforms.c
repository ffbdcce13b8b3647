/* waveforms.c: classifying sawtooth and square waves, the task of Kulkarni and Teuscher 2012 as
 * described by Konkoli and Wendin. The dimensions are specific to dynode. */
#include "reservoir/tasks/waveforms.h"

#include "dynode/error.h"

#include <math.h>

enum { EXAMPLE_COUNT = 200, EXAMPLE_LENGTH = 64, SAWTOOTH = 0, CLASS_COUNT = 2 };

/* Period, phase and amplitude are random, so the classes are not linearly separable. */
static void generate_waveform(size_t label, dn_random *random, double *samples) {
    const double period = 8 + 8 * dn_random_draw_uniform(random),
                 phase = dn_random_draw_uniform(random);
    const double amplitude = 0.5 + 0.5 * dn_random_draw_uniform(random);
    for (int k = 0; k < EXAMPLE_LENGTH; k++) {
        const double ramp = 2 * fmod(k / period + phase, 1) - 1;
        samples[k] = amplitude * (label == SAWTOOTH ? ramp : copysign(1, ramp));
    }
}

dn_status dn_generate_waveform_task(dn_task *task, dn_error *err) {
    static const char *const names[CLASS_COUNT] = {"sawtooth", "square"};
    dn_arena *arena = &task->arena;
    dn_task_dataset *dataset = &task->dataset;
    *dataset = (dn_task_dataset){.is_classification = true,
                                 .channel_count = 1,
                                 .output_count = CLASS_COUNT,
                                 .sequence_count = EXAMPLE_COUNT,
                                 .row_count = EXAMPLE_COUNT,
                                 .fold_count = 1,
                                 .known_range = {-1, 1}};
    dataset->output_names = dn_arena_copy(arena, names, CLASS_COUNT, sizeof *names);
    dataset->row_names = DN_NEW(arena, const char *, EXAMPLE_COUNT);
    dataset->sequences = DN_NEW(arena, dn_input_sequence, EXAMPLE_COUNT);
    dataset->targets = DN_NEW(arena, double, (size_t)EXAMPLE_COUNT *CLASS_COUNT);
    double *samples = DN_NEW(arena, double, (size_t)EXAMPLE_COUNT *EXAMPLE_LENGTH);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    dn_random random = dn_create_reservoir_random_stream(0, DN_RANDOM_TASK, 0);
    for (size_t row = 0; row < EXAMPLE_COUNT; row++) {
        const size_t label = row % CLASS_COUNT;
        dataset->sequences[row] =
            (dn_input_sequence){EXAMPLE_LENGTH, row, samples + row * EXAMPLE_LENGTH};
        dataset->row_names[row] = names[label];
        dataset->targets[row * CLASS_COUNT + label] = 1;
        generate_waveform(label, &random, dataset->sequences[row].inputs);
    }
    task->signals = (dn_signals){.input_count = 1, .inputs = {{.name = "input"}}};
    task->is_split_randomly = true;
    return DN_OK;
}
