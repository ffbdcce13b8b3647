/* warmup.c: reading the state from measured outputs, or fitting it by Levenberg-Marquardt. */
#include "training/warmup.h"

#include "base/parallel.h"
#include "base/random.h"
#include "solvers/levenberg_marquardt.h"
#include "training/context.h"

#include <math.h>
#include <string.h>

enum {
    RANDOM_GUESS_COUNT = 6,
    SCREENING_ITERATIONS = 5,
    FINAL_ITERATIONS = 25,
    SCREENING_SUBSTEPS = 2,
    MIN_GLITCH_TEST_LENGTH = 10
};

/* The fall in the logarithm of the warm-up's loss below which the default state is kept. */
static const double MIN_EVIDENCE = 0.4;

/* The width of the trained range, or the default state's magnitude if there is none. */
static double get_state_scale(const dn_state_info *state) {
    double width = state->maximum - state->minimum;
    return isfinite(width) && width > 0 ? width : fmax(fabs(state->initial), 1);
}

static void set_prior(dn_lm_solver *lm, const dn_model *model, size_t sample_count) {
    const size_t first = model->info.parameter_count;
    for (size_t i = 0; i < model->info.state_count; i++) {
        const dn_state_info *state = &model->states[i];
        lm->prior_precision[first + i] =
            3 / sqrt((double)sample_count) / pow(get_state_scale(state), 2);
        if (model->system.stepper == DN_STEPPER_EXPONENTIAL && !model->info.parameters) {
            lm->lower_bounds[first + i] = -1;
            lm->upper_bounds[first + i] = 1;
        }
    }
    /* A warm-up residual far below the training error would be overfitting. */
    double error = model->info.scores.training;
    lm->loss_floor += isfinite(error) ? error * error * (double)sample_count : 0;
}

/* Guess 0 is the default state, and the initial states of the training traces follow; each is also
 * the prior mean. The remaining guesses are random, to escape local minima. */
static void set_initial_guess(dn_lm_solver *lm, const dn_model *model, size_t guess) {
    const size_t first = model->info.parameter_count;
    const bool is_from_training = guess > 0 && guess <= model->training_initial_state_count;
    dn_random random = dn_random_create_stream(0, guess);
    for (size_t i = 0; i < model->info.state_count; i++) {
        const dn_state_info *state = &model->states[i];
        lm->values[first + i] = lm->prior_mean[first + i] =
            is_from_training ? state->training_initial_values[guess - 1] : state->initial;
        if (guess > model->training_initial_state_count && isfinite(state->minimum))
            lm->values[first + i] =
                state->minimum + get_state_scale(state) * dn_random_draw_uniform(&random);
    }
    if (model->has_wear_state) { /* a few samples say less of it than the default does */
        const size_t last = model->info.state_count - 1;
        lm->values[first + last] = lm->prior_mean[first + last] = model->states[last].initial;
        lm->prior_precision[first + last] = DN_LM_FIXED_PRECISION;
    }
}

/* Minimises from each guess in [first, end), and stores in `initial_state` the best result, or the
 * default state if that is nearly as good. */
static dn_status minimise_from_guesses(const dn_model *model, dn_segment *segment, size_t first,
                                       size_t end, size_t max_iterations, size_t *best_guess,
                                       double *initial_state, dn_error *err) {
    DN_SCOPED_TRAINING_CONTEXT(training);
    /* The cast is safe: the model is not modified. */
    DN_TRY(dn_training_context_init(&training, (dn_model *)model, (dn_segment_list){segment, 1},
                                    true, err));
    dn_lm_solver lm;
    const dn_sensitivity_options options = {training.step_table.windows, 1,
                                            .initial_states_only = true, .thread_count = 1};
    DN_TRY(dn_lm_init(&lm, &training.loss_system, model->params, &options, &training.arena, err));
    set_prior(&lm, model, training.step_table.sample_count);
    const dn_lm_options criteria = {max_iterations, .stall_window = 1, .stall_tolerance = 1e-5};
    double min_objective = INFINITY;
    for (size_t guess = first; guess < end; guess++) {
        set_initial_guess(&lm, model, guess);
        dn_lm_minimise(&lm, &criteria);
        const double objective = lm.objective;
        if (guess == first || objective < min_objective - 1e-3) {
            *best_guess = guess;
            memcpy(initial_state, lm.values + model->info.parameter_count,
                   model->info.state_count * sizeof(double));
        }
        min_objective = fmin(min_objective, objective);
    }
    set_initial_guess(&lm, model, 0);
    if (dn_lm_evaluate_objective(&lm) && lm.objective < min_objective + MIN_EVIDENCE)
        memcpy(initial_state, lm.values + model->info.parameter_count,
               model->info.state_count * sizeof(double));
    return DN_OK;
}

/* A record often starts with a glitch, which no state should be chosen to explain. Excludes a
 * sample that causes most of the error from the default state. */
