/* estimation.c: damped Gauss-Newton iterations on the objective
 *
 *     effective sample count * log(squared error) + sum((unknown - prior mean)^2 * precision).
 *
 * The latents are constant states, so the sensitivities give a block for each segment. The blocks
 * of a group are merged into one, in which the latents occur once. */
#include "node/variation/estimation.h"

#include "base/checksum.h"
#include "base/cpu.h"
#include "base/parallel.h"
#include "dynode/error.h"
#include "model/drawn_states.h"
#include "solvers/levenberg_marquardt.h"

#include <math.h>
#include <string.h>

enum { LATENT_COUNT = DN_DEVICE_LATENT_COUNT, MAX_SUBSTEPS = 4, MAX_TRIAL_COUNT = 8 };
/* Residuals are mostly systematic, so more samples of one group add little evidence. */
static const double MAX_EFFECTIVE_SAMPLES = 100;
static const double INITIAL_STATE_PRECISION = 4, PERIODICITY_WEIGHT = 3;
/* A device's initial states are estimated if its error exceeds this, and they halve it. */
static const double MAX_FIXED_STATE_ERROR = 0.03;
static const double STALL_TOLERANCE = 1e-3; /* of the objective, per effective sample */

typedef struct {
    const dn_latent_problem *problem;
    dn_model model; /* a shallow copy with fewer substeps */
    dn_training_context training;
    dn_lm_solver lm; /* its unknowns are per segment; it has no prior, and is not run */
    dn_normal_equations merged;
    size_t shared_count, state_count, unknown_count;
    size_t *unknown_indices; /* [segment][state, latent]: the index in the merged unknowns */
    double *values, *trial, *prior_mean, *precision, *gradient, *diagonal, *update, *limits;
    double effective_count;
} estimator;

static void free_estimator(estimator *e) { dn_training_context_free(&e->training); }

/* A merged block is the latents, then the initial state of each segment. */
static void init_unknowns(estimator *e, const double *prior_means) {
    const size_t state_count = e->state_count, block_size = e->merged.state_count;
    for (size_t i = 0; i < e->unknown_count; i++) {
        e->precision[i] = 1;
        e->limits[i] = INFINITY;
    }
    for (size_t i = 0; i < e->shared_count; i++) {
        e->values[i] = e->model.params[i];
        e->prior_mean[i] = prior_means[i];
    }
    size_t *index = e->unknown_indices;
    for (size_t g = 0; g < e->problem->group_count; g++) {
        const dn_latent_group *group = &e->problem->groups[g];
        const size_t first = e->shared_count + g * block_size;
        memcpy(e->values + first, group->scores, sizeof group->scores);
        for (size_t p = 0; p < group->segments.count; p++) {
            for (size_t i = p * state_count; i < (p + 1) * state_count; i++, index++) {
                *index = first + LATENT_COUNT + i;
                e->values[*index] = e->prior_mean[*index] = group->initial_states[i];
                e->precision[*index] =
                    group->has_fixed_states ? DN_LM_FIXED_PRECISION : INITIAL_STATE_PRECISION;
                e->limits[*index] =
                    e->model.system.stepper == DN_STEPPER_EXPONENTIAL ? 1 : INFINITY;
            }
            for (size_t i = 0; i < LATENT_COUNT; i++)
                *index++ = first + i;
        }
        e->effective_count +=
            fmin((double)dn_count_samples(group->segments), MAX_EFFECTIVE_SAMPLES);
    }
}

