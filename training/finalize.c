/* finalize.c: the substep count, default state, warm-up length and scores of a trained model. */
#include "training/finalize.h"

#include "training/baseline.h"
#include "training/noise.h"
#include "training/test_inputs.h"
#include "training/uncertainty.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SUBSTEPS = 32, MAX_CHECKED_SAMPLES = 3000, MAX_CHECKED_SEGMENTS = 8 };
static const double STEP_TOLERANCE = 3e-4; /* of the peak output */

/* The largest change of output 0, relative to its peak, when the step is halved. */
static dn_status estimate_step_error(const dn_trained_model *result, const dn_training_data *data,
                                     double *step_error, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    double *outputs[] = {DN_NEW(&arena, double, MAX_CHECKED_SAMPLES),
                         DN_NEW(&arena, double, MAX_CHECKED_SAMPLES)};
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    dn_model *model = result->model;
    const dn_timing timing = model->timing;
    const dn_moments *y = &data->output_moments[0];
    const double peak = fmax(fabs(y->minimum), fabs(y->maximum)) / model->output_scalings[0].scale;
    const size_t segment_stride =
        (result->segments.count + MAX_CHECKED_SEGMENTS - 1) / MAX_CHECKED_SEGMENTS;
    const size_t max_length =
        MAX_CHECKED_SAMPLES / ((result->segments.count + segment_stride - 1) / segment_stride);
    *step_error = 0;
    for (size_t p = 0; p < result->segments.count; p += segment_stride) {
        const dn_segment *complete = &result->segments.items[p];
        dn_segment segment = dn_segment_slice(
            complete, 0, complete->trace.length < max_length ? complete->trace.length : max_length);
        for (int halving_count = 0; halving_count < 2; halving_count++) {
            dn_model_set_substeps(model, timing.substep_count << halving_count);
            dn_status status = dn_simulate_segment(
                model, &segment, result->initial_states + p * model->info.state_count,
                outputs[halving_count], NULL, err);
            model->timing = timing;
            DN_TRY(status);
        }
        for (size_t k = 1; k < segment.trace.length; k++) {
            double difference = fabs(outputs[1][k] - outputs[0][k]) / peak;
            *step_error = isnan(difference) ? INFINITY : fmax(*step_error, difference);
        }
    }
    return DN_OK;
}

dn_status dn_select_substep_count(const dn_training_data *data, dn_trained_model *result,
                                  dn_error *err) {
    dn_model *model = result->model;
    const double order = model->system.stepper == DN_STEPPER_EXPONENTIAL ? 2 : 4;
    result->has_substep_count = true;
    for (double step_error = 0;;) {
        if (model->info.state_count > 0)
            DN_TRY(estimate_step_error(result, data, &step_error, err));
        const int substep_count = model->timing.substep_count;
        result->is_step_converged = step_error <= STEP_TOLERANCE;
        if (result->is_step_converged || substep_count >= MAX_SUBSTEPS)
            return DN_OK;
        double required_count =
            ceil(1.1 * substep_count * pow(step_error / STEP_TOLERANCE, 1 / order));
        dn_model_set_substeps(model, (int)fmin(required_count, MAX_SUBSTEPS));
    }
}

/* A state that reaches the same equilibrium from both ends of its range is volatile, and defaults
 * to that equilibrium. Any other keeps the medoid of the training initial states. So does a slow
 * state whose medoid is near the equilibrium: the medoid was fitted, the equilibrium extrapolated.
 */
static dn_status select_default_state(dn_model *model, const dn_training_data *data,
                                      dn_error *err) {
    DN_SCOPED_ARENA(arena);
    const size_t state_count = model->info.state_count;
    double *states = DN_NEW(&arena, double, 4 * state_count);
    dn_segment quiescent;
    DN_TRY(dn_create_quiescent_input(data, &arena, &quiescent, err));
    for (size_t i = 0; i < state_count; i++) {
        states[i] = states[3 * state_count + i] = model->states[i].initial;
        states[state_count + i] = model->states[i].minimum;
        states[2 * state_count + i] = model->states[i].maximum;
    }
    for (size_t run = 0; run < 3; run++)
        DN_TRY(dn_simulate_segment(model, &quiescent, states + run * state_count, NULL,
                                   states + run * state_count, err));
    const dn_segment prefix = dn_segment_slice(&quiescent, 0, quiescent.trace.length / 200);
    DN_TRY(dn_simulate_segment(model, &prefix, states + 3 * state_count, NULL,
                               states + 3 * state_count, err));
    for (size_t i = 0; i < state_count; i++) {
        dn_state_info *state = &model->states[i];
        const double tolerance = 0.05 * (state->maximum - state->minimum);
        bool is_volatile = fabs(states[state_count + i] - states[2 * state_count + i]) < tolerance;
        bool is_in_range =
            states[i] > state->minimum - tolerance && states[i] < state->maximum + tolerance;
        const double distance = fabs(state->initial - states[i]);
        bool started_near_equilibrium =
            distance < 4 * tolerance &&
            fabs(states[3 * state_count + i] - states[i]) > distance / 2;
        state->initial =
            is_volatile && is_in_range && !started_near_equilibrium ? states[i] : state->initial;
    }
    if (model->has_wear_state) /* the device as the measurement left it */
        model->states[state_count - 1].initial = model->states[state_count - 1].maximum;
    return DN_OK;
}

