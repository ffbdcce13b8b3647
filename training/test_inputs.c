/* test_inputs.c: generating test inputs, and simulating a model on a segment. */
#include "training/test_inputs.h"

#include "base/random.h"
#include "dynode/error.h"
#include "training/context.h"

#include <math.h>
#include <string.h>

enum { RANDOM_LENGTH = 4000, QUIESCENT_LENGTH = 2000 };

static dn_status allocate_segment(const dn_training_data *data, size_t length, dn_arena *arena,
                                  dn_segment *segment, dn_error *err) {
    *segment = (dn_segment){.trace.length = length};
    dn_trace *trace = &segment->trace;
    trace->time = DN_NEW(arena, double, length);
    for (size_t i = 0; i < data->info.signals.input_count; i++)
        trace->inputs[i] = DN_NEW(arena, double, length);
    for (size_t i = 0; i < data->info.signals.output_count; i++) {
        trace->outputs[i] = DN_NEW(arena, double, length);
        for (size_t k = 0; trace->outputs[i] && k < length; k++)
            trace->outputs[i][k] = NAN;
    }
    return arena->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

/* The value nearest to 0 if the input comes near 0, and otherwise its mean. */
static double get_quiescent_level(const dn_training_data *data, size_t input) {
    const dn_moments *u = &data->input_moments[input];
    double nearest = fmin(fmax(0, u->minimum), u->maximum);
    return fabs(nearest) <= 0.1 * (u->maximum - u->minimum) ? nearest : u->mean;
}

/* Random levels that last 1 to 300 samples, limited to the training slew rate. */
static void generate_random_levels(const dn_training_data *data, dn_trace *trace) {
    dn_random random = dn_random_create_stream(0, 0);
    for (size_t k = 0; k < trace->length; k++)
        trace->time[k] = (double)k * data->median_interval;
    for (size_t i = 0; i < data->info.signals.input_count; i++) {
        const dn_input_info *range = &data->info.inputs[i];
        const double max_change = range->max_slew_rate * data->median_interval;
        double value = get_quiescent_level(data, i), level = value;
        for (size_t k = 0, next_change_index = 1; k < trace->length; k++) {
            if (k == next_change_index) {
                next_change_index += (size_t)pow(300, dn_random_draw_uniform(&random));
                level = range->minimum +
                        (range->maximum - range->minimum) * dn_random_draw_uniform(&random);
            }
            trace->inputs[i][k] = value += fmin(fmax(level - value, -max_change), max_change);
        }
    }
}

dn_status dn_create_random_input(const dn_training_data *data, dn_arena *arena, dn_segment *levels,
                                 dn_error *err) {
    DN_TRY(allocate_segment(data, RANDOM_LENGTH, arena, levels, err));
    generate_random_levels(data, &levels->trace);
    return DN_OK;
}

dn_status dn_create_quiescent_input(const dn_training_data *data, dn_arena *arena,
                                    dn_segment *quiescent, dn_error *err) {
    DN_TRY(allocate_segment(data, QUIESCENT_LENGTH, arena, quiescent, err));
    const double step = fmin(2 * data->max_duration / QUIESCENT_LENGTH, 10 * data->long_interval);
    for (size_t k = 0; k < QUIESCENT_LENGTH; k++) {
        quiescent->trace.time[k] = (double)k * step;
        for (size_t i = 0; i < data->info.signals.input_count; i++)
            quiescent->trace.inputs[i][k] = get_quiescent_level(data, i);
    }
    return DN_OK;
}

dn_status dn_simulate_segment(dn_model *model, const dn_segment *segment,
                              const double *initial_state, double *outputs, double *final_state,
                              dn_error *err) {
    DN_SCOPED_TRAINING_CONTEXT(t);
    const size_t state_count = model->info.state_count;
    DN_TRY(dn_training_context_init(&t, model, (dn_segment_list){(dn_segment *)segment, 1}, true,
                                    err));
    memcpy(t.initial_states, initial_state, state_count * sizeof(double));
    dn_training_evaluate(&t);
    const double shift = model->output_scalings[0].offset / model->output_scalings[0].scale;
    for (size_t k = 0; outputs && k < segment->trace.length; k++)
        outputs[k] = shift + t.outputs[t.step_table.sample_rows[k] * t.loss_system.output.width];
    if (final_state)
        memcpy(final_state, t.states + (t.step_table.row_count - 1) * state_count,
               state_count * sizeof(double));
    return DN_OK;
}
