/* population.c: a nonlinear mixed-effects fit. Shared parameters are trained with the latents of a
 * sample of the devices, in rounds that each replace the latents' prior by the distribution of the
 * estimates. Every device is then estimated on its own. */
#include "node/variation/population.h"

#include "dynode/error.h"
#include "model/latent_model.h"
#include "node/variation/architecture.h"
#include "node/variation/cycle_fit.h"
#include "training/baseline.h"
#include "training/finalize.h"

#include <math.h>
#include <string.h>

enum {
    LATENT_COUNT = DN_DEVICE_LATENT_COUNT,
    MIN_DEVICE_COUNT = 4,
    MAX_SAMPLE_DEVICES = 48,
    MAX_SAMPLE_SEGMENTS = 16, /* of one device */
    MAX_SAMPLE_SIZE = 40000,  /* samples, unless that is fewer than 2 * MIN_DEVICE_COUNT devices */
    MAX_LOADING_COUNT = 330,
    MIN_DEVICES_FOR_LOADINGS = 8
};
/* One sweep hardly tells a rate from a switching voltage, so the rates start narrow. */
static const double INITIAL_DEVIATIONS[LATENT_COUNT] = {0.1, 0.3, 0.1, 0.3, 0.06, 0.06};
/* With one amplitude, only the rate can be measured. */
static const double PULSED_RATE_DEVIATION = 0.3, FIXED_DEVIATION = 1e-6;
/* Loadings that are not needed would learn how the stimuli of the devices differ. */
static const double MIN_ERROR_FOR_LOADINGS = 0.03;
static const double MIN_DEVIATION = 0.003;
/* An outlier's squared scores exceed the 99.99 % point of their chi-squared distribution, or its
 * error is far above the median. */
static const double MAX_SQUARED_SCORE = 27.9, MAX_ERROR_RATIO = 5, MIN_OUTLIER_NRMSE = 0.02;

typedef struct {
    const dn_training_data *data;
    const dn_fit_options *options;
    dn_model *model; /* the device whose latents are 0 */
    dn_device_distribution distribution;
    double mean[LATENT_COUNT];
    bool is_fixed[LATENT_COUNT]; /* at 0, because the stimuli cannot determine it */
    double *prior_means;         /* of the parameters and the packed loadings */
    dn_latent_group *devices, *sample;
    size_t device_count, sample_count;
    double error; /* held-out, of the last round */
    dn_arena arena;
} population_fit;

static void free_population_fit(population_fit *f) {
    dn_model_destroy(f->model);
    dn_arena_free(&f->arena);
}

static dn_status group_segments(population_fit *f, dn_error *err) {
    const dn_segment_list segments = f->data->segments;
    const size_t *indices = f->options->device_indices;
    if (!(f->devices = DN_NEW(&f->arena, dn_latent_group, segments.count)))
        return dn_fail_out_of_memory(err);
    for (size_t p = 0; p < segments.count; p++) {
        if (indices[p] == f->device_count)
            f->devices[f->device_count++].segments.items = segments.items + p;
        else if (p == 0 || indices[p] != indices[p - 1])
            return dn_fail(
                err, DN_ERR_ARG,
                "options.device_indices[%zu]=%zu; they must start at 0 and rise by 0 or 1", p,
                indices[p]);
        f->devices[indices[p]].segments.count++;
    }
    if (f->device_count < MIN_DEVICE_COUNT)
        return dn_fail(err, DN_ERR_DATA,
                       "%s: a population requires at least %d devices, each a file or an HDF5 "
                       "group; found %zu",
                       f->data->info.provenance.source_names, MIN_DEVICE_COUNT, f->device_count);
    return DN_OK;
}

/* Whether the drive of this sign has many samples between rest and its peak. */
static bool has_several_amplitudes(const population_fit *f, double sign) {
    const dn_segment_list segments = f->data->segments;
    const dn_drive_definition *definition = &f->model->variation.drive;
    const double peak = dn_find_peak_drive(definition, segments, sign);
    size_t driven_count = 0, peak_count = 0;
    for (size_t p = 0; p < segments.count; p++)
        for (size_t k = 0; k < segments.items[p].trace.length; k++) {
            const double drive = sign * dn_get_drive(definition, &segments.items[p].trace, k);
            driven_count += drive > 0.5 * peak;
            peak_count += drive > 0.97 * peak;
        }
    return (double)peak_count <= 0.9 * (double)driven_count;
}