static dn_status init_estimator(estimator *e, const double *prior_means, int thread_count,
                                dn_error *err) {
    const dn_latent_problem *problem = e->problem;
    DN_SCOPED_ARENA(temporary);
    size_t segment_count = 0, max_segment_count = 0;
    for (size_t g = 0; g < problem->group_count; g++) {
        const size_t count = problem->groups[g].segments.count;
        segment_count += count;
        max_segment_count = count > max_segment_count ? count : max_segment_count;
    }
    dn_segment_list segments = {DN_NEW(&temporary, dn_segment, segment_count)};
    for (size_t g = 0; segments.items && g < problem->group_count; g++)
        for (size_t p = 0; p < problem->groups[g].segments.count; p++)
            segments.items[segments.count++] = problem->groups[g].segments.items[p];
    if (temporary.failed)
        return dn_fail_out_of_memory(err);
    e->model = *problem->model;
    if (e->model.system.stepper == DN_STEPPER_EXPONENTIAL &&
        e->model.timing.substep_count > MAX_SUBSTEPS)
        dn_model_set_substeps(&e->model, MAX_SUBSTEPS);
    dn_training_context *t = &e->training;
    DN_TRY(dn_training_context_init(t, &e->model, segments, problem->use_held_out, err));
    dn_arena *arena = &t->arena;
    t->segments.items = dn_arena_copy(arena, segments.items, segment_count, sizeof(dn_segment));
    const dn_sensitivity_options options = {t->step_table.windows, segment_count, !prior_means,
                                            problem->is_periodic ? PERIODICITY_WEIGHT : 0,
                                            thread_count};
    DN_TRY(dn_lm_init(&e->lm, &t->loss_system, e->model.params, &options, arena, err));
    e->lm.loss_floor = 1e-10 * (double)t->step_table.sample_count;

    e->shared_count = e->lm.equations.parameter_count;
    e->state_count = e->model.info.state_count - LATENT_COUNT;
    e->merged = dn_normal_equations_create(e->shared_count,
                                           LATENT_COUNT + max_segment_count * e->state_count,
                                           problem->group_count, arena);
    e->unknown_count = e->shared_count + problem->group_count * e->merged.state_count;
    e->unknown_indices = DN_NEW(arena, size_t, segment_count * e->model.info.state_count);
    double **vectors[] = {&e->values,   &e->trial,    &e->prior_mean, &e->precision,
                          &e->gradient, &e->diagonal, &e->update,     &e->limits};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(vectors); i++)
        *vectors[i] = DN_NEW(arena, double, e->unknown_count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    init_unknowns(e, prior_means);
    return DN_OK;
}

static double evaluate_objective(estimator *e, const double *values) {
    const size_t parameter_count = e->model.info.parameter_count;
    memcpy(e->lm.values, values, e->shared_count * sizeof(double));
    for (size_t i = parameter_count; i < e->lm.value_count; i++)
        e->lm.values[i] = values[e->unknown_indices[i - parameter_count]];
    dn_lm_evaluate_objective(&e->lm);
    double objective = e->effective_count * e->lm.objective;
    for (size_t i = 0; i < e->unknown_count; i++)
        objective += e->precision[i] * pow(values[i] - e->prior_mean[i], 2);
    return objective;
}

static void merge_equations(estimator *e) {
    const dn_normal_equations *source = &e->lm.equations;
    dn_normal_equations *merged = &e->merged;
    const size_t shared = e->shared_count, width = merged->width, count = source->state_count;
    for (size_t i = 0; i <= shared; i++)
        memcpy(merged->shared_block + i * width, source->shared_block + i * source->width,
               (shared + 1) * sizeof(double));
    memset(merged->window_blocks, 0, (e->unknown_count - shared) * width * sizeof(double));
    for (size_t i = 0; i < source->window_count * count; i++) {
        const double *row = source->window_blocks + i * source->width;
        const size_t target = e->unknown_indices[i] - shared;
        for (size_t j = 0; j <= shared; j++)
            merged->window_blocks[target * width + j] += row[j];
        for (size_t j = 0; j <= i % count; j++) {
            const size_t other = e->unknown_indices[i - i % count + j] - shared;
            const size_t lower = other < target ? other : target, upper = other + target - lower;
            merged->window_blocks[upper * width + shared + 1 + lower % merged->state_count] +=
                row[shared + 1 + j];
        }
    }
}

