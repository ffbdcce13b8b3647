/* context.c: binding a model to a step table, and scoring its free run. */
#include "training/context.h"

#include "dynode/error.h"

#include <math.h>

dn_status dn_training_context_init(dn_training_context *t, dn_model *model,
                                   dn_segment_list segments, bool use_held_out, dn_error *err) {
    *t = (dn_training_context){
        .model = model, .segments = segments, .loss_system = dn_create_loss_system(model)};
    size_t state_count = model->info.state_count;
    DN_TRY(dn_step_table_build(&t->step_table, model, &t->loss_system, segments, use_held_out,
                               &t->arena, err));
    t->initial_states = DN_NEW(&t->arena, double, segments.count *state_count);
    t->states = DN_NEW(&t->arena, double, t->step_table.row_count *state_count);
    t->outputs = DN_NEW(&t->arena, double, t->step_table.row_count * t->loss_system.output.width);
    DN_TRY(dn_rollout_init(&t->rollout, &t->loss_system, &t->arena, err));
    for (size_t p = 0; p < segments.count; p++) {
        double *initial_state = t->initial_states + p * state_count;
        t->step_table.windows[p].initial_state = initial_state;
        for (size_t i = 0; i < state_count; i++)
            initial_state[i] = model->states[i].initial;
        if (model->states_are_taps)
            dn_read_output_taps(model, &segments.items[p], 0, initial_state);
    }
    return DN_OK;
}

void dn_training_context_free(dn_training_context *training) {
    dn_graph_free(&training->loss_system.graph);
    dn_arena_free(&training->arena);
}

/* Index 0: training samples. Index 1: held-out samples. */
typedef struct {
    double sums[2];
    size_t counts[2];
} squared_errors;

static double compute_rms(const squared_errors *s, bool is_held_out) {
    double sum = s->sums[is_held_out];
    return isfinite(sum) ? sqrt(sum / (double)s->counts[is_held_out]) : INFINITY;
}

/* Compares loss output `column` with its target wherever the measured `output` is not missing. */
static void add_squared_errors(const dn_training_context *t, size_t column, size_t output,
                               squared_errors *s) {
    const dn_step_table *table = &t->step_table;
    size_t sample = 0;
    for (const dn_segment *segment = t->segments.items; sample < table->sample_count; segment++)
        for (size_t k = 0; k < segment->trace.length; k++, sample++) {
            if (isnan(segment->trace.outputs[output][k]))
                continue;
            size_t row = table->sample_rows[sample];
            double error = t->outputs[row * t->loss_system.output.width + column] -
                           table->rows[row * table->layout.width + table->layout.target + column];
            s->sums[table->is_held_out[sample]] += error * error;
            s->counts[table->is_held_out[sample]]++;
        }
}

dn_fit_errors dn_training_evaluate(dn_training_context *t) {
    const dn_step_table *table = &t->step_table;
    const size_t output_count = t->model->info.signals.output_count;
    dn_rollout_run(&t->rollout, t->model->params, table->windows, table->window_count, t->states,
                   t->outputs);
    dn_fit_errors errors = {0};
    squared_errors total = {0}, asinh_errors = {0};
    for (size_t i = 0; i < output_count; i++) {
        squared_errors current = {0};
        add_squared_errors(t, i, i, &current);
        add_squared_errors(t, i, i, &total);
        errors.held_out_by_output[i] = compute_rms(&current, true);
    }
    errors.training = compute_rms(&total, false);
    errors.held_out = compute_rms(&total, true);
    errors.overall = compute_rms(
        &(squared_errors){{total.sums[0] + total.sums[1]}, {total.counts[0] + total.counts[1]}},
        false);
    if (dn_has_asinh_loss(t->model)) {
        add_squared_errors(t, output_count, 0, &asinh_errors);
        errors.training_asinh = compute_rms(&asinh_errors, false);
        errors.held_out_asinh = compute_rms(&asinh_errors, true);
    }
    return errors;
}

double dn_training_get_residual(const dn_training_context *t, size_t sample, size_t output) {
    const dn_step_row_layout *layout = &t->step_table.layout;
    const size_t row = t->step_table.sample_rows[sample];
    const double *fields = t->step_table.rows + row * layout->width + output;
    return fields[layout->weight] *
           (t->outputs[row * t->loss_system.output.width + output] - fields[layout->target]);
}

double dn_compute_residual_autocorrelation(const dn_training_context *t) {
    double square_sum = 0, product_sum = 0, previous_residual = 0;
    for (size_t sample = 0; sample < t->step_table.sample_count; sample++) {
        const double error = dn_training_get_residual(t, sample, 0);
        if (error == 0)
            continue; /* not observed */
        square_sum += error * error;
        product_sum += error * previous_residual;
        previous_residual = error;
    }
    return fmax(product_sum / square_sum, 0);
}

/* The medoid, not the mean: the device may never be in the mean of its initial states. */
static size_t find_medoid_initial_state(const dn_model *model) {
    size_t medoid_index = 0;
    double min_distance = INFINITY;
    for (size_t current = 0; current < model->training_initial_state_count; current++) {
        double distance = 0;
        for (size_t i = 0; i < model->info.state_count; i++) {
            const dn_state_info *state = &model->states[i];
            for (size_t other = 0; other < model->training_initial_state_count; other++)
                distance += fabs(state->training_initial_values[current] -
                                 state->training_initial_values[other]) /
                            (state->maximum - state->minimum + 1e-300);
        }
        medoid_index = distance < 0.999 * min_distance ? current : medoid_index;
        min_distance = fmin(min_distance, distance);
    }
    return medoid_index;
}

void dn_store_state_statistics(const dn_training_context *t) {
    dn_model *model = t->model;
    const size_t state_count = model->info.state_count, segment_count = t->segments.count;
    model->training_initial_state_count = segment_count < DN_MAX_TRAINING_INITIAL_STATES
                                              ? segment_count
                                              : DN_MAX_TRAINING_INITIAL_STATES;
    for (size_t i = 0; i < state_count; i++) {
        dn_moments range = {0};
        for (size_t row = 0; row < t->step_table.row_count; row++)
            dn_moments_add(&range, t->states[row * state_count + i]);
        model->states[i] = (dn_state_info){.minimum = range.minimum, .maximum = range.maximum};
        for (size_t k = 0; k < model->training_initial_state_count; k++)
            model->states[i].training_initial_values[k] =
                t->initial_states[k * segment_count / model->training_initial_state_count *
                                      state_count +
                                  i];
    }
    const size_t medoid_index = find_medoid_initial_state(model);
    for (size_t i = 0; i < state_count; i++)
        model->states[i].initial = model->states[i].training_initial_values[medoid_index];
}