static dn_status init_estimates(population_fit *f, dn_error *err) {
    dn_model *model = f->model;
    model->variation.drive = dn_select_drive(f->data);
    for (int i = 0; i < LATENT_COUNT; i++)
        f->distribution.factor[i][i] = INITIAL_DEVIATIONS[i];
    for (int half = 0; half < 2; half++) {
        const int drive = half ? DN_LATENT_REVERSE_DRIVE : DN_LATENT_FORWARD_DRIVE,
                  rate = DN_LATENT_FORWARD_RATE + half;
        if (has_several_amplitudes(f, half ? -1 : 1))
            continue;
        f->is_fixed[drive] = true;
        f->distribution.factor[drive][drive] = FIXED_DEVIATION;
        f->distribution.factor[rate][rate] = PULSED_RATE_DEVIATION;
    }
    dn_level_definition *level = &f->distribution.level;
    for (size_t i = 0; i < model->info.state_count; i++) {
        const dn_state_info *state = &model->states[i];
        level->weights[i] =
            1 / ((double)model->info.state_count * fmax(state->maximum - state->minimum, 0.01));
        level->offset -= level->weights[i] * state->minimum;
    }
    const double budgeted_count =
        (double)f->device_count * MAX_SAMPLE_SIZE / (double)f->data->sample_count;
    f->sample_count =
        (size_t)fmin(fmin(fmax(budgeted_count, 2 * MIN_DEVICE_COUNT), MAX_SAMPLE_DEVICES),
                     (double)f->device_count);
    f->sample = DN_NEW(&f->arena, dn_latent_group, f->sample_count);
    f->prior_means =
        DN_NEW(&f->arena, double, model->info.parameter_count + dn_count_loadings(model));
    if (f->arena.failed)
        return dn_fail_out_of_memory(err);
    memcpy(f->prior_means, model->params, model->info.parameter_count * sizeof(double));
    for (size_t i = 0; i < f->sample_count; i++) {
        dn_segment_list segments = f->devices[i * f->device_count / f->sample_count].segments;
        segments.count =
            segments.count < MAX_SAMPLE_SEGMENTS ? segments.count : MAX_SAMPLE_SEGMENTS;
        f->sample[i] = dn_create_latent_group(model, segments, &f->arena);
    }
    return f->arena.failed ? dn_fail_out_of_memory(err) : DN_OK;
}

static double compute_squared_score(const dn_latent_group *group) {
    double sum = 0;
    for (int i = 0; i < LATENT_COUNT; i++)
        sum += pow(group->scores[i], 2);
    return sum;
}

static void get_latents(const population_fit *f, const dn_latent_group *group, double *latents) {
    dn_compute_latents(&f->distribution, group->scores, latents);
    for (int i = 0; i < LATENT_COUNT; i++)
        latents[i] += f->mean[i];
}

/* Sets the mean and the Cholesky factor from the groups that are not excluded, and re-expresses the
 * scores of all. `min_deviation` keeps a direction open that no estimate has used yet. */
static void update_distribution(population_fit *f, dn_latent_group *groups, size_t count,
                                const bool *is_excluded, double min_deviation) {
    double mean[LATENT_COUNT] = {0}, covariance[LATENT_COUNT][LATENT_COUNT] = {0}, included = 0;
    for (size_t g = 0; g < count; g++) {
        double latents[LATENT_COUNT], deviations[LATENT_COUNT];
        get_latents(f, &groups[g], latents);
        memcpy(groups[g].scores, latents, sizeof latents);
        if (is_excluded && is_excluded[g])
            continue;
        included++;
        for (int i = 0; i < LATENT_COUNT; i++) {
            deviations[i] = latents[i] - mean[i];
            mean[i] += deviations[i] / included;
            for (int j = 0; j <= i; j++)
                covariance[i][j] += deviations[i] * deviations[j] * (included - 1) / included;
        }
    }
    memcpy(f->mean, mean, sizeof mean);
    double(*factor)[LATENT_COUNT] = f->distribution.factor;
    for (int i = 0; i < LATENT_COUNT; i++)
        for (int j = 0; j <= i; j++) {
            double sum = covariance[i][j] / fmax(included - 1, 1) +
                         (i == j) * pow(f->is_fixed[i] ? FIXED_DEVIATION : min_deviation, 2);
            for (int k = 0; k < j; k++)
                sum -= factor[i][k] * factor[j][k];
            factor[i][j] = i == j ? sqrt(sum) : sum / factor[j][j];
        }
    for (size_t g = 0; g < count; g++)
        for (int i = 0; i < LATENT_COUNT; i++) {
            double *scores = groups[g].scores;
            scores[i] -= mean[i];
            for (int j = 0; j < i; j++)
                scores[i] -= factor[i][j] * scores[j];
            scores[i] /= factor[i][i];
        }
}

