/* tune.c: a cross-entropy search over each array's encoding, scored on validation data. */
#include "base/parallel.h"
#include "dynode/error.h"
#include "model/model.h"
#include "reservoir/engine/device_array.h"
#include "reservoir/engine/encoder.h"
#include "reservoir/engine/readout.h"
#include "reservoir/engine/validate.h"
#include "reservoir/tasks/draw.h"

#include <math.h>
#include <string.h>

/* An array's configuration is a point in the unit cube. Offsets are interpolated between at most
 * MAX_CONTROL_POINTS coordinates. */
enum {
    AXIS_STEP,
    AXIS_DUTY,
    AXIS_LOW,
    AXIS_HIGH,
    AXIS_OFFSETS,
    AXIS_COUPLING_GAIN = AXIS_OFFSETS, /* coupled nodes have these two instead of offsets */
    AXIS_INPUT_GAIN,
    MAX_CONTROL_POINTS = 16,
    AXIS_COUNT = AXIS_OFFSETS + MAX_CONTROL_POINTS
};
enum { POPULATION_SIZE = 32, ELITE_COUNT = 6, MAX_TRIALS = 1920, MIN_TRIALS = 64 };

static const double min_duty_cycle = 0.05;
static const dn_value_range coupling_gain_bounds = {0, 1.5}, log_input_gain_bounds = {-4, 0.5};
/* Of level_bounds. A smaller swing would exploit differences below an instrument's resolution. */
static const double min_swing_fraction = 0.05;

typedef struct {
    double coordinates[DN_MAX_DEVICE_ARRAYS][AXIS_COUNT];
    double loss;
} candidate;

typedef struct {
    const dn_reservoir *initial;
    const dn_tune_options *options;
    dn_task_dataset dataset;
    const dn_value_range *input_ranges;
    dn_progress_tracker *tracker;
    candidate *population;
} search_context;

static double denormalize_value(dn_value_range range, double fraction) {
    return range.minimum + fraction * (range.maximum - range.minimum);
}

static double normalize_value(dn_value_range range, double value) {
    return range.minimum < range.maximum ? (value - range.minimum) / (range.maximum - range.minimum)
                                         : 0.5;
}

static dn_value_range get_log_step_bounds(const dn_device_array *array) {
    return (dn_value_range){log(array->step_bounds.minimum), log(array->step_bounds.maximum)};
}

/* The offsets for which every level + offset lies in total_level_bounds. */
static dn_value_range compute_offset_bounds(const dn_device_array *array) {
    const double lowest = fmin(fmin(array->low_level, array->high_level), array->rest_level);
    const double highest = fmax(fmax(array->low_level, array->high_level), array->rest_level);
    return (dn_value_range){
        fmax(array->offset_bounds.minimum, array->total_level_bounds.minimum - lowest),
        fmin(array->offset_bounds.maximum, array->total_level_bounds.maximum - highest)};
}

static size_t count_control_points(const dn_device_array *array, const bool *is_fixed) {
    if (is_fixed[DN_HYPERPARAMETER_OFFSET] || array->offsets.count == 0)
        return 0;
    return array->node_count < MAX_CONTROL_POINTS ? array->node_count : MAX_CONTROL_POINTS;
}

static void encode_config(const dn_device_array *array, const bool *is_fixed, double *coordinates) {
    coordinates[AXIS_STEP] = normalize_value(get_log_step_bounds(array), log(array->step_duration));
    coordinates[AXIS_DUTY] =
        normalize_value((dn_value_range){min_duty_cycle, 1}, array->duty_cycle);
    coordinates[AXIS_LOW] = normalize_value(array->level_bounds, array->low_level);
    coordinates[AXIS_HIGH] = normalize_value(array->level_bounds, array->high_level);
    if (array->encoding == DN_ENCODE_COUPLED) {
        coordinates[AXIS_COUPLING_GAIN] =
            normalize_value(coupling_gain_bounds, array->coupling_gain);
        coordinates[AXIS_INPUT_GAIN] =
            normalize_value(log_input_gain_bounds, log(array->input_gain));
    }
    const size_t point_count = count_control_points(array, is_fixed);
    for (size_t k = 0; k < point_count; k++)
        coordinates[AXIS_OFFSETS + k] =
            normalize_value(compute_offset_bounds(array),
                            dn_interpolate_node_profile(&array->offsets, k, point_count, 0));
}