/* Twice the number of samples in which input 0 covers 70 % of its range. */
static size_t estimate_warmup_length(const dn_training_data *data) {
    const dn_trace *trace = &data->segments.items->trace;
    dn_moments complete = {0}, prefix = {0};
    dn_moments_add_all(&complete, trace->inputs[0], trace->length);
    while (prefix.count < trace->length &&
           !(prefix.maximum - prefix.minimum > 0.7 * (complete.maximum - complete.minimum)))
        dn_moments_add(&prefix, trace->inputs[0][prefix.count]);
    double sample_count =
        fmax(2 * (double)prefix.count, 6 * data->time_constant / data->median_interval);
    const double samples_per_row = (double)data->samples_per_row;
    return (size_t)fmin(fmin(fmax(sample_count / samples_per_row, 20), 200),
                        (double)trace->length / samples_per_row / 5);
}

static dn_status store_state_statistics(const dn_trained_model *result, dn_error *err) {
    DN_SCOPED_TRAINING_CONTEXT(training);
    DN_TRY(dn_training_context_init(&training, result->model, result->segments, true, err));
    memcpy(training.initial_states, result->initial_states,
           result->segments.count * result->model->info.state_count * sizeof(double));
    dn_training_evaluate(&training);
    dn_store_state_statistics(&training);
    return DN_OK;
}

static void store_provenance(const dn_trained_model *result) {
    dn_provenance *provenance = &result->model->info.provenance;
    snprintf(provenance->optimizer, sizeof provenance->optimizer, "%s",
             result->optimizer == DN_OPTIMIZER_ADAM ? "adam" : "lm");
    memcpy(provenance->hyperparameters, result->hyperparameters, sizeof result->hyperparameters);
    provenance->iteration_count = result->iteration_count;
    provenance->planned_iteration_count = result->planned_iteration_count;
}

static void store_scores(const dn_trained_model *result, const dn_scores *baselines) {
    dn_model *model = result->model;
    dn_model_info *info = &model->info;
    info->scores = *baselines;
    info->scores.training = result->errors.training;
    info->scores.held_out = result->errors.held_out;
    info->scores.held_out_decades = dn_convert_to_decades(model, result->errors.held_out_asinh);
    for (size_t i = 0; i < info->signals.output_count; i++) {
        dn_output_info *output = &info->outputs[i];
        output->residual_rms =
            result->errors.held_out_by_output[i] * model->output_scalings[i].scale;
        output->noise_rms = dn_validate_noise_estimate(
            output->noise_rms, result->errors.training * model->output_scalings[i].scale);
    }
}

dn_status dn_finalize_fit(const dn_training_data *data, dn_trained_model *results,
                          size_t model_count, dn_error *err) {
    dn_scores baselines = {0};
    DN_TRY(dn_score_baselines(data, true, &baselines, err));
    for (dn_trained_model *result = results; result < results + model_count; result++) {
        dn_model *model = result->model;
        if (!result->has_substep_count)
            DN_TRY(dn_select_substep_count(data, result, err));
        if (!result->has_state_statistics)
            DN_TRY(store_state_statistics(result, err));
        store_scores(result, &baselines);
        store_provenance(result);
        DN_TRY(dn_store_uncertainty(data, result, result == results, err));
        if (model->info.state_count == 0)
            continue;
        if (!model->states_are_taps)
            model->info.warmup_sample_count = estimate_warmup_length(data);
        DN_TRY(select_default_state(model, data, err));
    }
    return DN_OK;
}