/* Comparable between models with different output scalings. */
static double combine_errors(const population_fit *f, double error, double asinh_error) {
    return hypot(error * f->model->output_scalings[0].scale /
                     dn_get_standard_deviation(&f->data->output_moments[0]),
                 asinh_error);
}

static dn_status run_round(population_fit *f, size_t max_iterations, double min_deviation,
                           double progress_fraction, dn_error *err) {
    DN_SCOPED_MODEL instance = NULL;
    DN_TRY(dn_create_instance_model(f->model, &f->distribution, f->mean, &instance, err));
    const dn_latent_problem problem = {instance,
                                       f->sample,
                                       f->sample_count,
                                       max_iterations,
                                       .is_periodic = f->data->is_periodic,
                                       .options = f->options,
                                       .progress_fraction = progress_fraction};
    dn_fit_errors errors;
    DN_TRY(dn_estimate_jointly(&problem, f->prior_means, &errors, err));
    f->error = hypot(
        combine_errors(f, errors.training, errors.training_asinh),
        isfinite(errors.held_out) ? combine_errors(f, errors.held_out, errors.held_out_asinh) : 0);
    const size_t parameter_count = f->model->info.parameter_count;
    memcpy(f->model->params, instance->params, parameter_count * sizeof(double));
    if (f->distribution.loadings)
        dn_unpack_loadings(f->model, instance->params + parameter_count, f->distribution.loadings);
    update_distribution(f, f->sample, f->sample_count, NULL, min_deviation);
    return DN_OK;
}

/* Makes the median of the sample's first initial states the default, and fixes every device at it
 * that allows this. */
static dn_status share_initial_state(population_fit *f, dn_error *err) {
    double values[MAX_SAMPLE_DEVICES];
    for (size_t i = 0; i < f->model->info.state_count; i++) {
        for (size_t d = 0; d < f->sample_count; d++)
            values[d] = f->sample[d].initial_states[i];
        f->model->states[i].initial = dn_compute_quantile(values, f->sample_count, 0.5);
    }
    DN_SCOPED_MODEL instance = NULL;
    DN_TRY(dn_create_instance_model(f->model, &f->distribution, f->mean, &instance, err));
    DN_TRY(dn_estimate_devices(&(dn_latent_problem){instance, f->sample, f->sample_count, 30, false,
                                                    f->data->is_periodic, f->options,
                                                    DN_SEARCH_PROGRESS_FRACTION},
                               err));
    update_distribution(f, f->sample, f->sample_count, NULL, 0.03);
    return DN_OK;
}

/* Leaves in `best` the starting model with the lower error after a round without loadings. */
static dn_status select_starting_model(population_fit *best, const dn_traces *traces,
                                       dn_fit_report *report, dn_error *err) {
    for (int i = 0; i < DN_STARTING_MODEL_COUNT; i++) {
        __attribute__((cleanup(free_population_fit)))
        population_fit f = {best->data, best->options};
        DN_TRY(group_segments(&f, err));
        DN_TRY(dn_fit_starting_model(i, f.data, traces, f.devices, f.device_count, f.options,
                                     &f.model, report, err));
        DN_TRY(init_estimates(&f, err));
        DN_TRY(run_round(&f, 30, 0.03,
                         DN_SEARCH_PROGRESS_FRACTION * (i + 1) / DN_STARTING_MODEL_COUNT, err));
        if (!best->model || f.error < best->error) {
            const population_fit replaced = *best;
            *best = f;
            f = replaced;
        }
    }
    return DN_OK;
}

static double get_device_nrmse(const dn_model *model, const dn_training_data *data, double error) {
    return error * model->output_scalings[0].scale /
           dn_get_standard_deviation(&data->output_moments[0]);
}

