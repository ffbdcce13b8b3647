/* fit.c: from traces and options to a trained model. */
#include "dynode/fit.h"

#include "dynode/error.h"
#include "model/validate.h"
#include "node/search/search.h"
#include "node/search/search_space.h"
#include "node/search/single_model.h"
#include "node/variation/calibration.h"
#include "node/variation/cycle_fit.h"
#include "node/variation/population.h"
#include "training/measurement_setup.h"
#include "training/preprocessing.h"

#include <math.h>
#include <omp.h>

enum { MAX_LAYER_WIDTH = 2048, MAX_STATE_COUNT = 32, MAX_BATCH_SIZE = 1 << 16 };

static dn_status check_maximum(const char *field, size_t value, size_t maximum, dn_error *err) {
    return value <= maximum
               ? DN_OK
               : dn_fail(err, DN_ERR_ARG, "options.%s=%zu is too large; it can be at most %zu",
                         field, value, maximum);
}

static dn_status validate_variation_options(const dn_traces *traces, const dn_fit_options *options,
                                            dn_error *err) {
    const dn_model *population = options->population_model;
    const dn_process_group *processes = &options->process_group;
    if (processes->rank_count > 1 &&
        (!processes->merge || processes->rank < 0 || processes->rank >= processes->rank_count))
        return dn_fail(err, DN_ERR_ARG,
                       "options.process_group requires a merge function and a rank below "
                       "rank_count=%d; got rank=%d",
                       processes->rank_count, processes->rank);
    if ((options->device_indices != NULL) + (population != NULL) + (options->resume_model != NULL) >
        1)
        return dn_fail(err, DN_ERR_ARG,
                       "options.device_indices, options.population_model and options.resume_model "
                       "exclude each other");
    if ((options->is_stochastic || options->device_indices) &&
        (options->structure == DN_STRUCTURE_DELAY || options->delay_count))
        return dn_fail(err, DN_ERR_ARG,
                       "a model with delays cannot learn variation; leave options.structure and "
                       "options.delay_count unset");
    if (population &&
        (population->variation.info.device_count == 0 ||
         population->variation.info.has_latent_states || population->variation.info.has_seed_state))
        return dn_fail(err, DN_ERR_ARG, "options.population_model was not fitted to a population");
    return population ? dn_model_check_traces(population, traces, true, err) : DN_OK;
}

static dn_status validate_options(const dn_fit_options *options, dn_error *err) {
    DN_TRY(check_maximum("delay_count", options->delay_count, DN_MAX_TAPS, err));
    DN_TRY(check_maximum("state_count", options->state_count, MAX_STATE_COUNT, err));
    for (size_t i = 0; i < DN_MAX_LAYERS; i++)
        DN_TRY(check_maximum("hidden_widths", options->hidden_widths[i], MAX_LAYER_WIDTH, err));
    DN_TRY(check_maximum("batch_size", options->batch_size, MAX_BATCH_SIZE, err));
    if (!(options->dropout >= 0 && options->dropout < 1))
        return dn_fail(err, DN_ERR_ARG, "options.dropout=%g is outside [0, 1)", options->dropout);
    if (options->resume_model && options->resume_model->info.parameters)
        return dn_fail(err, DN_ERR_ARG,
                       "options.resume_model is the physics model %s; resume it with dn_calibrate",
                       options->resume_model->info.structure_name);
    return DN_OK;
}

/* Warns if the data cannot identify memory, or the model hardly beats a baseline. */
static void log_fit_warnings(const dn_training_data *data, const dn_fit_options *options,
                             const dn_model_info *info) {
    static const char MEASUREMENT_ADVICE[] =
        "To model memory, record the response to pulses or sweeps that "
        "return to the same voltages at several speeds, with rests between.";
    const dn_scores *scores = &info->scores;
    const bool is_static = info->state_count == 0;
    const bool could_show_memory = !data->is_static && options->structure != DN_STRUCTURE_STATIC;
    if (is_static && data->is_static && options->structure != DN_STRUCTURE_STATIC)
        dn_log_warning(&options->logger,
                       "sweeps in one direction cannot show memory, so this is a static curve. %s",
                       MEASUREMENT_ADVICE);
    if (!is_static && info->is_speed_assumed)
        dn_log_warning(&options->logger, "the switching speed was not measured: %s",
                       data->is_rate_independent
                           ? "without a time axis, the model follows the voltage at any speed"
                           : "pulses without a width are assumed to last 1 us, and the points of a "
                             "sweep without time 1 ms");
    if (scores->held_out > 0.7 * scores->constant_baseline)
        dn_log_warning(
            &options->logger,
            "the model predicts held-out samples hardly better than a constant does, so do not "
            "trust it. Check that the columns are the right ones, that no input is missing, and "
            "that the device responds the same way each time.");
    else if (could_show_memory &&
             (is_static || scores->held_out > 0.9 * scores->memoryless_baseline))
        dn_log_warning(&options->logger,
                       "the data show no memory that helps to predict held-out samples. %s",
                       MEASUREMENT_ADVICE);
}

