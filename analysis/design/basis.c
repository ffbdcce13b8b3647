/* basis.c: choosing the alternatives to a model, and simulating them in vector lanes. */
#include "analysis/design/basis.h"

#include "analysis/ensemble.h"
#include "analysis/probe.h"
#include "base/parallel.h"
#include "base/random.h"
#include "datasets/stimulus_timing.h"
#include "dynode/physical_summary.h"

#include <math.h>

enum { MAX_MEMBER_COUNT = 8, MAX_DELAY_STEP_COUNT = 20000 };
/* In output scales. A larger difference, or a divergence, is no more informative. */
static const double MAX_DIFFERENCE = 3;
static const double MIN_DISCREPANCY = 0.1, REST_BAND_FRACTION = 0.05;

bool dn_is_too_slow_to_design(const dn_model *model, double duration) {
    return model->timing.tap_count > 1 && duration > MAX_DELAY_STEP_COUNT * model->timing.max_step;
}

static dn_status add_drawn_models(dn_design_basis *basis, dn_error *err) {
    const size_t count = dn_get_draw_count(basis->best);
    dn_model **drawn = &basis->drawn_models;
    for (size_t i = 0; i < count; i++, drawn = &(*drawn)->next_member) {
        DN_TRY(dn_create_drawn_model(basis->best, i, drawn, err));
        basis->models[basis->model_count++] =
            (dn_basis_model){*drawn, 1 / (DN_DRAW_FRACTION * sqrt((double)count))};
    }
    return DN_OK;
}

static void add_members(dn_design_basis *basis) {
    const size_t first = basis->model_count;
    for (const dn_model *member = basis->best;
         basis->model_count < first + MAX_MEMBER_COUNT &&
         (member = dn_find_comparable_member(basis->best, member));)
        if (!dn_is_too_slow_to_design(member, basis->options->duration))
            basis->models[basis->model_count++].model = member;
    for (size_t i = first; i < basis->model_count; i++)
        basis->models[i].weight = 1 / sqrt((double)(basis->model_count - first));
}

/* A decay that the training data could hide is slower than their slowest sweep. */
static dn_status add_retention_variants(dn_design_basis *basis, dn_error *err) {
    const dn_model *model = basis->best;
    dn_physical_summary summary;
    DN_TRY(dn_compute_physical_summary(model, &summary, err));
    if (summary.retention_evidence != DN_EVIDENCE_ASSUMED ||
        summary.retention < DN_RETENTION_VOLATILE || model->timing.tap_count > 1)
        return DN_OK;
    const bool is_volatile = summary.retention == DN_RETENTION_VOLATILE;
    const double decay_time =
        fmax(dn_get_probe_periods(model).longest, basis->options->duration / 4);
    basis->models[basis->model_count++] =
        (dn_basis_model){model, M_SQRT1_2, is_volatile ? 0 : 1 / decay_time, is_volatile};
    return DN_OK;
}

/* Each feature depends on the input and on two other entries of the history. */
static void draw_discrepancy(dn_design_basis *basis) {
    dn_random random = dn_random_create_stream(basis->options->seed, 0);
    for (size_t j = 0; j < DN_DISCREPANCY_COUNT; j++) {
        for (size_t term = 0; term < 3; term++) {
            const size_t entry = term ? 1 + dn_random_draw_index(&random, DN_HISTORY_SIZE - 1) : 0;
            basis->frequencies[j][entry] = 2 * dn_random_draw_normal(&random);
        }
        basis->phases[j] = 2 * M_PI * dn_random_draw_uniform(&random);
    }
}

