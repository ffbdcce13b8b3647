/* ranking.c: the dissimilarity of Konkoli and Wendin, with the signal's mean removed. */
#include "circuits/network/ranking.h"

#include "circuits/network/probes.h"
#include "circuits/solver/progress_poller.h"
#include "datasets/spectrum.h"
#include "dynode/error.h"

#include <math.h>

/* Variation below this fraction of a signal's magnitude is solver error. */
static const double MIN_RELATIVE_DEVIATION = 1e-8;

typedef struct {
    dn_streaming_projection *projection;
    const double *times;
    double *values, time_tolerance;
    dn_spectrum spectrum;
    dn_progress_poller poller;
} regressor_context;

/* Returns false if the basis is full or the run is cancelled. */
static bool add_regressor(regressor_context *context) {
    return dn_poll_progress(&context->poller, context->projection->sample_count) &&
           dn_projection_add_regressor(context->projection, context->values);
}

static bool add_sinusoid(regressor_context *context, double frequency, double phase) {
    for (size_t i = 0; i < context->projection->sample_count; i++)
        context->values[i] = cos(2 * M_PI * frequency * context->times[i] - phase);
    return frequency == 0 || add_regressor(context);
}

/* The paper gives each source a complex weight, so it has an in-phase and a quadrature regressor.
 * For sines the quadrature is analytic, and does not require a whole number of periods. */
static bool add_source_regressors(regressor_context *context, const dn_waveform *waveform) {
    size_t term_count = 0;
    for (double frequency; !isnan(frequency = dn_waveform_get_term_frequency(waveform, term_count));
         term_count++)
        if (!add_sinusoid(context, frequency, 0) || !add_sinusoid(context, frequency, M_PI / 2))
            return false;
    if (term_count)
        return true;
    for (size_t i = 0; i < context->projection->sample_count; i++)
        context->values[i] = dn_waveform_evaluate(waveform, context->times[i],
                                                  context->times[i] + context->time_tolerance);
    if (!add_regressor(context))
        return false;
    dn_spectrum_apply_hilbert_transform(&context->spectrum, context->values);
    return add_regressor(context);
}

dn_status dn_signal_ranking_init(dn_signal_ranking *ranking, const dn_network *network,
                                 const dn_source_scheduler *scheduler, const double *times,
                                 size_t sample_count, const dn_progress_monitor *progress,
                                 dn_arena *arena, dn_error *err) {
    size_t candidate_count;
    *ranking = (dn_signal_ranking){0};
    DN_TRY(dn_network_find_probes(network, "voltages,resistances", arena, &ranking->probes,
                                  &candidate_count, err));
    for (size_t i = 0; i < candidate_count; i++)
        if (dn_network_is_internal_probe(network, ranking->probes[i]))
            ranking->probes[ranking->probe_count++] = ranking->probes[i];
    ranking->values = DN_NEW(arena, double, ranking->probe_count);
    DN_TRY(
        dn_projection_init(&ranking->projection, sample_count, ranking->probe_count, arena, err));

    DN_SCOPED_ARENA(scratch);
    regressor_context context = {
        &ranking->projection, times, DN_NEW(&scratch, double, sample_count),
        .time_tolerance = dn_source_scheduler_get_time_tolerance(scheduler),
        .poller.monitor = *progress};
    DN_TRY(dn_spectrum_init(&context.spectrum, sample_count, &scratch, err));
    for (size_t i = 0; i < scheduler->terminal_count && !ranking->has_too_many_regressors; i++)
        ranking->has_too_many_regressors =
            scheduler->waveforms[i] && !add_source_regressors(&context, scheduler->waveforms[i]);
    ranking->probe_count = ranking->has_too_many_regressors ? 0 : ranking->probe_count;
    return context.poller.is_cancelled ? dn_fail_circuit_cancelled(err) : DN_OK;
}

void dn_signal_ranking_add_sample(dn_signal_ranking *ranking, const dn_transient_solver *solver,
                                  size_t sample) {
    for (size_t i = 0; i < ranking->probe_count; i++) {
        ranking->values[i] = dn_transient_solver_read_probe(solver, ranking->probes[i]);
        if (ranking->probes[i].quantity == DN_NODE_VOLTAGE &&
            fabs(ranking->values[i]) > ranking->max_voltage)
            ranking->max_voltage = fabs(ranking->values[i]);
    }
    if (ranking->probe_count)
        dn_projection_add_sample(&ranking->projection, sample, ranking->values);
}

static int compare_deltas(const void *left, const void *right) {
    const dn_dissimilarity *a = left, *b = right;
    return (a->delta < b->delta) - (a->delta > b->delta);
}

size_t dn_signal_ranking_get_entries(const dn_signal_ranking *ranking, dn_dissimilarity *entries) {
    size_t count = 0;
    for (size_t i = 0; i < ranking->probe_count; i++) {
        bool is_voltage = ranking->probes[i].quantity == DN_NODE_VOLTAGE;
        double scale =
            is_voltage ? ranking->max_voltage : fabs(ranking->projection.first_sample[i]);
        double delta = dn_projection_get_relative_residual(&ranking->projection, i);
        if (isfinite(delta) && dn_projection_get_standard_deviation(&ranking->projection, i) >
                                   MIN_RELATIVE_DEVIATION * scale)
            entries[count++] = (dn_dissimilarity){ranking->probes[i], delta};
    }
    qsort(entries, count, sizeof *entries, compare_deltas);
    return count;
}
