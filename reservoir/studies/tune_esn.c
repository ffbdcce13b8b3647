/* tune_esn.c: a random search that contracts about its best settings. */
#include "reservoir/studies/tune_esn.h"

#include "base/parallel.h"
#include "dynode/error.h"
#include "reservoir/engine/echo_state_network.h"
#include "reservoir/engine/encoder.h"
#include "reservoir/studies/forecast.h"
#include "reservoir/tasks/draw.h"

#include <math.h>

enum { GENERATION_SIZE = 8, MIN_TRIALS = 4, MAX_TRIALS = 64 };

typedef struct {
    const dn_reservoir *reservoir;
    bool is_closed_loop;
    dn_task_dataset dataset;
    dn_esn_realization realization;
    dn_progress_tracker *tracker;
    dn_esn_settings candidates[GENERATION_SIZE];
    double losses[GENERATION_SIZE];
} esn_search;

/* In closed loop the loss is the negated valid time. */
static dn_status score_candidate(void *context, size_t index, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    esn_search *search = context;
    dn_esn_realization realization = search->realization;
    realization.settings = search->candidates[index];
    double *loss = &search->losses[index];
    dn_feature_matrix features;
    DN_TRY(dn_compute_esn_features(&realization, &search->dataset, search->reservoir->segment_count,
                                   search->tracker, &scratch, &features, err));
    if (!search->is_closed_loop)
        return dn_score_features(search->reservoir, &search->dataset, &features, search->tracker,
                                 loss, err);
    dn_linear_readout readout;
    DN_SCOPED_FEATURE_STREAM stream = NULL;
    dn_task_dataset dataset = search->dataset;
    DN_TRY(dn_create_esn_stream(&realization, &dataset, search->tracker, &stream, err));
    DN_TRY(dn_recompute_features_with_input_noise(stream, search->reservoir, &dataset,
                                                  realization.seed, &scratch, &features, err));
    DN_TRY(dn_linear_readout_fit(search->reservoir, &dataset, 0, &features, search->tracker,
                                 &scratch, &readout, err));

    DN_TRY(dn_measure_valid_steps(stream, &readout, &dataset, loss, NULL, err));
    *loss = -*loss;
    return DN_OK;
}

static double perturb_value(double value, double log_deviation, double minimum, double maximum,
                            dn_random *random) {
    return fmin(maximum, fmax(minimum, value * exp(log_deviation * dn_random_draw_normal(random))));
}

static dn_esn_settings perturb_settings(dn_esn_settings settings, double spread,
                                        dn_random *random) {
    settings.spectral_radius =
        perturb_value(settings.spectral_radius, 0.35 * spread, 0.05, 2, random);
    settings.input_scale = perturb_value(settings.input_scale, 1.3 * spread, 0.003, 10, random);
    settings.bias_scale = perturb_value(settings.bias_scale, spread, 0.01, 3, random);
    settings.leak_rate = perturb_value(settings.leak_rate, 0.7 * spread, 0.01, 1, random);
    return settings;
}

/* The number of trials that fits a fixed budget of arithmetic operations. */
static size_t compute_trial_count(const dn_task_dataset *dataset, size_t unit_count,
                                  size_t feature_count) {
    const double budget = 1e10, row_count = (double)dataset->row_count;
    const double fit_factor = dataset->is_classification
                                  ? 300 * (double)dataset->output_count
                                  : 4 * fmin((double)feature_count, row_count);
    double cost = row_count * (double)feature_count * fit_factor;
    for (size_t i = 0; i < dataset->sequence_count; i++)
        cost +=
            (double)(dataset->sequences[i].length * unit_count * (100 + dataset->channel_count));
    return (size_t)fmin(MAX_TRIALS, fmax(MIN_TRIALS, budget / cost));
}

dn_status dn_tune_esn(const dn_reservoir *reservoir, const dn_task *task, size_t feature_count,
                      uint64_t seed, dn_progress_tracker *tracker, dn_esn_settings *out,
                      dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const size_t segment_count = task->dataset.is_classification ? reservoir->segment_count : 1;
    *out = (dn_esn_settings){(feature_count + segment_count - 1) / segment_count,
                             .spectral_radius = 0.9, .input_scale = 0.5, .bias_scale = 0.4,
                             .leak_rate = 0.8};
    esn_search search = {reservoir, task->options.is_closed_loop, .tracker = tracker};
    if (task->options.scenario == DN_CROSS_SPEAKER)
        return DN_OK;
    DN_TRY(dn_task_draw_validation_dataset(task, seed, &scratch, &search.dataset, err));
    if (dn_validate_split(&search.dataset, 0, NULL) != DN_OK)
        return DN_OK;
    search.realization = (dn_esn_realization){
        .input_ranges = dn_compute_input_ranges(&search.dataset, &scratch), .seed = ~seed};
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    const size_t trial_count = compute_trial_count(&search.dataset, out->unit_count, feature_count);
    dn_random random = dn_create_reservoir_random_stream(seed, DN_RANDOM_ESN, 1);
    double min_loss = INFINITY;
    for (size_t first = 0; first < trial_count; first += GENERATION_SIZE) {
        const size_t count =
            trial_count - first < GENERATION_SIZE ? trial_count - first : GENERATION_SIZE;
        const double spread = pow(0.25, (double)first / (double)trial_count);
        for (size_t i = 0; i < count; i++)
            search.candidates[i] = perturb_settings(*out, first + i ? spread : 0, &random);
        DN_TRY(dn_run_parallel(score_candidate, &search, count, 0, err));
        for (size_t i = 0; i < count; i++)
            if (search.losses[i] < min_loss) {
                min_loss = search.losses[i];
                *out = search.candidates[i];
            }
    }
    out->trial_count = trial_count;
    return DN_OK;
}