dn_status dn_design_basis_init(dn_design_basis *basis, const dn_model *model,
                               const dn_design_options *options, dn_error *err) {
    const dn_output_info *output = &model->info.outputs[0];
    *basis = (dn_design_basis){model, options, (output->maximum - output->minimum) / 4};
    if (dn_is_too_slow_to_design(model, options->duration))
        return dn_fail(
            err, DN_ERR_ARG,
            "options.duration=%g s is too long for this model with delays; the maximum is %g s",
            options->duration, MAX_DELAY_STEP_COUNT * model->timing.max_step);
    DN_TRY(add_drawn_models(basis, err));
    basis->question_ends[DN_QUESTION_PARAMETERS] = basis->model_count;
    add_members(basis);
    basis->question_ends[DN_QUESTION_STRUCTURE] = basis->model_count;
    DN_TRY(add_retention_variants(basis, err));
    basis->question_ends[DN_QUESTION_RETENTION] = basis->model_count;
    draw_discrepancy(basis);
    basis->size = basis->question_ends[DN_QUESTION_DISCREPANCY] =
        basis->model_count + DN_DISCREPANCY_COUNT;
    return DN_OK;
}

void dn_design_basis_free(dn_design_basis *basis) { dn_model_destroy(basis->drawn_models); }

typedef struct {
    const dn_design_basis *basis;
    const dn_basis_stimulus *stimulus;
    double *responses;
} response_job;

static double *get_row(const response_job *job, size_t lane, size_t row) {
    return job->responses +
           (lane * (job->basis->size + 1) + row) * dn_count_observations(job->stimulus);
}

/* Input 0's distance from rest, over half of its range. */
static double get_relative_level(const dn_design_options *options, double level) {
    return 2 *
           (level - dn_get_rest_level(&(dn_input_info){options->min_input, options->max_input})) /
           (options->max_input - options->min_input);
}

/* Changes the step that led from `previous` to the runner's state, and updates `previous`. */
static void alter_retention(const response_job *job, const dn_basis_model *variant, size_t k,
                            dn_runner *runner, double *previous, double *state) {
    const dn_basis_stimulus *s = job->stimulus;
    const double decay = k ? -expm1(-variant->decay_rate * (s->time[k] - s->time[k - 1])) : 0;
    dn_runner_get_state(runner, state);
    for (size_t lane = 0; lane < s->lane_count; lane++) {
        const double level =
            get_relative_level(job->basis->options, s->levels[k * s->lane_count + lane]);
        const bool is_frozen =
            k > 0 && variant->is_frozen_at_rest && fabs(level) < 2 * REST_BAND_FRACTION;
        for (size_t i = 0, index = lane; i < variant->model->info.state_count;
             i++, index += s->lane_count)
            if (!is_frozen)
                previous[index] =
                    state[index] + decay * (variant->model->states[i].initial - state[index]);
    }
    dn_runner_set_state(runner, previous);
}

/* Task model_count is the best model. */
static dn_status simulate_model(void *context, size_t index, dn_error *err) {
    const response_job *job = context;
    const dn_design_basis *basis = job->basis;
    const dn_basis_stimulus *s = job->stimulus;
    const dn_basis_model variant =
        index < basis->model_count ? basis->models[index] : (dn_basis_model){basis->best};
    const dn_model_info *info = &variant.model->info;
    const size_t lane_count = s->lane_count, row = index < basis->model_count ? index : basis->size;
    DN_SCOPED_ARENA(arena);
    double *inputs = DN_NEW(&arena, double, lane_count * info->signals.input_count),
           *outputs = DN_NEW(&arena, double, lane_count * info->signals.output_count),
           *states = DN_NEW(&arena, double, 2 * lane_count * info->state_count);
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    double idle_levels[DN_MAX_SIGNALS] = {0};
    for (size_t i = 1; i < info->signals.input_count; i++)
        idle_levels[i] = dn_get_idle_level(basis->best, i);
    dn_runner *runner;
    DN_TRY(dn_runner_create(
        variant.model,
        &(dn_runner_options){lane_count, .input_interpolation = DN_INTERPOLATION_LINEAR}, &runner,
        err));
    for (size_t k = 0; k < s->length; k++) {
        for (size_t i = 0; i < info->signals.input_count; i++)
            for (size_t lane = 0; lane < lane_count; lane++)
                inputs[i * lane_count + lane] = i == 0            ? s->levels[k * lane_count + lane]
                                                : s->other_inputs ? s->other_inputs[i][k]
                                                                  : idle_levels[i];
        if (k == 0)
            dn_runner_start(runner, NULL, inputs, outputs);
        else
            dn_runner_step(runner, inputs, s->time[k] - s->time[k - 1], outputs);
        if (variant.decay_rate > 0 || variant.is_frozen_at_rest)
            alter_retention(job, &variant, k, runner, states,
                            states + lane_count * info->state_count);
        for (size_t lane = 0; k % s->stride == 0 && lane < lane_count; lane++)
            get_row(job, lane, row)[k / s->stride] = outputs[lane] / basis->output_scale;
    }
    dn_runner_destroy(runner);
    return DN_OK;
}