static bool report_outlier(const dn_latent_group *device, double nrmse, double median_nrmse,
                           size_t device_count, const dn_logger *logger) {
    /* A covariance from few devices inflates the squared score of another by this factor. */
    const double inflation =
        (double)device_count / fmax((double)device_count - LATENT_COUNT - 2, 1);
    const double squared_score = compute_squared_score(device);
    const bool is_outlier = squared_score > inflation * MAX_SQUARED_SCORE ||
                            !(nrmse <= fmax(MAX_ERROR_RATIO * median_nrmse, MIN_OUTLIER_NRMSE));
    if (is_outlier)
        dn_log_warning(logger,
                       "%s is an outlier of the population: its latent values are %.1f standard "
                       "deviations from the mean, and its NRMSE is %.3g against a median of %.3g",
                       device->segments.items->trace.source, sqrt(squared_score), nrmse,
                       median_nrmse);
    return is_outlier;
}

/* The distribution is that of the devices that are not outliers. An outlier widens the covariance
 * and so masks itself; the scores are therefore first taken without the most distant tenth. */
static dn_status estimate_all_devices(population_fit *f, dn_error *err) {
    const size_t count = f->device_count;
    double *values = DN_NEW(&f->arena, double, count);
    bool *is_excluded = DN_NEW(&f->arena, bool, count);
    for (size_t d = 0; d < count; d++)
        f->devices[d] = dn_create_latent_group(f->model, f->devices[d].segments, &f->arena);
    if (f->arena.failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < f->sample_count; i++) {
        dn_latent_group *device = &f->devices[i * count / f->sample_count];
        memcpy(device->scores, f->sample[i].scores, sizeof device->scores);
        memcpy(device->initial_states, f->sample[i].initial_states,
               f->sample[i].segments.count * f->model->info.state_count * sizeof(double));
    }
    DN_SCOPED_MODEL instance = NULL;
    DN_TRY(dn_create_instance_model(f->model, &f->distribution, f->mean, &instance, err));
    DN_TRY(dn_estimate_devices(&(dn_latent_problem){instance, f->devices, count, 30, true,
                                                    f->data->is_periodic, f->options, 0.9},
                               err));
    for (size_t d = 0; d < count; d++)
        values[d] = get_device_nrmse(f->model, f->data, f->devices[d].errors.overall);
    const double median_nrmse = dn_compute_quantile(values, count, 0.5);
    f->model->variation.info.device_nrmse = median_nrmse;

    for (size_t d = 0; d < count; d++)
        values[d] = compute_squared_score(&f->devices[d]);
    const double limit = dn_compute_quantile(values, count, 0.9);
    for (size_t d = 0; d < count; d++)
        is_excluded[d] = count >= 3 * LATENT_COUNT && compute_squared_score(&f->devices[d]) > limit;
    update_distribution(f, f->devices, count, is_excluded, 10 * MIN_DEVIATION);
    for (size_t d = 0; d < count; d++)
        is_excluded[d] = report_outlier(
            &f->devices[d], get_device_nrmse(f->model, f->data, f->devices[d].errors.overall),
            median_nrmse, count, &f->options->logger);
    update_distribution(f, f->devices, count, is_excluded, MIN_DEVIATION);
    return DN_OK;
}

/* The scores are those of the typical device on all devices. */
static dn_status finalize_typical_device(population_fit *f, dn_model *model,
                                         const dn_fit_report *report, dn_error *err) {
    DN_SCOPED_TRAINING_CONTEXT(training);
    DN_TRY(dn_training_context_init(&training, model, f->data->segments, false, err));
    double *initial_states = training.initial_states;
    for (size_t d = 0; d < f->device_count; d++) {
        const size_t count = f->devices[d].segments.count * model->info.state_count;
        memcpy(initial_states, f->devices[d].initial_states, count * sizeof(double));
        initial_states += count;
    }
    dn_trained_model result = {model,
                               f->data->segments,
                               training.initial_states,
                               dn_training_evaluate(&training),
                               DN_OPTIMIZER_LM,
                               .iteration_count = report->iteration_count,
                               .planned_iteration_count = report->iteration_count};
    memcpy(result.hyperparameters, model->info.provenance.hyperparameters,
           sizeof result.hyperparameters);
    return dn_finalize_fit(f->data, &result, 1, err);
}