static dn_status exclude_glitch(const dn_model *model, dn_segment *segment, dn_arena *arena,
                                dn_error *err) {
    DN_SCOPED_TRAINING_CONTEXT(training);
    DN_TRY(dn_training_context_init(&training, (dn_model *)model, (dn_segment_list){segment, 1},
                                    true, err));
    dn_training_evaluate(&training);
    const size_t length = segment->trace.length;
    size_t max_index = 0;
    double max_square = 0, square_sum = 0;
    for (size_t k = 0; k < length; k++) {
        const double square = pow(dn_training_get_residual(&training, k, 0), 2);
        max_index = square > max_square ? k : max_index;
        max_square = fmax(max_square, square);
        square_sum += square;
    }
    if (length < MIN_GLITCH_TEST_LENGTH || !(2 * max_square > square_sum))
        return DN_OK;
    double **output = &segment->trace.outputs[0];
    if (!(*output = dn_arena_copy(arena, *output, length, sizeof(double))))
        return dn_fail_out_of_memory(err);
    (*output)[max_index] = NAN;
    return DN_OK;
}

/* The exponential stepper is stable at any step size, so coarse steps can rank the guesses. */
static dn_status fit_initial_state(const dn_model *model, dn_segment *segment,
                                   double *initial_state, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    dn_model coarse_model = *model;
    if (model->system.stepper == DN_STEPPER_EXPONENTIAL && !model->info.parameters &&
        model->timing.substep_count > SCREENING_SUBSTEPS)
        dn_model_set_substeps(&coarse_model, SCREENING_SUBSTEPS);
    DN_TRY(exclude_glitch(&coarse_model, segment, &arena, err));
    const size_t guess_count = 1 + model->training_initial_state_count + RANDOM_GUESS_COUNT;
    size_t best_guess = 0;
    DN_TRY(minimise_from_guesses(&coarse_model, segment, 0, guess_count, SCREENING_ITERATIONS,
                                 &best_guess, initial_state, err));
    return minimise_from_guesses(model, segment, best_guess, best_guess + 1, FINAL_ITERATIONS,
                                 &best_guess, initial_state, err);
}

typedef struct {
    const dn_model *model;
    const dn_traces *traces;
    const dn_simulate_options *options;
    dn_warmup_states *out;
} warmup_context;

/* Replaces the arrays of `trace`, a measurement of `instance`, by those that the model itself would
 * give: the inverse of the runner's time scale and gain, and its offset. */
static dn_status remove_instance_parameters(dn_trace *trace, size_t output_count,
                                            const dn_instance_parameters *instance, dn_arena *arena,
                                            dn_error *err) {
    if (instance->gain == 0)
        return dn_fail(err, DN_ERR_ARG, "a warm-up cannot estimate the state with gain=0");
    trace->time = dn_arena_copy(arena, trace->time, trace->length, sizeof(double));
    trace->inputs[0] = dn_arena_copy(arena, trace->inputs[0], trace->length, sizeof(double));
    for (size_t i = 0; i < output_count; i++)
        trace->outputs[i] = dn_arena_copy(arena, trace->outputs[i], trace->length, sizeof(double));
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    for (size_t k = 0; k < trace->length; k++) {
        trace->time[k] /= instance->time_scale;
        trace->inputs[0][k] += instance->offset;
        for (size_t i = 0; i < output_count; i++)
            trace->outputs[i][k] /= instance->gain;
    }
    return DN_OK;
}

static dn_status estimate_trace_state(void *context, size_t index, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    const warmup_context *c = context;
    const dn_model *model = c->model;
    const size_t offset = index * model->info.state_count;
    dn_segment segment = dn_segment_slice(&(dn_segment){.trace = c->traces->traces[index]}, 0,
                                          c->options->warmup_sample_count);
    if (c->options->instance_parameters)
        DN_TRY(remove_instance_parameters(&segment.trace, model->info.signals.output_count,
                                          c->options->instance_parameters, &arena, err));
    if (!model->states_are_taps)
        return fit_initial_state(model, &segment, c->out->initial_states + offset, err);
    dn_read_output_taps(model, &segment, 0, c->out->initial_states + offset);
    dn_read_output_taps(model, &segment, c->out->end_index, c->out->end_states + offset);
    return DN_OK;
}

dn_status dn_estimate_initial_states(const dn_model *model, const dn_traces *traces,
                                     const dn_simulate_options *options, dn_warmup_states *out,
                                     dn_error *err) {
    out->end_index = model->states_are_taps ? options->warmup_sample_count - 1 : 0;
    if (model->info.state_count == 0)
        return DN_OK;
    dn_model simulated = *model; /* a shallow copy, with the interpolation of this simulation */
    if (options->input_interpolation)
        simulated.info.input_interpolation = options->input_interpolation;
    warmup_context context = {&simulated, traces, options, out};
    return dn_run_parallel(estimate_trace_state, &context, traces->count, 0, err);
}