/* Returns whether the configuration is feasible. */
static bool decode_config(const double *coordinates, const bool *is_fixed, dn_device_array *array) {
    if (!is_fixed[DN_HYPERPARAMETER_STEP])
        array->step_duration =
            exp(denormalize_value(get_log_step_bounds(array), coordinates[AXIS_STEP]));
    if (!is_fixed[DN_HYPERPARAMETER_DUTY])
        array->duty_cycle =
            fmin(1, denormalize_value((dn_value_range){min_duty_cycle, 1}, coordinates[AXIS_DUTY]));
    if (!is_fixed[DN_HYPERPARAMETER_LOW])
        array->low_level = denormalize_value(array->level_bounds, coordinates[AXIS_LOW]);
    if (!is_fixed[DN_HYPERPARAMETER_HIGH])
        array->high_level = denormalize_value(array->level_bounds, coordinates[AXIS_HIGH]);
    if (array->encoding == DN_ENCODE_COUPLED)
        array->input_gain =
            exp(denormalize_value(log_input_gain_bounds, coordinates[AXIS_INPUT_GAIN]));
    if (array->encoding == DN_ENCODE_COUPLED && !is_fixed[DN_HYPERPARAMETER_COUPLING])
        array->coupling_gain =
            denormalize_value(coupling_gain_bounds, coordinates[AXIS_COUPLING_GAIN]);
    const size_t point_count = count_control_points(array, is_fixed);
    array->offsets.count = point_count ? point_count : array->offsets.count;
    for (size_t k = 0; k < point_count; k++)
        array->offsets.values[k] =
            denormalize_value(compute_offset_bounds(array), coordinates[AXIS_OFFSETS + k]);
    const double level_width = array->level_bounds.maximum - array->level_bounds.minimum,
                 tolerance = 1e-9 * level_width;
    const dn_value_range bounds = compute_offset_bounds(array);
    for (size_t k = 0; isfinite(array->total_level_bounds.minimum) && k < array->offsets.count; k++)
        if (array->offsets.values[k] < bounds.minimum - tolerance ||
            array->offsets.values[k] > bounds.maximum + tolerance)
            return false;
    return (is_fixed[DN_HYPERPARAMETER_LOW] && is_fixed[DN_HYPERPARAMETER_HIGH]) ||
           fabs(array->high_level - array->low_level) >= min_swing_fraction * level_width;
}

static bool decode_candidate(const search_context *search, const candidate *c,
                             dn_reservoir *reservoir) {
    bool is_feasible = true;
    *reservoir = *search->initial;
    for (size_t b = 0; b < reservoir->array_count; b++)
        is_feasible &=
            decode_config(c->coordinates[b], search->initial->is_fixed, &reservoir->arrays[b]);
    return is_feasible;
}

static dn_status compute_validation_loss(const search_context *search, dn_reservoir reservoir,
                                         double *loss, dn_error *err) {
    for (size_t b = 0; b < reservoir.array_count; b++)
        reservoir.arrays[b].read_noise =
            fmax(reservoir.arrays[b].read_noise, DN_DEFAULT_READ_NOISE);
    const dn_reservoir_realization realization = {&reservoir, search->input_ranges,
                                                  search->options->seed};
    DN_TRY(dn_validate_reservoir(&reservoir, &search->dataset, err));
    return dn_score_reservoir(&realization, &search->dataset, search->tracker, loss, err);
}

static dn_status evaluate_candidate(void *context, size_t index, dn_error *err) {
    const search_context *search = context;
    candidate *c = &search->population[index];
    dn_reservoir reservoir;
    if (decode_candidate(search, c, &reservoir))
        DN_TRY(compute_validation_loss(search, reservoir, &c->loss, err));
    search->tracker->completed_count++;
    return DN_OK;
}

static int compare_losses(const void *a, const void *b) {
    const double first = ((const candidate *)a)->loss, second = ((const candidate *)b)->loss;
    return (first > second) - (first < second);
}

static void draw_candidate(const search_context *search, const candidate *mean,
                           const candidate *deviation, dn_random *random, candidate *c) {
    c->loss = INFINITY;
    for (size_t b = 0; b < search->initial->array_count; b++)
        for (size_t axis = 0; axis < AXIS_COUNT; axis++)
            c->coordinates[b][axis] =
                fmin(1, fmax(0, mean->coordinates[b][axis] + deviation->coordinates[b][axis] *
                                                                 dn_random_draw_normal(random)));
}

