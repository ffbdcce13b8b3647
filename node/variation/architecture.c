/* architecture.c: searching for an architecture on a few devices of a population. */
#include "node/variation/architecture.h"

#include "node/search/search_space.h"

#include "dynode/error.h"

#include <math.h>
#include <string.h>

enum { POOLED_DEVICE_COUNT = 6, KINETIC_ITERATIONS = 80, MIN_DYNAMIC_RANGE = 300 };

/* The device nearest to the median of the logarithms of RMS output and sample count. */
static size_t find_median_device(const dn_latent_group *devices, size_t count, dn_arena *arena) {
    double *distances = DN_NEW(arena, double, count), *values = DN_NEW(arena, double, 2 * count);
    size_t nearest = 0;
    for (int statistic = 0; statistic < 2 && !arena->failed; statistic++) {
        for (size_t d = 0; d < count; d++) {
            dn_moments moments = {0};
            for (size_t p = 0; p < devices[d].segments.count; p++) {
                const dn_trace *trace = &devices[d].segments.items[p].trace;
                dn_moments_add_all(&moments, trace->outputs[0], trace->length);
            }
            values[d] = values[count + d] =
                log(statistic ? (double)moments.count : dn_get_root_mean_square(&moments));
        }
        const double median = dn_compute_quantile(values + count, count, 0.5);
        for (size_t d = 0; d < count; d++)
            distances[d] += isfinite(values[d]) ? fabs(values[d] - median) : INFINITY;
    }
    for (size_t d = 0; d < count && !arena->failed; d++)
        nearest = distances[d] < distances[nearest] ? d : nearest;
    return nearest;
}

/* By a low-discrepancy sequence: a stride could alias with stimuli that alternate by device. */
static bool is_pooled(size_t device_index, size_t device_count) {
    const double golden_ratio = 1.618033988749895;
    return fmod((double)device_index * golden_ratio, 1) * (double)device_count <
           POOLED_DEVICE_COUNT;
}

typedef struct {
    const dn_progress_monitor *monitor;
    int index;
} search_progress;

static bool update_search_progress(void *context, const dn_progress *progress) {
    const search_progress *search = context;
    return dn_update_progress(search->monitor,
                              DN_SEARCH_PROGRESS_FRACTION * (search->index + progress->fraction) /
                                  DN_STARTING_MODEL_COUNT,
                              NAN);
}

/* An output of one sign that spans decades, such as the conductance of a synapse, is also fitted by
 * its logarithm. The latents would otherwise be undetermined at its low end. */
static void select_asinh_scale(dn_output_info *output) {
    const double min_magnitude = fmax(output->minimum, -output->maximum);
    if (output->asinh_scale == 0 && min_magnitude > 0 &&
        output->maximum - output->minimum > MIN_DYNAMIC_RANGE * min_magnitude)
        output->asinh_scale = min_magnitude;
}

/* The model describes the measurement of all devices. */
static void adopt_data_summary(dn_model *model, const dn_model_info *summary) {
    dn_model_info *info = &model->info;
    const dn_provenance original = info->provenance;
    memcpy(info->inputs, summary->inputs, sizeof info->inputs);
    memcpy(info->outputs, summary->outputs, sizeof info->outputs);
    select_asinh_scale(info->outputs);
    info->min_sample_interval = summary->min_sample_interval;
    info->max_sample_interval = summary->max_sample_interval;
    info->setup = summary->setup;
    info->provenance = summary->provenance;
    memcpy(info->provenance.hyperparameters, original.hyperparameters,
           sizeof original.hyperparameters);
    dn_model_destroy(dn_model_move(&model->next_member));
}

dn_status dn_fit_starting_model(int index, const dn_training_data *data, const dn_traces *traces,
                                const dn_latent_group *devices, size_t device_count,
                                const dn_fit_options *options, dn_model **out,
                                dn_fit_report *report, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    dn_traces subset = {traces->signals, 0, DN_NEW(&arena, dn_trace, traces->count)};
    const size_t median = find_median_device(devices, device_count, &arena);
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    for (size_t t = 0; t < traces->count; t++)
        if (index == 0 ? options->device_indices[t] == median
                       : is_pooled(options->device_indices[t], device_count))
            subset.traces[subset.count++] = traces->traces[t];
    search_progress progress = {&options->progress, index};
    dn_fit_options search = *options;
    search.is_stochastic = false;
    search.device_indices = NULL;
    search.logger = (dn_logger){0};
    search.progress = (dn_progress_monitor){update_search_progress, &progress};
    /* Half of a quick search is too little to compare the kinds of state. */
    if (options->effort != DN_EFFORT_QUICK)
        search.budget_fraction =
            0.5 * (options->budget_fraction > 0 ? options->budget_fraction : 1);
    if (search.structure == DN_STRUCTURE_AUTO)
        search.structure = data->is_static ? DN_STRUCTURE_STATIC : DN_STRUCTURE_STATE;
    /* The differences between the devices hide their kinetics from a search. */
    if (index == DN_STARTING_MODEL_COUNT - 1) {
        search.iteration_count =
            options->iteration_count ? options->iteration_count : KINETIC_ITERATIONS;
        if (!options->volatility && search.structure == DN_STRUCTURE_STATE &&
            !data->info.is_speed_assumed && dn_can_be_non_volatile(data))
            search.volatility = DN_NON_VOLATILE;
    }
    dn_fit_report result;
    DN_TRY(dn_fit(&subset, &search, out, &result, err));
    if (result.was_interrupted)
        return dn_fail(err, DN_ERR_CANCELLED, "the fit of the population was cancelled");
    report->candidate_count += result.candidate_count;
    report->iteration_count += result.iteration_count;
    adopt_data_summary(*out, &data->info);
    return DN_OK;
}
