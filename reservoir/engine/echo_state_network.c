/* echo_state_network.c: a sparse random network of leaky tanh units (Jaeger 2001). */
#include "reservoir/engine/echo_state_network.h"

#include "dynode/error.h"
#include "reservoir/engine/encoder.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { POLL_INTERVAL = 64 };

typedef struct {
    dn_feature_stream stream;
    dn_esn_realization realization;
    const dn_task_dataset *dataset;
    dn_progress_tracker *tracker;
    size_t unit_count, connection_count;
    size_t *source_units;        /* [unit][connection] */
    double *recurrent_weights;   /* [unit][connection] */
    double *input_weights;       /* [channel + 1][unit]; the biases are last */
    double *state, *activations; /* [unit] */
    dn_arena arena;
} echo_state_network;

static void multiply_by_recurrent_weights(const echo_state_network *self) {
    for (size_t unit = 0, k = 0; unit < self->unit_count; unit++) {
        double sum = 0;
        for (size_t i = 0; i < self->connection_count; i++, k++)
            sum += self->recurrent_weights[k] * self->state[self->source_units[k]];
        self->activations[unit] = sum;
    }
}

/* The geometric mean of the growth per multiplication, which converges for complex eigenvalues. */
static double estimate_spectral_radius(const echo_state_network *self, dn_random *random) {
    enum { TRANSIENT_COUNT = 50, ITERATION_COUNT = 150 };
    double log_growth = 0;
    for (size_t unit = 0; unit < self->unit_count; unit++)
        self->state[unit] = dn_random_draw_normal(random);
    for (int iteration = -TRANSIENT_COUNT; iteration < ITERATION_COUNT; iteration++) {
        multiply_by_recurrent_weights(self);
        const double norm = cblas_dnrm2((int)self->unit_count, self->activations, 1);
        for (size_t unit = 0; unit < self->unit_count; unit++)
            self->state[unit] = self->activations[unit] / norm;
        log_growth += iteration < 0 ? 0 : log(norm);
    }
    return exp(log_growth / ITERATION_COUNT);
}

static void draw_weights(const echo_state_network *self) {
    const dn_esn_settings *settings = &self->realization.settings;
    const size_t channel_count = self->dataset->channel_count,
                 weight_count = self->unit_count * self->connection_count;
    dn_random random = dn_create_reservoir_random_stream(self->realization.seed, DN_RANDOM_ESN, 0);
    for (size_t k = 0; k < weight_count; k++) {
        self->source_units[k] = dn_random_draw_index(&random, self->unit_count);
        self->recurrent_weights[k] = dn_random_draw_normal(&random);
    }
    cblas_dscal((int)weight_count,
                settings->spectral_radius / estimate_spectral_radius(self, &random),
                self->recurrent_weights, 1);
    for (size_t k = 0; k < (channel_count + 1) * self->unit_count; k++)
        self->input_weights[k] = (2 * dn_random_draw_uniform(&random) - 1) *
                                 (k < channel_count * self->unit_count
                                      ? settings->input_scale / sqrt((double)channel_count)
                                      : settings->bias_scale);
}

static void restart_network(dn_feature_stream *stream, size_t index) {
    (void)index;
    const echo_state_network *self = (echo_state_network *)stream;
    memset(self->state, 0, self->unit_count * sizeof(double));
}

static dn_status advance_network(dn_feature_stream *stream, const dn_input_sequence *sequence,
                                 double *features, dn_error *err) {
    const echo_state_network *self = (echo_state_network *)stream;
    const size_t channel_count = self->dataset->channel_count, unit_count = self->unit_count;
    for (size_t step = 0; step < sequence->length; step++) {
        if (step % POLL_INTERVAL == 0)
            DN_TRY(dn_check_cancellation(self->tracker, err));
        multiply_by_recurrent_weights(self);
        for (size_t c = 0; c <= channel_count; c++) {
            const double input =
                c == channel_count
                    ? 1
                    : 2 * dn_normalize_input(self->dataset,
                                             sequence->inputs[step * channel_count + c],
                                             self->realization.input_ranges[c]) -
                          1;
            for (size_t unit = 0; unit < unit_count; unit++)
                self->activations[unit] += input * self->input_weights[c * unit_count + unit];
        }
        for (size_t unit = 0; unit < unit_count; unit++)
            *features++ = self->state[unit] += self->realization.settings.leak_rate *
                                               (tanh(self->activations[unit]) - self->state[unit]);
    }
    return DN_OK;
}

static size_t transfer_state(dn_feature_stream *stream, double *values, bool is_saving) {
    const echo_state_network *self = (echo_state_network *)stream;
    return dn_transfer_values(self->state, self->unit_count, values, 0, is_saving);
}

static void destroy_network(dn_feature_stream *stream) {
    dn_arena_free(&((echo_state_network *)stream)->arena);
    free(stream);
}

dn_status dn_create_esn_stream(const dn_esn_realization *realization,
                               const dn_task_dataset *dataset, dn_progress_tracker *tracker,
                               dn_feature_stream **out, dn_error *err) {
    const size_t unit_count = realization->settings.unit_count;
    echo_state_network *self = malloc(sizeof *self);
    *out = (dn_feature_stream *)self;
    if (!self)
        return dn_fail_out_of_memory(err);
    *self = (echo_state_network){
        {restart_network, advance_network, destroy_network, transfer_state},
        *realization,
        dataset,
        tracker,
        unit_count,
        unit_count < DN_ESN_MAX_CONNECTIONS ? unit_count : DN_ESN_MAX_CONNECTIONS};
    self->source_units = DN_NEW(&self->arena, size_t, unit_count * self->connection_count);
    self->recurrent_weights = DN_NEW(&self->arena, double, unit_count * self->connection_count);
    self->input_weights = DN_NEW(&self->arena, double, (dataset->channel_count + 1) * unit_count);
    self->state = DN_NEW(&self->arena, double, unit_count);
    self->activations = DN_NEW(&self->arena, double, unit_count);
    if (self->arena.failed)
        return dn_fail_out_of_memory(err);
    draw_weights(self);
    return DN_OK;
}

dn_status dn_compute_esn_features(const dn_esn_realization *realization,
                                  const dn_task_dataset *dataset, size_t segment_count,
                                  dn_progress_tracker *tracker, dn_arena *arena,
                                  dn_feature_matrix *out, dn_error *err) {
    const size_t unit_count = realization->settings.unit_count;
    DN_SCOPED_FEATURE_STREAM stream = NULL;
    DN_TRY(dn_create_esn_stream(realization, dataset, tracker, &stream, err));
    *out = (dn_feature_matrix){.column_count =
                                   unit_count * (dataset->is_classification ? segment_count : 1)};
    out->values = DN_NEW(arena, double, dataset->row_count * out->column_count);
    for (size_t index = 0; index < dataset->sequence_count; index++) {
        DN_SCOPED_ARENA(scratch);
        const dn_input_sequence *sequence = &dataset->sequences[index];
        double *states = DN_NEW(&scratch, double, sequence->length *unit_count);
        if (!states || !out->values)
            return dn_fail_out_of_memory(err);
        stream->restart(stream, index);
        DN_TRY(stream->advance(stream, sequence, states, err));
        dn_store_sequence_features(dataset, sequence, states, unit_count, segment_count,
                                   out->values, out->column_count);
    }
    return DN_OK;
}
