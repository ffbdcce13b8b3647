/* evaluate.c: training and testing a reservoir and its baselines for several seeds. */
#include "base/parallel.h"
#include "dynode/error.h"
#include "reservoir/engine/echo_state_network.h"
#include "reservoir/engine/energy.h"
#include "reservoir/engine/reservoir_stream.h"
#include "reservoir/engine/validate.h"
#include "reservoir/studies/capacity.h"
#include "reservoir/studies/forecast.h"
#include "reservoir/studies/measured_states.h"
#include "reservoir/studies/result.h"
#include "reservoir/studies/tune_esn.h"
#include "reservoir/tasks/benchmark_series.h"
#include "reservoir/tasks/draw.h"

#include <math.h>
#include <omp.h>

enum {
    DEFAULT_SEED_COUNT = 5,
    MAX_SEEDS = 1000,
    MAX_TAPS = 50,
    MAX_NODES_FOR_PARALLEL_TRIALS = 256
};

typedef enum {
    SOURCE_RESERVOIR,
    SOURCE_CONTROL,
    SOURCE_DELAY_LINE,
    SOURCE_ESN,
    SOURCE_MEMORYLESS,
    SOURCE_COUNT
} feature_source;

/* One feature source under one seed. Metrics are means over the folds. */
typedef struct {
    feature_source source;
    uint64_t seed;
    dn_metric_values training, test;
    double *accuracies; /* [fold] */
    double *capacities; /* [output], or NULL */
    double degree_capacities[DN_MAX_CAPACITY_DEGREE];
    dn_value_range drive_ranges[DN_MAX_DEVICE_ARRAYS];
} evaluation_trial;

typedef struct {
    const dn_reservoir *reservoir;
    const dn_task *task;
    const dn_reservoir_evaluation_options *options;
    dn_progress_tracker *tracker;
    dn_feature_matrix measured;
    evaluation_trial *trials, *first_trials[SOURCE_COUNT + 1]; /* [source] */
    dn_result_storage *storage; /* only trial 0 may allocate in its arena */
} evaluation_context;

static dn_reservoir_realization get_realization(const evaluation_context *evaluation,
                                                const evaluation_trial *trial,
                                                const dn_value_range *input_ranges) {
    const dn_reservoir *reservoir = evaluation->reservoir;
    return (dn_reservoir_realization){
        trial->source == SOURCE_MEMORYLESS ? reservoir->memoryless_control : reservoir,
        input_ranges, trial->seed};
}

static dn_status compute_trial_features(const evaluation_context *evaluation,
                                        const evaluation_trial *trial,
                                        const dn_task_dataset *dataset,
                                        const dn_value_range *input_ranges, dn_arena *arena,
                                        dn_feature_matrix *out, dn_error *err) {
    if (trial->source == SOURCE_DELAY_LINE)
        return dn_compute_input_features(dataset, evaluation->storage->result.tap_count, arena, out,
                                         err);
    if (trial->source == SOURCE_CONTROL)
        return dn_compute_input_features(
            dataset, dataset->is_classification ? evaluation->reservoir->segment_count : 1, arena,
            out, err);
    if (trial->source == SOURCE_ESN)
        return dn_compute_esn_features(
            &(dn_esn_realization){evaluation->storage->result.esn_settings, input_ranges,
                                  trial->seed},
            dataset, evaluation->reservoir->segment_count, evaluation->tracker, arena, out, err);
    *out = evaluation->measured;
    if (evaluation->measured.values)
        return DN_OK;
    const dn_reservoir_realization realization = get_realization(evaluation, trial, input_ranges);
    return dn_compute_reservoir_features(&realization, dataset, trial->seed, evaluation->tracker,
                                         arena, out, err);
}

static void accumulate_metrics(dn_metric_values *sum, dn_metric_values metrics, size_t fold_count) {
    for (int metric = 0; metric < DN_METRIC_COUNT; metric++)
        sum->values[metric] += metrics.values[metric] / (double)fold_count;
}

static void store_first_trial(const evaluation_context *evaluation, const dn_task_dataset *dataset,
                              const dn_feature_matrix *features, dn_value_range *input_ranges,
                              const dn_linear_readout *readout, double *predicted) {
    dn_reservoir_result *result = &evaluation->storage->result;
    dn_set_result_rows(result, dataset, features);
    result->states = evaluation->options->keep_states ? features->values : NULL;
    result->predicted = predicted;
    result->regularization = readout->regularization;
    evaluation->storage->trained =
        (dn_trained_reservoir){*evaluation->reservoir, evaluation->trials->seed, input_ranges,
                               *readout, .task = evaluation->task};
    result->trained = evaluation->measured.values ? NULL : &evaluation->storage->trained;
}

