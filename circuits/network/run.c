/* run.c: simulates a network with its own sources, and writes the result as tables. */
#include "circuits/network/probes.h"
#include "circuits/network/ranking.h"
#include "circuits/network/voltage_monitor.h"
#include "circuits/solver/progress_poller.h"
#include "datasets/spectrum.h"
#include "datasets/table_write.h"
#include "dynode/error.h"

#include <math.h>

enum { MIN_DEFAULT_INTERVALS = 1000, MAX_DEFAULT_INTERVALS = 100000, MAX_INTERVALS = 10000000 };
static const double MAX_FIXED_STEP_ERROR = 1e-3; /* a larger estimate gives a warning */

typedef struct {
    dn_network_result result;
    dn_arena arena;
} result_storage;

typedef struct {
    const dn_network *network;
    const dn_network_run_options *options;
    dn_network_result *result;
    dn_source_scheduler scheduler;
    dn_transient_solver *solver;
    dn_signal_ranking ranking;
    dn_voltage_monitor *monitors;
    dn_arena scratch;
} run_context;

static dn_status select_duration(const run_context *run, double *duration, dn_error *err) {
    const dn_network *network = run->network;
    *duration = run->options->duration > 0 ? run->options->duration : network->default_duration;
    if (*duration > 0)
        return DN_OK;
    for (size_t i = 0; i < network->topology.terminal_count; i++)
        *duration = fmax(*duration, network->terminals[i].source.duration);
    return *duration > 0 ? DN_OK
                         : dn_fail(err, DN_ERR_ARG,
                                   "every source is constant, so options.duration is required");
}

static size_t select_interval_count(const run_context *run) {
    if (run->options->interval_count ||
        (run->network->default_interval_count && run->options->duration == 0))
        return run->options->interval_count ? run->options->interval_count
                                            : run->network->default_interval_count;
    double count = MIN_DEFAULT_INTERVALS;
    for (size_t i = 0; i < run->scheduler.terminal_count; i++)
        if (run->scheduler.waveforms[i])
            count = fmax(
                count,
                round(run->scheduler.duration /
                      dn_waveform_get_info(run->scheduler.waveforms[i])->default_sample_interval));
    return (size_t)fmin(count, MAX_DEFAULT_INTERVALS);
}

static dn_status allocate_result(const run_context *run, dn_arena *arena, dn_error *err) {
    dn_network_result *result = run->result;
    const size_t interval_count = select_interval_count(run);
    if (interval_count > MAX_INTERVALS ||
        run->scheduler.duration / run->scheduler.max_step > MAX_INTERVALS)
        return dn_fail(err, DN_ERR_ARG, "the run exceeds the limit of %d steps", MAX_INTERVALS);
    *result = (dn_network_result){run->network, .sample_count = interval_count + 1};
    if (run->options->recorded_signals)
        DN_TRY(dn_network_find_probes(run->network, run->options->recorded_signals, arena,
                                      &result->probes, &result->probe_count, err));
    if (run->options->record_capacity &&
        result->probe_count * result->sample_count > run->options->record_capacity)
        result->probe_count = 0;
    if (result->probe_count * result->sample_count > DN_MAX_RECORDED_VALUES)
        return dn_fail(err, DN_ERR_ARG,
                       "%zu signals of %zu samples exceed the limit of %d values; select fewer "
                       "with options.recorded_signals or reduce options.interval_count",
                       result->probe_count, result->sample_count, DN_MAX_RECORDED_VALUES);
    result->times = DN_NEW(arena, double, result->sample_count);
    result->values = DN_NEW(arena, double, result->probe_count * result->sample_count);
    result->ranking =
        DN_NEW(arena, dn_dissimilarity,
               run->network->topology.node_count + run->network->topology.branch_count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i <= interval_count; i++)
        result->times[i] = run->scheduler.duration * (double)i / (double)interval_count;
    return DN_OK;
}

/* The ranking omits the last sample, which repeats the first in a periodic run. */
static void record_sample(run_context *run, size_t sample) {
    dn_network_result *result = run->result;
    for (size_t i = 0; i < result->probe_count; i++)
        result->values[i * result->sample_count + sample] =
            dn_transient_solver_read_probe(run->solver, result->probes[i]);
    if (sample + 1 < result->sample_count)
        dn_signal_ranking_add_sample(&run->ranking, run->solver, sample);
    dn_update_voltage_monitors(run->network, run->solver, sample ? result->times[1] : 0,
                               run->monitors);
}

