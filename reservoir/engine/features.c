/* features.c: simulating each sequence on each array and pooling. */
#include "reservoir/engine/features.h"

#include "base/parallel.h"
#include "dynode/error.h"
#include "reservoir/engine/array_stream.h"
#include "reservoir/engine/device_array.h"

#include <math.h>
#include <omp.h>
#include <string.h>

/* The work for one array. Each worker simulates every worker_count-th sequence on its own back end.
 */
typedef struct {
    const dn_task_dataset *dataset;
    const dn_value_range *input_ranges;
    const dn_device_array *array;
    dn_progress_tracker *tracker;
    uint64_t seed, noise_seed;
    size_t segment_count, worker_count;
    dn_value_range *levels; /* [worker]: the range of its stimuli */
    double *values;         /* the array's first column */
    size_t column_count;    /* over all arrays */
} feature_job;

static size_t count_array_features(const dn_device_array *array, size_t segment_count,
                                   const dn_task_dataset *dataset) {
    return dn_count_readings_per_step(array) * dn_compute_input_routing(array, dataset).pass_count *
           (dataset->is_classification ? segment_count : 1);
}

size_t dn_count_features(const dn_reservoir *reservoir, const dn_task_dataset *dataset) {
    size_t column_count = 0;
    for (size_t b = 0; b < reservoir->array_count; b++)
        column_count +=
            count_array_features(&reservoir->arrays[b], reservoir->segment_count, dataset);
    return column_count;
}

void dn_store_sequence_features(const dn_task_dataset *dataset, const dn_input_sequence *sequence,
                                const double *values, size_t width, size_t segment_count,
                                double *first_column, size_t column_count) {
    const size_t length = sequence->length;
    double *row = first_column + sequence->first_row * column_count;
    for (size_t step = 0; !dataset->is_classification && step < length; step++)
        memcpy(row + step * column_count, values + step * width, width * sizeof(double));
    for (size_t segment = 0; dataset->is_classification && segment < segment_count;
         segment++, row += width) {
        const size_t first = segment * length / segment_count,
                     next = (segment + 1) * length / segment_count;
        const size_t count = next > first ? next - first : 1;
        for (size_t step = first; step < first + count; step++)
            for (size_t i = 0; i < width; i++)
                row[i] += values[step * width + i] / (double)count;
    }
}

static dn_status simulate_sequence(const feature_job *job, dn_array_stream *stream, size_t index,
                                   dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const dn_input_sequence *sequence = &job->dataset->sequences[index];
    const size_t width = dn_count_readings_per_step(job->array),
                 pass_count = stream->encoder.routing.pass_count;
    dn_pulse_train stimulus;
    double *readings = DN_NEW(&scratch, double, pass_count * sequence->length * width);
    if (!readings)
        return dn_fail_out_of_memory(err);
    dn_array_stream_restart(stream, job->noise_seed, index);
    DN_TRY(dn_array_stream_advance(stream, sequence, &scratch, &stimulus, readings, err));
    for (size_t pass = 0; pass < pass_count; pass++)
        dn_store_sequence_features(
            job->dataset, sequence, readings + pass * sequence->length * width, width,
            job->segment_count, job->values + pass * job->segment_count * width, job->column_count);
    return DN_OK;
}

static dn_status run_worker(void *context, size_t worker, dn_error *err) {
    const feature_job *job = context;
    DN_SCOPED_ARRAY_STREAM(stream);
    DN_TRY(dn_array_stream_init(&stream, job->array, job->dataset, job->input_ranges, job->seed,
                                job->tracker, err));
    for (size_t index = worker; index < job->dataset->sequence_count; index += job->worker_count)
        DN_TRY(simulate_sequence(job, &stream, index, err));
    job->levels[worker] = stream.level_range;
    return DN_OK;
}

static dn_value_range compute_drive_range(const feature_job *job) {
    dn_value_range levels = job->levels[0];
    for (size_t worker = 1; worker < job->worker_count; worker++)
        levels = dn_extend_range(dn_extend_range(levels, job->levels[worker].minimum),
                                 job->levels[worker].maximum);
    return dn_add_node_offsets(job->array, job->seed, levels);
}

dn_value_range *dn_select_input_ranges(const dn_reservoir *reservoir,
                                       const dn_task_dataset *dataset, dn_arena *arena) {
    const dn_coupling *coupling = reservoir->array_count ? reservoir->arrays[0].coupling : NULL;
    return coupling && coupling->input_ranges
               ? dn_arena_copy(arena, coupling->input_ranges, coupling->channel_count,
                               sizeof(dn_value_range))
               : dn_compute_input_ranges(dataset, arena);
}

dn_status dn_compute_reservoir_features(const dn_reservoir_realization *realization,
                                        const dn_task_dataset *dataset, uint64_t noise_seed,
                                        dn_progress_tracker *tracker, dn_arena *arena,
                                        dn_feature_matrix *out, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const dn_reservoir *reservoir = realization->reservoir;

    *out = (dn_feature_matrix){.column_count = dn_count_features(reservoir, dataset),
                               .clipped_count =
                                   dn_count_clipped_inputs(dataset, realization->input_ranges)};
    const size_t thread_count = omp_in_parallel() ? 1 : (size_t)omp_get_max_threads();
    feature_job job = {dataset,
                       realization->input_ranges,
                       .tracker = tracker,
                       .segment_count = reservoir->segment_count,
                       .column_count = out->column_count,
                       .worker_count = dataset->sequence_count < thread_count
                                           ? dataset->sequence_count
                                           : thread_count};
    job.levels = DN_NEW(&scratch, dn_value_range, job.worker_count);
    job.values = out->values = DN_NEW(arena, double, dataset->row_count * out->column_count);
    if (!job.levels || !job.values)
        return dn_fail_out_of_memory(err);
    for (size_t b = 0; b < reservoir->array_count; b++) {
        const dn_device_array *array = job.array = &reservoir->arrays[b];
        job.seed = dn_derive_array_seed(realization->seed, b);
        job.noise_seed = dn_derive_array_seed(noise_seed, b);
        DN_TRY(dn_run_parallel(run_worker, &job, job.worker_count, 0, err));
        out->drive_ranges[b] = compute_drive_range(&job);
        job.values += count_array_features(array, reservoir->segment_count, dataset);
    }
    return DN_OK;
}

dn_status dn_compute_input_features(const dn_task_dataset *dataset, size_t window_count,
                                    dn_arena *arena, dn_feature_matrix *out, dn_error *err) {
    const size_t channel_count = dataset->channel_count;
    *out = (dn_feature_matrix){.column_count = window_count * channel_count};
    if (!(out->values = DN_NEW(arena, double, dataset->row_count * out->column_count)))
        return dn_fail_out_of_memory(err);
    for (const dn_input_sequence *s = dataset->sequences;
         s < dataset->sequences + dataset->sequence_count; s++) {
        double *row = out->values + s->first_row * out->column_count;
        if (dataset->is_classification)
            dn_store_sequence_features(dataset, s, s->inputs, channel_count, window_count,
                                       out->values, out->column_count);
        for (size_t k = 0; !dataset->is_classification && k < s->length; k++)
            for (size_t tap = 0; tap < window_count; tap++, row += channel_count)
                memcpy(row, s->inputs + (k > tap ? k - tap : 0) * channel_count,
                       channel_count * sizeof(double));
    }
    return DN_OK;
}