/* Requires that the last rollout was at e->values. Returns the new objective. */
static double run_iteration(estimator *e, double objective, double *damping) {
    dn_sensitivity_assemble(e->lm.sensitivity, e->lm.values, e->lm.states, &e->lm.equations);
    merge_equations(e);
    const double curvature = dn_normal_equations_get_gradient(&e->merged, e->gradient);
    const double variance = (e->lm.squared_error + e->lm.loss_floor) / e->effective_count;
    for (size_t i = 0; i < e->unknown_count; i++)
        e->gradient[i] += variance * e->precision[i] * (e->values[i] - e->prior_mean[i]);
    for (int trial = 0; trial < MAX_TRIAL_COUNT && isfinite(curvature); trial++) {
        *damping *= trial > 0 ? 5 : 1;
        for (size_t i = 0; i < e->unknown_count; i++) {
            const bool is_bound_active =
                fabs(e->values[i]) >= e->limits[i] && e->gradient[i] * e->values[i] < 0;
            e->diagonal[i] = *damping * curvature +
                             variance * (is_bound_active ? DN_LM_FIXED_PRECISION : e->precision[i]);
        }
        if (!dn_normal_equations_solve(&e->merged, e->diagonal, e->gradient, e->update))
            continue;
        for (size_t i = 0; i < e->unknown_count; i++)
            e->trial[i] = fmin(fmax(e->values[i] + e->update[i], -e->limits[i]), e->limits[i]);
        const double trial_objective = evaluate_objective(e, e->trial);
        if (trial_objective < objective) {
            memcpy(e->values, e->trial, e->unknown_count * sizeof(double));
            *damping /= 5;
            return trial_objective;
        }
    }
    return objective;
}

static dn_fit_errors store_results(estimator *e) {
    memcpy(e->model.params, e->values, e->shared_count * sizeof(double));
    for (size_t g = 0; g < e->problem->group_count; g++) {
        dn_latent_group *group = &e->problem->groups[g];
        const double *block = e->values + e->shared_count + g * e->merged.state_count;
        memcpy(group->scores, block, sizeof group->scores);
        memcpy(group->initial_states, block + LATENT_COUNT,
               group->segments.count * e->state_count * sizeof(double));
    }
    for (size_t i = 0; i < e->training.segments.count * e->model.info.state_count; i++)
        e->training.initial_states[i] = e->values[e->unknown_indices[i]];
    return dn_training_evaluate(&e->training);
}

static dn_status poll_progress(const dn_latent_problem *problem, dn_error *err) {
    bool should_continue;
#pragma omp critical(dn_latent_progress)
    should_continue =
        dn_update_progress(&problem->options->progress, problem->progress_fraction, NAN);
    return should_continue
               ? DN_OK
               : dn_fail(err, DN_ERR_CANCELLED, "the fit of the variation was cancelled");
}

static dn_status minimise(estimator *e, dn_error *err) {
    double objective = evaluate_objective(e, e->values), damping = 0.03;
    size_t stall_count = 0;
    for (size_t i = 0; i < e->problem->max_iterations && stall_count < 3 && isfinite(objective);
         i++) {
        DN_TRY(poll_progress(e->problem, err));
        const double previous = objective;
        objective = run_iteration(e, previous, &damping);
        if (objective == previous)
            break;
        stall_count =
            previous - objective < STALL_TOLERANCE * e->effective_count ? stall_count + 1 : 0;
    }
    return DN_OK;
}

dn_status dn_estimate_jointly(const dn_latent_problem *problem, const double *prior_means,
                              dn_fit_errors *errors, dn_error *err) {
    DN_SCOPED_THREAD_COUNT(problem->options->thread_count);
    __attribute__((cleanup(free_estimator))) estimator e = {problem};
    DN_TRY(init_estimator(&e, prior_means, problem->options->thread_count, err));
    DN_TRY(minimise(&e, err));
    *errors = store_results(&e);
    return DN_OK;
}

/* From the median second difference of the relative residuals of the larger outputs, which neither
 * switching events nor smooth errors of the model affect. */