static void log_warnings(const run_context *run) {
    const dn_logger *logger = &run->options->logger;
    const double step_error = run->result->statistics.max_step_error;
    if (run->ranking.has_too_many_regressors)
        dn_log_warning(
            logger, "the signals are not ranked, because the sources need more than %d regressors",
            DN_MAX_REGRESSORS);
    dn_log_voltage_warnings(run->network, run->monitors, logger);
    if (run->options->solver.method == DN_NETWORK_FIXED && step_error > MAX_FIXED_STEP_ERROR)
        dn_log_warning(logger,
                       "a fixed step has an estimated error of %.2g %% of a state; increase "
                       "options.interval_count",
                       100 * step_error);
}

static dn_status simulate_network(run_context *run, dn_arena *arena, dn_error *err) {
    const dn_network_run_options *options = run->options;
    dn_network_result *result = run->result;
    double duration;
    DN_TRY(select_duration(run, &duration, err));
    DN_TRY(dn_source_scheduler_open(&run->scheduler, run->network, duration, err));
    DN_TRY(allocate_result(run, arena, err));
    run->monitors = DN_NEW(&run->scratch, dn_voltage_monitor, run->network->topology.device_count);
    DN_TRY(dn_transient_solver_create(&run->network->topology, &options->solver, &run->scratch,
                                      &run->solver, err));
    DN_TRY(dn_signal_ranking_init(&run->ranking, run->network, &run->scheduler, result->times,
                                  result->sample_count - 1, &options->progress, &run->scratch,
                                  err));
    dn_transient_solver_set_monitor(run->solver, options->progress, duration);
    DN_TRY(dn_source_scheduler_start(&run->scheduler, run->solver, err));
    for (size_t sample = 0; sample < result->sample_count; sample++) {
        DN_TRY(
            dn_source_scheduler_advance(&run->scheduler, run->solver, result->times[sample], err));
        record_sample(run, sample);
        if (!dn_update_progress(&options->progress, fmin(result->times[sample] / duration, 1), NAN))
            return dn_fail_circuit_cancelled(err);
    }
    DN_TRY(dn_check_displacement_currents(run->network, run->monitors, err));
    result->ranked_count = dn_signal_ranking_get_entries(&run->ranking, result->ranking);
    result->statistics = dn_transient_solver_get_statistics(run->solver);
    log_warnings(run);
    return DN_OK;
}

dn_status dn_network_run(const dn_network *network, const dn_network_run_options *options,
                         dn_network_result **out, dn_error *err) {
    static const dn_network_run_options defaults = {0};
    *out = NULL;
    result_storage *storage = calloc(1, sizeof *storage);
    if (!storage)
        return dn_fail_out_of_memory(err);
    run_context run = {network, options ? options : &defaults, .result = &storage->result};
    dn_status status = simulate_network(&run, &storage->arena, err);
    dn_source_scheduler_close(&run.scheduler);
    dn_arena_free(&run.scratch);
    if (status == DN_OK)
        *out = &storage->result;
    else
        dn_network_result_destroy(&storage->result);
    return status;
}

void dn_network_result_destroy(dn_network_result *result) {
    if (result)
        dn_arena_free(&((result_storage *)result)->arena);
    free(result);
}

static dn_status write_table(const dn_network_result *result, dn_output_column axis,
                             const double *values, size_t row_count, const char *path,
                             dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    dn_output_column *columns = DN_NEW(&scratch, dn_output_column, result->probe_count + 1);
    if (!columns)
        return dn_fail_out_of_memory(err);
    columns[0] = axis;
    for (size_t i = 0; i < result->probe_count; i++)
        columns[i + 1] =
            (dn_output_column){dn_network_get_probe_label(result->network, result->probes[i]),
                               .values = values + i * row_count};
    return dn_write_columns(path, columns, result->probe_count + 1, row_count, err);
}

dn_status dn_network_write_series(const dn_network_result *result, const char *path,
                                  dn_error *err) {
    const dn_output_column time = {{"time", "s"}, result->times, .role = DN_ROLE_TIME};
    return write_table(result, time, result->values, result->sample_count, path, err);
}

dn_status dn_network_write_spectra(const dn_network_result *result, const char *path,
                                   dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    dn_spectrum spectrum;
    DN_TRY(dn_spectrum_init(&spectrum, result->sample_count - 1, &scratch, err));
    double *frequencies = DN_NEW(&scratch, double, spectrum.bin_count);
    double *amplitudes = DN_NEW(&scratch, double, spectrum.bin_count * result->probe_count);
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    for (size_t k = 0; k < spectrum.bin_count; k++)
        frequencies[k] = (double)k / ((double)spectrum.fft_length * result->times[1]);
    for (size_t i = 0; i < result->probe_count; i++)
        dn_spectrum_compute_amplitudes(&spectrum, result->values + i * result->sample_count,
                                       amplitudes + i * spectrum.bin_count);
    const dn_output_column axis = {{"frequency", "Hz"}, .values = frequencies};
    return write_table(result, axis, amplitudes, spectrum.bin_count, path, err);
}