/* Leaves *out NULL for the raw inputs, which have no state and are not run in closed loop. */
static dn_status create_trial_stream(const evaluation_context *evaluation,
                                     const evaluation_trial *trial, const dn_task_dataset *dataset,
                                     const dn_value_range *input_ranges, dn_feature_stream **out,
                                     dn_error *err) {
    if (trial->source == SOURCE_CONTROL || trial->source == SOURCE_DELAY_LINE)
        return DN_OK;
    if (trial->source == SOURCE_ESN)
        return dn_create_esn_stream(&(dn_esn_realization){evaluation->storage->result.esn_settings,
                                                          input_ranges, trial->seed},
                                    dataset, evaluation->tracker, out, err);
    const dn_reservoir_realization realization = get_realization(evaluation, trial, input_ranges);
    return dn_create_reservoir_stream(&realization, dataset, trial->seed, evaluation->tracker, out,
                                      err);
}

static dn_status test_closed_loop(const evaluation_context *evaluation, evaluation_trial *trial,
                                  const dn_task_dataset *dataset, dn_feature_stream *stream,
                                  const dn_linear_readout *readout, dn_error *err) {
    double *metrics = trial->test.values;
    DN_TRY(dn_measure_valid_steps(
        stream, readout, dataset, &metrics[DN_METRIC_VALID_STEPS],
        trial == evaluation->trials ? evaluation->storage->result.forecast : NULL, err));
    metrics[DN_METRIC_VALID_TIME] =
        metrics[DN_METRIC_VALID_STEPS] * dn_get_lyapunov_exponent(evaluation->task->options.kind);
    return DN_OK;
}

static dn_status run_trial(void *context, size_t index, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const evaluation_context *evaluation = context;
    evaluation_trial *trial = &evaluation->trials[index];
    dn_arena *trial_arena = index == 0 ? &evaluation->storage->arena : &scratch;
    dn_task_dataset dataset;
    DN_TRY(dn_task_draw_dataset(evaluation->task, trial->seed, trial_arena, &dataset, err));
    for (size_t fold = 0; fold < dataset.fold_count; fold++)
        DN_TRY(dn_validate_split(&dataset, fold, err));
    dn_value_range *input_ranges =
        dn_select_input_ranges(evaluation->reservoir, &dataset, trial_arena);
    double *predicted = DN_NEW(trial_arena, double, dataset.row_count *dataset.output_count);
    if (trial_arena->failed)
        return dn_fail_out_of_memory(err);
    dn_feature_matrix features;
    DN_TRY(compute_trial_features(evaluation, trial, &dataset, input_ranges,
                                  evaluation->options->keep_states ? trial_arena : &scratch,
                                  &features, err));
    for (size_t b = 0; b < DN_MAX_DEVICE_ARRAYS; b++)
        trial->drive_ranges[b] = features.drive_ranges[b];
    DN_SCOPED_FEATURE_STREAM stream = NULL;
    if (evaluation->task->options.is_closed_loop)
        DN_TRY(create_trial_stream(evaluation, trial, &dataset, input_ranges, &stream, err));
    /* A trained coupling was optimised for clean inputs, and forecasts better without the noise. */
    if (stream && (trial->source == SOURCE_ESN || !evaluation->reservoir->arrays->coupling))
        DN_TRY(dn_recompute_features_with_input_noise(stream, evaluation->reservoir, &dataset,
                                                      trial->seed, &scratch, &features, err));
    for (size_t fold = dataset.fold_count; fold-- > 0;) { /* ends with the predictions of fold 0 */
        dn_linear_readout readout;
        DN_TRY(dn_linear_readout_fit(evaluation->reservoir, &dataset, fold, &features,
                                     evaluation->tracker, trial_arena, &readout, err));
        dn_linear_readout_predict(&readout, &dataset, &features, predicted);
        accumulate_metrics(
            &trial->training,
            dn_compute_metrics(&dataset, fold, DN_ROW_TRAINING, predicted, trial->capacities),
            dataset.fold_count);
        const dn_metric_values test =
            dn_compute_metrics(&dataset, fold, DN_ROW_TEST, predicted, trial->capacities);
        accumulate_metrics(&trial->test, test, dataset.fold_count);
        trial->accuracies[fold] = test.values[DN_METRIC_ACCURACY];
        if (trial->source == SOURCE_RESERVOIR && dataset.is_classification)
            dn_accumulate_confusion_matrix(&dataset, fold, predicted,
                                           evaluation->storage->result.confusion);
        if (index == 0 && fold == 0)
            store_first_trial(evaluation, &dataset, &features, input_ranges, &readout, predicted);
        if (stream)
            DN_TRY(test_closed_loop(evaluation, trial, &dataset, stream, &readout, err));
    }
    if (trial->capacities) {
        double *total = &trial->test.values[DN_METRIC_INFORMATION_CAPACITY];
        DN_TRY(dn_measure_information_capacity(evaluation->reservoir, &dataset, &features,
                                               evaluation->tracker, trial->degree_capacities, total,
                                               err));
    }
    if (index == 0) {
        const dn_reservoir_realization realization =
            get_realization(evaluation, trial, input_ranges);
        DN_TRY(dn_measure_step_energies(&realization, &dataset, evaluation->tracker,
                                        evaluation->storage->result.step_energies, err));
    }
    evaluation->tracker->completed_count++;
    return DN_OK;
}