static double estimate_noise_variance(dn_training_context *t) {
    const dn_trace *trace = &t->segments.items->trace;
    const dn_scaling scaling = t->model->output_scalings[0];
    double *differences = DN_NEW(&t->arena, double, trace->length), history[2] = {NAN, NAN};
    dn_moments range = {0};
    dn_moments_add_all(&range, trace->outputs[0], trace->length);
    const double min_magnitude = 0.2 * fmax(range.maximum, -range.minimum);
    size_t count = 0;
    for (size_t k = 0; differences && k < trace->length; k++) {
        if (isnan(trace->outputs[0][k]))
            continue;
        const double output =
            scaling.offset +
            scaling.scale * t->outputs[t->step_table.sample_rows[k] * t->loss_system.output.width];
        const double residual = fabs(output) > min_magnitude ? trace->outputs[0][k] / output : NAN;
        differences[count++] = fabs(residual - 2 * history[0] + history[1]);
        history[1] = history[0];
        history[0] = residual;
    }
    const double normal_median = 0.6745; /* of the magnitude of a standard normal value */
    return count ? pow(dn_compute_quantile(differences, count, 0.5) / normal_median, 2) / 6 : NAN;
}

static bool is_local_group(const dn_latent_problem *problem, size_t index) {
    const dn_process_group *processes = &problem->options->process_group;
    return processes->rank_count <= 1 ||
           index % (size_t)processes->rank_count == (size_t)processes->rank;
}

static dn_status run_estimator(const dn_latent_problem *settings, dn_latent_group *group,
                               dn_error *err) {
    dn_latent_problem problem = *settings;
    problem.groups = group;
    problem.group_count = 1;
    DN_SCOPED_THREAD_COUNT(1);
    __attribute__((cleanup(free_estimator))) estimator e = {&problem};
    DN_TRY(init_estimator(&e, NULL, 1, err));
    DN_TRY(minimise(&e, err));
    problem.groups->errors = store_results(&e);
    problem.groups->noise_variance = estimate_noise_variance(&e.training);
    return DN_OK;
}

static dn_status estimate_group(void *context, size_t index, dn_error *err) {
    const dn_latent_problem *problem = context;
    return is_local_group(problem, index) ? run_estimator(problem, problem->groups + index, err)
                                          : DN_OK;
}

static dn_status estimate_device(void *context, size_t index, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    dn_latent_problem problem = *(const dn_latent_problem *)context;
    if (!is_local_group(&problem, index))
        return DN_OK;
    dn_latent_group *device = problem.groups + index;
    dn_latent_group fixed = dn_create_latent_group(problem.model, device->segments, &arena);
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    fixed.has_fixed_states = true;
    memcpy(fixed.scores, device->scores, sizeof fixed.scores);
    DN_TRY(run_estimator(&problem, &fixed, err));
    if (!(fixed.errors.overall <= MAX_FIXED_STATE_ERROR)) {
        device->has_fixed_states = false;
        DN_TRY(run_estimator(&problem, device, err));
        if (!(fixed.errors.overall <= 2 * device->errors.overall))
            return DN_OK;
    }
    fixed.initial_states = memcpy(
        device->initial_states, fixed.initial_states,
        device->segments.count * (size_t)dn_count_device_states(problem.model) * sizeof(double));
    *device = fixed;
    return DN_OK;
}

/* The results of a group as one rank sends them; its initial states follow. */
typedef struct {
    uint64_t checksum; /* of the parameters that they were estimated with */
    double scores[LATENT_COUNT], noise_variance;
    dn_fit_errors errors;
    bool has_fixed_states;
    double initial_states[];
} group_message;