static void subtract_prediction(const response_job *job, size_t lane) {
    const dn_design_basis *basis = job->basis;
    const double *best = get_row(job, lane, basis->size);
    for (size_t i = 0; i < basis->model_count; i++) {
        const double weight = basis->models[i].weight,
                     limit =
                         MAX_DIFFERENCE *
                         (i < basis->question_ends[DN_QUESTION_PARAMETERS] ? DN_DRAW_FRACTION : 1);
        double *row = get_row(job, lane, i);
        for (size_t k = 0; k < dn_count_observations(job->stimulus); k++)
            row[k] = weight * fmin(fmax(row[k] - best[k], -limit), limit);
    }
}

static dn_status complete_lane(void *context, size_t lane, dn_error *err) {
    (void)err;
    enum { AVERAGE_COUNT = DN_HISTORY_SIZE - 2 };
    /* The time constants of the moving averages, in durations. The last averages the magnitude. */
    static const double time_constants[AVERAGE_COUNT] = {0.01, 0.05, 0.25, 0.08};
    const response_job *job = context;
    const dn_design_basis *basis = job->basis;
    const dn_basis_stimulus *s = job->stimulus;
    const double amplitude = fmax(2 * basis->best->info.scores.held_out, MIN_DISCREPANCY) *
                             sqrt(2.0 / DN_DISCREPANCY_COUNT);
    const bool is_pinched = dn_has_current_output(basis->best) && basis->best->charge.width == 0;
    const size_t observation_count = dn_count_observations(s);
    double history[DN_HISTORY_SIZE] = {0}, *rows = get_row(job, lane, basis->model_count);
    subtract_prediction(job, lane);
    for (size_t k = 0; k < s->length; k++) {
        const double level = history[0] =
            get_relative_level(basis->options, s->levels[k * s->lane_count + lane]);
        const double step = k ? (s->time[k] - s->time[k - 1]) / basis->options->duration : 0;
        for (size_t i = 0; i < AVERAGE_COUNT; i++)
            history[i + 1] += ((i + 1 < AVERAGE_COUNT ? level : 2 * fabs(level)) - history[i + 1]) *
                              step / (step + time_constants[i]);
        if (k % s->stride != 0)
            continue;
        history[DN_HISTORY_SIZE - 1] =
            fmin(fmax(get_row(job, lane, basis->size)[k / s->stride] / 2, -1e3), 1e3);
        for (size_t j = 0; j < DN_DISCREPANCY_COUNT; j++) {
            double angle = basis->phases[j];
            for (size_t i = 0; i < DN_HISTORY_SIZE; i++)
                angle += basis->frequencies[j][i] * history[i];
            rows[j * observation_count + k / s->stride] =
                amplitude * (is_pinched ? 2 * level : 1) * cosf((float)angle);
        }
    }
    return DN_OK;
}

dn_status dn_compute_basis_responses(const dn_design_basis *basis,
                                     const dn_basis_stimulus *stimulus, double *responses,
                                     dn_error *err) {
    response_job job = {basis, stimulus, responses};
    const int thread_count = basis->options->thread_count;
    DN_TRY(dn_run_parallel(simulate_model, &job, basis->model_count + 1, thread_count, err));
    return dn_run_parallel(complete_lane, &job, stimulus->lane_count, thread_count, err);
}