/* A baseline has no read noise, so one seed suffices unless the dataset depends on the seed. */
static dn_status create_trials(evaluation_context *evaluation, dn_error *err) {
    dn_arena *arena = &evaluation->storage->arena;
    dn_reservoir_result *result = &evaluation->storage->result;
    const dn_task_dataset *dataset = &evaluation->task->dataset;
    const bool depends_on_seed =
        dn_task_is_generated(evaluation->task->options.kind) || evaluation->task->is_split_randomly;
    const size_t baseline_count = depends_on_seed ? result->seed_count : 1;
    const size_t counts[SOURCE_COUNT] = {
        result->seed_count, baseline_count, dataset->is_classification ? 0 : baseline_count,
        result->esn_settings.unit_count ? result->seed_count : 0,
        evaluation->reservoir->memoryless_control ? result->seed_count : 0};
    const bool is_memory = evaluation->task->options.kind == DN_TASK_MEMORY;
    evaluation_trial *trial = evaluation->trials =
        DN_NEW(arena, evaluation_trial, SOURCE_COUNT * result->seed_count);
    for (feature_source source = SOURCE_RESERVOIR; trial && source < SOURCE_COUNT;
         evaluation->first_trials[++source] = trial)
        for (size_t i = 0; i < counts[source]; i++)
            *trial++ = (evaluation_trial){
                source, evaluation->options->seed + i,
                .accuracies = DN_NEW(arena, double, dataset->fold_count),
                .capacities = is_memory ? DN_NEW(arena, double, dataset->output_count) : NULL};
    evaluation->first_trials[SOURCE_RESERVOIR] = evaluation->trials;
    result->fold_count = dataset->fold_names ? dataset->fold_count : 0;
    result->fold_scores = DN_NEW(arena, dn_fold_score, result->fold_count);
    if (dataset->is_classification)
        result->confusion = DN_NEW(arena, size_t, dataset->output_count * dataset->output_count);
    if (is_memory)
        result->capacities = DN_NEW(arena, double, dataset->output_count);
    if (evaluation->task->options.is_closed_loop)
        result->forecast = DN_NEW(arena, double, dataset->row_count * dataset->output_count);
    return arena->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

static dn_metric_summary summarize_test_metrics(const evaluation_context *evaluation,
                                                feature_source source) {
    return dn_summarize_metrics(
        &evaluation->first_trials[source]->test,
        (size_t)(evaluation->first_trials[source + 1] - evaluation->first_trials[source]),
        sizeof(evaluation_trial));
}

static void average_degree_capacities(const evaluation_context *evaluation, feature_source source,
                                      double *means) {
    for (const evaluation_trial *trial = evaluation->first_trials[source];
         trial < evaluation->first_trials[source + 1]; trial++)
        for (size_t i = 0; i < DN_MAX_CAPACITY_DEGREE; i++)
            means[i] +=
                trial->degree_capacities[i] / (double)evaluation->storage->result.seed_count;
}

static void summarize_trials(const evaluation_context *evaluation) {
    dn_reservoir_result *result = &evaluation->storage->result;
    result->training = dn_summarize_metrics(&evaluation->trials->training, result->seed_count,
                                            sizeof(evaluation_trial));
    result->test = summarize_test_metrics(evaluation, SOURCE_RESERVOIR);
    result->control = summarize_test_metrics(evaluation, SOURCE_CONTROL);
    result->delay_line = summarize_test_metrics(evaluation, SOURCE_DELAY_LINE);
    result->esn = summarize_test_metrics(evaluation, SOURCE_ESN);
    result->memoryless = summarize_test_metrics(evaluation, SOURCE_MEMORYLESS);
    average_degree_capacities(evaluation, SOURCE_RESERVOIR, result->capacity_by_degree.reservoir);
    average_degree_capacities(evaluation, SOURCE_ESN, result->capacity_by_degree.esn);
    for (const evaluation_trial *trial = evaluation->trials;
         trial < evaluation->first_trials[SOURCE_CONTROL]; trial++) {
        for (size_t fold = 0; fold < result->fold_count; fold++) {
            dn_fold_score *score = &result->fold_scores[fold];
            score->name = evaluation->task->dataset.fold_names[fold];
            score->accuracy += trial->accuracies[fold] / (double)result->seed_count;
            score->control_accuracy = evaluation->first_trials[SOURCE_CONTROL]->accuracies[fold];
        }
        for (size_t i = 0; trial->capacities && i < result->output_count; i++)
            result->capacities[i] += trial->capacities[i] / (double)result->seed_count;
        for (size_t b = 0; b < DN_MAX_DEVICE_ARRAYS; b++) {
            result->drive_ranges[b].minimum =
                fmin(result->drive_ranges[b].minimum, trial->drive_ranges[b].minimum);
            result->drive_ranges[b].maximum =
                fmax(result->drive_ranges[b].maximum, trial->drive_ranges[b].maximum);
        }
    }
}

/* Trials run in parallel if they are small and numerous; otherwise each uses all the threads. */
static bool should_parallelize_trials(const evaluation_context *evaluation, size_t feature_count) {
    size_t node_count = 0;
    for (size_t b = 0; b < evaluation->reservoir->array_count; b++)
        node_count += evaluation->reservoir->arrays[b].node_count;
    return node_count <= MAX_NODES_FOR_PARALLEL_TRIALS &&
           feature_count * evaluation->task->dataset.row_count < 1 << 24 &&
           (evaluation->task->dataset.sequence_count == 1 ||
            (size_t)omp_get_max_threads() < evaluation->storage->result.seed_count);
}

dn_status dn_reservoir_evaluate(const dn_reservoir *reservoir, const dn_task *task,
                                const dn_reservoir_evaluation_options *options,
                                dn_reservoir_result **out, dn_error *err) {
    *out = NULL;
    DN_SCOPED_RESULT_STORAGE storage = dn_result_storage_create();
    if (!storage)
        return dn_fail_out_of_memory(err);
    dn_reservoir config = *reservoir;
    config.segment_count =
        config.segment_count ? config.segment_count : DN_DEFAULT_POOLING_SEGMENTS;
    dn_progress_tracker tracker = {.monitor = options->progress};
    evaluation_context evaluation = {&config, task, options, &tracker, .storage = storage};
    if (!options->measured_states_path == !reservoir->array_count)
        return dn_fail(err, DN_ERR_ARG,
                       "exactly one of options.models, options.network and "
                       "options.measured_states_path is required");
    if (options->seed_count > (options->measured_states_path ? 1 : MAX_SEEDS))
        return dn_fail(err, DN_ERR_ARG,
                       "options.seed_count=%zu exceeds the limit of %d, or of 1 with "
                       "options.measured_states_path",
                       options->seed_count, MAX_SEEDS);
    if (options->measured_states_path && task->options.is_closed_loop)
        return dn_fail(err, DN_ERR_ARG,
                       "options.is_closed_loop cannot be used with options.measured_states_path");
    DN_TRY(dn_validate_reservoir(&config, &task->dataset, err));
    if (options->measured_states_path)
        DN_TRY(dn_read_measured_features(options->measured_states_path, task, &storage->arena,
                                         &evaluation.measured, err));
    const size_t feature_count =
        evaluation.measured.column_count + dn_count_features(&config, &task->dataset);
    const size_t tap_count =
        (feature_count + task->dataset.channel_count - 1) / task->dataset.channel_count;
    storage->result.tap_count = task->dataset.is_classification ? 0
                                : tap_count < MAX_TAPS          ? tap_count
                                                                : MAX_TAPS;
    storage->result.seed_count = options->seed_count          ? options->seed_count
                                 : evaluation.measured.values ? 1
                                                              : DEFAULT_SEED_COUNT;
    tracker.total_count = 1;
    if (!options->skips_esn)
        DN_TRY(dn_tune_esn(&config, task, feature_count, options->seed, &tracker,
                           &storage->result.esn_settings, err));
    DN_TRY(create_trials(&evaluation, err));
    tracker.total_count = (size_t)(evaluation.first_trials[SOURCE_COUNT] - evaluation.trials);
    DN_TRY(dn_run_parallel(run_trial, &evaluation, tracker.total_count,
                           should_parallelize_trials(&evaluation, feature_count) ? 0 : 1, err));
    summarize_trials(&evaluation);
    dn_finalize_result(&storage->result, &config, task, &options->logger);
    if (storage->result.capacities)
        storage->result.capacity_by_degree.threshold =
            dn_compute_capacity_threshold(storage->result.test_row_count);
    *out = dn_result_storage_move(&storage);
    return DN_OK;
}