/* Deviations are measured about the previous mean, so they stay large while the mean moves. */
static void update_distribution(const search_context *search, candidate *mean,
                                candidate *deviation) {
    const double smoothing = 0.75;
    for (size_t b = 0; b < search->initial->array_count; b++)
        for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
            double shift = 0, squares = 0, *w = &deviation->coordinates[b][axis];
            for (size_t rank = 0; rank < ELITE_COUNT; rank++) {
                const double weight =
                    (double)(ELITE_COUNT - rank) / (ELITE_COUNT * (ELITE_COUNT + 1) / 2.0);
                const double distance =
                    search->population[rank].coordinates[b][axis] - mean->coordinates[b][axis];
                shift += weight * distance;
                squares += weight * distance * distance;
            }
            mean->coordinates[b][axis] += shift;
            *w = sqrt(smoothing * *w * *w + (1 - smoothing) * squares);
        }
}

/* The cost of one step, in units of one reading of a small model without substeps. */
static double estimate_step_cost(const dn_device_array *array, const dn_task_dataset *dataset) {
    const double pulses = (double)(array->slot_count * array->read_count *
                                   dn_compute_input_routing(array, dataset).pass_count);
    if (!array->model)
        return 10 * pulses * (double)dn_device_array_count_signals(array);
    const double substeps = array->step_duration / array->model->timing.max_step;
    const double size = 1 + (double)array->model->info.parameter_count / 300;
    return (double)array->node_count * size * (pulses + substeps / 3);
}

/* The number of trials that fits a fixed compute budget. */
static size_t compute_default_trial_count(const search_context *search) {
    const double budget = 1e8;
    double step_count = 0, cost = 0;
    for (size_t i = 0; i < search->dataset.sequence_count; i++)
        step_count += (double)search->dataset.sequences[i].length;
    for (size_t b = 0; b < search->initial->array_count; b++)
        cost += step_count * estimate_step_cost(&search->initial->arrays[b], &search->dataset);
    const double generation_count = round(budget / cost / POPULATION_SIZE);
    return (size_t)fmin(MAX_TRIALS, fmax(MIN_TRIALS, generation_count * POPULATION_SIZE));
}

dn_status dn_reservoir_tune(dn_reservoir *reservoir, const dn_task *task,
                            const dn_tune_options *options, dn_tune_result *result, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const dn_reservoir initial = *reservoir;
    search_context search = {&initial, options,
                             .population = DN_NEW(&scratch, candidate, POPULATION_SIZE)};
    if (initial.array_count == 0)
        return dn_fail(err, DN_ERR_ARG, "cannot tune a reservoir with array_count=0");
    if (initial.arrays[0].coupling)
        return dn_fail(err, DN_ERR_ARG, "cannot tune a reservoir whose coupling was trained");
    DN_TRY(dn_task_draw_validation_dataset(task, options->seed, &scratch, &search.dataset, err));
    DN_TRY(dn_validate_split(&search.dataset, 0, err));
    search.input_ranges = dn_compute_input_ranges(&search.dataset, &scratch);
    if (!search.population || !search.input_ranges)
        return dn_fail_out_of_memory(err);
    const size_t trial_count =
        options->trial_count ? options->trial_count : compute_default_trial_count(&search);
    dn_progress_tracker tracker = {options->progress, .total_count = trial_count};
    search.tracker = &tracker;
    *result = (dn_tune_result){0};
    DN_TRY(compute_validation_loss(&search, initial, &result->initial_loss, err));
    result->final_loss = result->initial_loss;

    candidate mean = {0}, deviation = {0};
    for (size_t b = 0; b < initial.array_count; b++) {
        encode_config(&initial.arrays[b], initial.is_fixed, mean.coordinates[b]);
        for (size_t axis = 0; axis < AXIS_COUNT; axis++)
            deviation.coordinates[b][axis] = axis < AXIS_OFFSETS ? 0.35 : 0.15;
    }

    dn_random random = dn_create_reservoir_random_stream(options->seed, DN_RANDOM_TUNING, 0);
    while (result->trial_count < trial_count && !tracker.is_cancelled) {
        const size_t remaining = trial_count - result->trial_count,
                     size = remaining < POPULATION_SIZE ? remaining : POPULATION_SIZE;
        for (size_t i = 0; i < size; i++)
            draw_candidate(&search, &mean, &deviation, &random, &search.population[i]);
        const dn_status status = dn_run_parallel(evaluate_candidate, &search, size, 0, err);
        if (status != DN_OK && status != DN_ERR_CANCELLED)
            return status;
        qsort(search.population, size, sizeof(candidate), compare_losses);
        update_distribution(&search, &mean, &deviation);
        result->trial_count = tracker.completed_count;
        if (search.population->loss < result->final_loss) {
            result->final_loss = search.population->loss;
            decode_candidate(&search, search.population, reservoir);
        }
    }
    return DN_OK;
}