/* A passive channel's current has the sign of its drain bias. */
static dn_status select_drain_bias(dn_training_data *data, const dn_fit_options *options,
                                   dn_error *err) {
    const double ASSUMED_MAGNITUDE = 0.5; /* volts */
    dn_model_info *info = &data->info;
    const dn_trace *trace = &data->segments.items->trace;
    const double sign = data->output_moments[0].mean < 0 ? -1 : 1;
    if (info->terminals != DN_TRANSISTOR || data->port_index >= 0)
        return options->drain_bias == 0 ? DN_OK
                                        : dn_fail(err, DN_ERR_ARG,
                                                  "options.drain_bias applies only to a transistor "
                                                  "without a drain-voltage input");
    if (!(options->drain_bias * sign >= 0))
        return dn_fail(
            err, DN_ERR_ARG,
            "options.drain_bias=%g V must have the sign of the drain current, whose mean is %g A",
            options->drain_bias, data->output_moments[0].mean);
    const double measured = trace->has_drain_bias ? fabs(trace->drain_bias) : 0;
    info->drain_bias_evidence = options->drain_bias != 0 ? DN_EVIDENCE_USER
                                : measured > 0           ? DN_EVIDENCE_DATA
                                                         : DN_EVIDENCE_ASSUMED;
    info->drain_bias = options->drain_bias != 0
                           ? options->drain_bias
                           : sign * (measured > 0 ? measured : ASSUMED_MAGNITUDE);
    if (info->drain_bias_evidence == DN_EVIDENCE_ASSUMED)
        dn_log_warning(&options->logger,
                       "the data do not give the drain bias, so circuit exports assume %g V; set "
                       "options.drain_bias",
                       info->drain_bias);
    return DN_OK;
}

static dn_status fit_typical_cycle(dn_training_data *data, const dn_fit_options *options,
                                   dn_model **out, dn_fit_report *report, dn_error *err) {
    DN_SCOPED_MODEL models = NULL;
    bool is_single;

    DN_TRY(dn_validate_architecture_options(data, options, err));
    DN_TRY(dn_is_single_model_fit(data, options, &is_single, err));
    DN_TRY((is_single ? dn_fit_single_model : dn_search_architectures)(data, options, &models,
                                                                       report, err));
    if (models && !report->was_interrupted)
        log_fit_warnings(data, options, &models->info);
    *out = dn_model_move(&models);
    return DN_OK;
}

static dn_status fit_training_data(dn_training_data *data, const dn_traces *traces,
                                   const dn_fit_options *options, dn_model **out,
                                   dn_fit_report *report, dn_error *err) {
    DN_TRY(dn_check_resume_data(data, options->resume_model, err));
    DN_TRY(select_drain_bias(data, options, err));
    dn_subtract_parasitic_current(data);
    *report = (dn_fit_report){0};
    const double start_time = omp_get_wtime();
    DN_SCOPED_MODEL model = NULL;
    dn_fit_options resolved = *options;
    if (options->is_stochastic && options->structure == DN_STRUCTURE_AUTO && !data->is_static)
        resolved.structure = DN_STRUCTURE_STATE;
    if (options->device_indices)
        DN_TRY(dn_fit_population(data, traces, options, &model, report, err));
    else if (options->population_model)
        DN_TRY(dn_fit_new_device(data, options, &model, err));
    else
        DN_TRY(fit_typical_cycle(data, &resolved, &model, report, err));
    if (model && !report->was_interrupted && !options->device_indices) {
        if (options->is_stochastic)
            DN_TRY(dn_fit_cycle_process(model, data, traces, NULL, 0, options, err));
        else if (model->variation.info.cycle_count == 0)
            dn_suggest_stochastic_fit(traces, &options->logger);
    }
    if (options->is_stochastic || options->device_indices || options->population_model)
        report->optimizer_seconds = omp_get_wtime() - start_time;
    *out = dn_model_move(&model);
    return DN_OK;
}

dn_status dn_fit(const dn_traces *traces, const dn_fit_options *options, dn_model **out,
                 dn_fit_report *report, dn_error *err) {
    *out = NULL;
    const dn_fit_options defaults = {0};
    options = options ? options : &defaults;
    DN_TRY(validate_options(options, err));
    DN_TRY(validate_variation_options(traces, options, err));
    dn_training_data data;
    dn_status status = dn_prepare_training_data(&data, traces, options, err);
    if (status == DN_OK)
        status = fit_training_data(&data, traces, options, out,
                                   report ? report : &(dn_fit_report){0}, err);
    dn_arena_free(&data.arena);
    return status;
}
