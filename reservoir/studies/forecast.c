/* forecast.c: synchronising a stream with the data, and then running it on its own predictions. */
#include "reservoir/studies/forecast.h"

#include "dynode/error.h"
#include "reservoir/tasks/draw.h"

#include <math.h>
#include <string.h>

enum {
    FORECAST_COUNT = 10,
    CHUNK_LENGTH = 256,
    MIN_RECORDED_STEPS = 1000,
    MAX_FORECAST_STEPS = 5000
};
static const double max_valid_error = 0.4; /* in standard deviations of the targets */

typedef struct {
    dn_feature_stream *stream;
    const dn_linear_readout *readout;
    const dn_task_dataset *dataset;
    double *variances, *prediction, *inputs; /* [output] */
    double *features;                        /* [CHUNK_LENGTH][feature] */
    double *snapshot; /* the stream's state before next_row; NULL if it cannot be saved */
    const dn_input_sequence *sequence;
    size_t next_row;
} forecaster;

static bool is_prediction_valid(const forecaster *self, size_t row) {
    const size_t output_count = self->dataset->output_count;
    double sum = 0;
    for (size_t i = 0; i < output_count; i++) {
        const double error = self->prediction[i] - self->dataset->targets[row * output_count + i];
        sum += self->variances[i] > 0 ? error * error / self->variances[i] : 0;
    }
    return !(sum > max_valid_error * max_valid_error * (double)output_count); /* or it is missing */
}

/* Gives the stream the true inputs of its sequence before `row`. It needs all of them, because a
 * non-volatile device may remember any. Rows must not decrease from call to call. */
static dn_status synchronize_stream(forecaster *self, size_t row, dn_error *err) {
    dn_feature_stream *stream = self->stream;
    const dn_input_sequence *sequence = self->dataset->sequences;
    while (row >= sequence->first_row + sequence->length)
        sequence++;
    if (sequence == self->sequence && self->snapshot && self->next_row > sequence->first_row) {
        stream->transfer_state(stream, self->snapshot, false);
    } else {
        stream->restart(stream, (size_t)(sequence - self->dataset->sequences));
        self->sequence = sequence;
        self->next_row = sequence->first_row;
    }
    while (self->next_row < row) {
        const dn_input_sequence chunk = {
            row - self->next_row < CHUNK_LENGTH ? row - self->next_row : CHUNK_LENGTH,
            .inputs = sequence->inputs +
                      (self->next_row - sequence->first_row) * self->dataset->channel_count};
        DN_TRY(stream->advance(stream, &chunk, self->features, err));
        self->next_row += chunk.length;
    }
    if (self->snapshot)
        stream->transfer_state(stream, self->snapshot, true);
    return DN_OK;
}

/* The input of first_row is the last true one. With `record` the forecast continues after it has
 * become invalid. */
static dn_status run_forecast(forecaster *self, size_t first_row, size_t *valid_step_count,
                              double *record, dn_error *err) {
    const dn_task_dataset *dataset = self->dataset;
    DN_TRY(synchronize_stream(self, first_row, err));
    const dn_input_sequence *sequence = self->sequence;
    size_t end_row = sequence->first_row + sequence->length;
    while (dataset->roles[end_row - 1] != DN_ROW_TEST)
        end_row--;
    dn_input_sequence inputs = {1, .inputs = sequence->inputs + (first_row - sequence->first_row) *
                                                                    dataset->channel_count};
    const dn_task_dataset one_row = {.predicts_increments = true,
                                     .output_count = dataset->output_count,
                                     .sequence_count = 1,
                                     .row_count = 1,
                                     .sequences = &inputs};

    *valid_step_count = 0;
    bool is_valid = true;
    for (size_t row = first_row; row < end_row && row - first_row < (is_valid ? MAX_FORECAST_STEPS
                                                                     : record ? MIN_RECORDED_STEPS
                                                                              : 0);
         row++) {
        DN_TRY(self->stream->advance(self->stream, &inputs, self->features, err));
        const dn_feature_matrix last = {.values = self->features};
        dn_linear_readout_predict(self->readout, &one_row, &last, self->prediction);
        is_valid = is_valid && is_prediction_valid(self, row);
        *valid_step_count += is_valid;
        if (record)
            memcpy(record + row * dataset->output_count, self->prediction,
                   dataset->output_count * sizeof(double));
        inputs.inputs =
            memcpy(self->inputs, self->prediction, dataset->output_count * sizeof(double));
    }
    return DN_OK;
}

dn_status dn_measure_valid_steps(dn_feature_stream *stream, const dn_linear_readout *readout,
                                 const dn_task_dataset *dataset, double *valid_step_count,
                                 double *first_forecast, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    forecaster self = {stream, readout, dataset, dn_compute_target_variances(dataset, &scratch)};
    self.prediction = DN_NEW(&scratch, double, dataset->output_count);
    self.inputs = DN_NEW(&scratch, double, dataset->output_count);
    self.features = DN_NEW(&scratch, double, CHUNK_LENGTH * readout->feature_count);
    if (stream->transfer_state)
        self.snapshot = DN_NEW(&scratch, double, stream->transfer_state(stream, NULL, true));
    size_t *test_rows = DN_NEW(&scratch, size_t, dataset->row_count), test_row_count = 0;
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    for (size_t row = 0; row < dataset->row_count; row++)
        if (dataset->roles[row] == DN_ROW_TEST)
            test_rows[test_row_count++] = row;
    for (size_t i = 0; first_forecast && i < dataset->row_count * dataset->output_count; i++)
        first_forecast[i] = NAN;
    *valid_step_count = 0;
    for (size_t i = 0; i < FORECAST_COUNT; i++) {
        size_t count;
        DN_TRY(run_forecast(&self, test_rows[i * test_row_count / 2 / FORECAST_COUNT], &count,
                            i == 0 ? first_forecast : NULL, err));
        *valid_step_count += (double)count / FORECAST_COUNT;
    }
    return DN_OK;
}

dn_status dn_recompute_features_with_input_noise(dn_feature_stream *stream,
                                                 const dn_reservoir *reservoir,
                                                 dn_task_dataset *dataset, uint64_t seed,
                                                 dn_arena *arena, dn_feature_matrix *features,
                                                 dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    dn_linear_readout readout;
    double *predicted = DN_NEW(&scratch, double, dataset->row_count * dataset->output_count);
    if (!predicted)
        return dn_fail_out_of_memory(err);
    DN_TRY(dn_linear_readout_fit(reservoir, dataset, 0, features, NULL, &scratch, &readout, err));
    dn_linear_readout_predict(&readout, dataset, features, predicted);
    const double nmse =
        fmin(dn_compute_metrics(dataset, 0, DN_ROW_TRAINING, predicted, NULL).loss, 1);
    DN_TRY(dn_add_input_noise(dataset, nmse, seed, arena, err));
    for (size_t i = 0; i < dataset->sequence_count; i++) {
        const dn_input_sequence *sequence = &dataset->sequences[i];
        stream->restart(stream, i);
        DN_TRY(stream->advance(stream, sequence,
                               features->values + sequence->first_row * features->column_count,
                               err));
    }
    return DN_OK;
}