dn_status dn_fit_population(const dn_training_data *data, const dn_traces *traces,
                            const dn_fit_options *options, dn_model **out, dn_fit_report *report,
                            dn_error *err) {
    __attribute__((cleanup(free_population_fit))) population_fit f = {data, options};
    DN_TRY(select_starting_model(&f, traces, report, err));
    DN_TRY(share_initial_state(&f, err));
    const size_t loading_count = f.model->info.parameter_count * LATENT_COUNT;
    DN_TRY(run_round(&f, 30, 0.02, 0.65, err));
    if (f.error > MIN_ERROR_FOR_LOADINGS && f.sample_count >= MIN_DEVICES_FOR_LOADINGS &&
        dn_count_loadings(f.model) <= MAX_LOADING_COUNT &&
        !(f.distribution.loadings = DN_NEW(&f.arena, double, loading_count)))
        return dn_fail_out_of_memory(err);
    DN_TRY(run_round(&f, 30, 0.02, 0.7, err));
    DN_TRY(run_round(&f, 30, 0.01, 0.8, err));
    DN_TRY(estimate_all_devices(&f, err));

    /* Factors compose and loadings add, so the latents of the typical device have a mean of 0. */
    DN_SCOPED_MODEL typical = NULL;
    DN_TRY(dn_create_device_model(f.model, &f.distribution, f.mean, &typical, err));
    typical->variation.info.device_count = f.device_count;
    typical->variation.devices = f.distribution;
    if (f.distribution.loadings && !(typical->variation.devices.loadings =
                                         dn_arena_copy(&typical->arena, f.distribution.loadings,
                                                       loading_count, sizeof(double))))
        return dn_fail_out_of_memory(err);
    DN_TRY(finalize_typical_device(&f, typical, report, err));
    if (options->is_stochastic)
        DN_TRY(
            dn_fit_cycle_process(typical, data, traces, f.devices, f.device_count, options, err));
    *out = dn_model_move(&typical);
    return DN_OK;
}

dn_status dn_fit_new_device(const dn_training_data *data, const dn_fit_options *options,
                            dn_model **out, dn_error *err) {
    const dn_model *population = options->population_model;
    const dn_device_distribution *distribution = &population->variation.devices;
    DN_SCOPED_ARENA(arena);
    DN_SCOPED_MODEL instance = NULL;
    DN_TRY(dn_create_instance_model(population, distribution, NULL, &instance, err));
    instance->info.setup = data->info.setup;
    dn_latent_group device = dn_create_latent_group(population, data->segments, &arena);
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    dn_latent_problem problem = {instance, &device, 1, 50, false, data->is_periodic, options, 0.5};
    DN_TRY(dn_estimate_devices(&problem, err));
    const dn_fit_errors errors = device.errors;
    problem.use_held_out = true;
    DN_TRY(dn_estimate_devices(&problem, err));
    if (!isfinite(device.errors.overall))
        return dn_fail(err, DN_ERR_DATA, "%s: the population's model diverges under these inputs",
                       data->info.provenance.source_names);
    report_outlier(&device, get_device_nrmse(population, data, device.errors.overall),
                   population->variation.info.device_nrmse, population->variation.info.device_count,
                   &options->logger);

    double latents[LATENT_COUNT];
    dn_compute_latents(distribution, device.scores, latents);
    DN_SCOPED_MODEL model = NULL;
    DN_TRY(dn_create_device_model(population, distribution, latents, &model, err));
    dn_model_info *info = &model->info;
    DN_TRY(dn_score_baselines(data, true, &info->scores, err));
    info->scores.training = get_device_nrmse(model, data, errors.training);
    info->scores.held_out = get_device_nrmse(model, data, errors.held_out);
    info->scores.held_out_decades = dn_convert_to_decades(model, errors.held_out_asinh);
    for (size_t i = 0; i < info->signals.output_count; i++)
        info->outputs[i].residual_rms =
            errors.held_out_by_output[i] * model->output_scalings[i].scale;
    info->setup = data->info.setup;
    memcpy(info->provenance.source_names, data->info.provenance.source_names,
           sizeof info->provenance.source_names);
    info->provenance.data_checksum = data->info.provenance.data_checksum;
    info->provenance.sample_count = data->info.provenance.sample_count;
    *out = dn_model_move(&model);
    return DN_OK;
}