static dn_status merge_groups(const dn_latent_problem *problem, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    const dn_process_group *processes = &problem->options->process_group;
    const dn_model *model = problem->model;
    const size_t state_size = (model->info.state_count - LATENT_COUNT) * sizeof(double);
    const uint64_t checksum = dn_update_checksum(DN_CHECKSUM_INITIAL, model->params,
                                                 model->info.parameter_count * sizeof(double));
    group_message **messages = DN_NEW(&arena, group_message *, problem->group_count);
    size_t size = 0;
    for (size_t g = 0; g < problem->group_count; g++)
        size += sizeof(group_message) + problem->groups[g].segments.count * state_size;
    char *const bytes = (char *)DN_NEW(&arena, double, size / sizeof(double));
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    for (size_t g = 0, offset = 0; g < problem->group_count; g++) {
        const dn_latent_group *group = &problem->groups[g];
        messages[g] = (group_message *)(bytes + offset);
        offset += sizeof(group_message) + group->segments.count * state_size;
        if (!is_local_group(problem, g))
            continue;
        *messages[g] =
            (group_message){checksum, .noise_variance = group->noise_variance,
                            .errors = group->errors, .has_fixed_states = group->has_fixed_states};
        memcpy(messages[g]->scores, group->scores, sizeof group->scores);
        memcpy(messages[g]->initial_states, group->initial_states,
               group->segments.count * state_size);
    }
    DN_TRY(processes->merge(processes->context, bytes, size, err));
    for (size_t g = 0; g < problem->group_count; g++) {
        dn_latent_group *group = &problem->groups[g];
        if (messages[g]->checksum != checksum)
            return dn_fail(err, DN_ERR_DATA,
                           "ranks %d and %zu trained different weights; all ranks need the same "
                           "data, options.thread_count and kind of processor",
                           processes->rank, g % (size_t)processes->rank_count);
        group->noise_variance = messages[g]->noise_variance;
        group->errors = messages[g]->errors;
        group->has_fixed_states = messages[g]->has_fixed_states;
        memcpy(group->scores, messages[g]->scores, sizeof group->scores);
        memcpy(group->initial_states, messages[g]->initial_states,
               group->segments.count * state_size);
    }
    return DN_OK;
}

static dn_status estimate_in_parallel(dn_status (*job)(void *, size_t, dn_error *),
                                      const dn_latent_problem *problem, dn_error *err) {
    const dn_process_group *processes = &problem->options->process_group;
    dn_latent_problem context = *problem;
    DN_TRY(
        dn_run_parallel(job, &context, problem->group_count, problem->options->thread_count, err));
    return processes->rank_count > 1 ? merge_groups(problem, err) : DN_OK;
}

dn_status dn_estimate_separately(const dn_latent_problem *problem, dn_error *err) {
    return estimate_in_parallel(estimate_group, problem, err);
}

dn_status dn_estimate_devices(const dn_latent_problem *problem, dn_error *err) {
    return estimate_in_parallel(estimate_device, problem, err);
}

dn_latent_group dn_create_latent_group(const dn_model *model, dn_segment_list segments,
                                       dn_arena *arena) {
    const size_t state_count = (size_t)dn_count_device_states(model);
    dn_latent_group group = {segments, DN_NEW(arena, double, segments.count *state_count)};
    for (size_t i = 0; group.initial_states && i < segments.count * state_count; i++)
        group.initial_states[i] = model->states[i % state_count].initial;
    return group;
}

dn_drive_definition dn_select_drive(const dn_training_data *data) {
    const dn_moments *u = data->input_moments;
    const bool is_differential = data->has_differential_drive;
    const double positive = u[0].maximum - (is_differential ? u[1].minimum : 0),
                 negative = (is_differential ? u[1].maximum : 0) - u[0].minimum;
    const bool is_bipolar = fmin(positive, negative) > 0.2 * fmax(positive, negative);
    return (dn_drive_definition){is_bipolar || positive > negative ? 1 : -1, is_differential,
                                 is_bipolar};
}

double dn_get_drive(const dn_drive_definition *drive, const dn_trace *trace, size_t sample_index) {
    return drive->polarity * (trace->inputs[0][sample_index] -
                              (drive->is_differential ? trace->inputs[1][sample_index] : 0));
}

double dn_find_peak_drive(const dn_drive_definition *drive, dn_segment_list segments, double sign) {
    double peak = 0;
    for (size_t p = 0; p < segments.count; p++)
        for (size_t k = 0; k < segments.items[p].trace.length; k++)
            peak = fmax(peak, sign * dn_get_drive(drive, &segments.items[p].trace, k));
    return peak;
}
