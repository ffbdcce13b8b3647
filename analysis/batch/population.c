/* population.c: statistics over the saved models of a batch. Network weights are not comparable,
 * so every model is simulated under one stimulus and the responses are compared. */
#include "analysis/batch/device_files.h"
#include "base/statistics.h"
#include "dynode/run.h"
#include "dynode/util/text.h"
#include "model/model.h"

#include <math.h>
#include <string.h>

enum { MAX_RESPONSE_SAMPLES = 1000 };

/* For an even count, the mean of the two middle values. Reorders `values`. */
static double compute_median(double *values, size_t count) {
    return (dn_compute_quantile(values, count, 0.5 - 1e-9) +
            dn_compute_quantile(values, count, 0.5 + 1e-9)) /
           2;
}

/* Returns NULL if the quantity is new and the table is full. */
static dn_batch_quantity *find_or_add_quantity(dn_batch *batch, const char *name,
                                               const char *unit) {
    dn_batch_quantity *quantity = batch->quantities;
    for (; quantity < batch->quantities + batch->quantity_count; quantity++)
        if (strcmp(quantity->label.name, name) == 0 && strcmp(quantity->label.unit, unit) == 0)
            return quantity;
    if (batch->quantity_count == DN_BATCH_MAX_QUANTITIES)
        return NULL;
    batch->quantity_count++;
    dn_append(quantity->label.name, "", "%s", name);
    dn_append(quantity->label.unit, "", "%s", unit);
    return quantity;
}

static void set_value(dn_batch *batch, dn_batch_device *device, const char *name, const char *unit,
                      double value) {
    const dn_batch_quantity *quantity = find_or_add_quantity(batch, name, unit);
    if (quantity)
        device->values[quantity - batch->quantities] = value;
}

static dn_status load_device_values(dn_batch *batch, dn_batch_device *device, dn_error *err) {
    DN_SCOPED_MODEL model = NULL;
    DN_TRY(dn_model_load(device->model_path, &model, err));
    const dn_model_info *info = dn_model_describe(model);
    const char *unit = info->signals.outputs->unit;
    memcpy(device->structure_name, info->structure_name, sizeof device->structure_name);
    device->input_range = *info->inputs;
    device->warnings = dn_load_device_warnings(device, &batch->arena);
    device->values[DN_BATCH_HELD_OUT_NRMSE] = info->scores.held_out;
    device->values[DN_BATCH_TRAINING_NRMSE] = info->scores.training;
    device->values[DN_BATCH_MEMORYLESS_NRMSE] = info->scores.memoryless_baseline;
    set_value(batch, device, "output_low", unit, info->outputs->minimum);
    set_value(batch, device, "output_high", unit, info->outputs->maximum);
    set_value(batch, device, "noise", unit, info->outputs->noise_rms);
    for (size_t i = 0; info->parameters && i < info->parameter_count; i++) {
        const dn_parameter *parameter = &info->parameters[i];
        if (strcmp(parameter->status, "fitted") == 0)
            set_value(batch, device, parameter->name, parameter->unit, parameter->value);
    }
    return DN_OK;
}

/* NaN for a device that failed. */
static double get_input_span(const dn_batch_device *device) {
    return *device->structure_name ? device->input_range.maximum - device->input_range.minimum
                                   : NAN;
}

/* The first device with the median input span; NULL if all failed. */
static const dn_batch_device *find_median_device(const dn_batch *batch, double *buffer) {
    for (size_t i = 0; i < batch->device_count; i++)
        buffer[i] = get_input_span(&batch->devices[i]);
    const double median = dn_compute_quantile(buffer, batch->device_count, 0.5);
    const dn_batch_device *best = NULL;
    for (size_t i = 0; i < batch->device_count; i++) {
        const double span = get_input_span(&batch->devices[i]);
        if (span <= median && (!best || span > get_input_span(best)))
            best = &batch->devices[i];
    }
    return best;
}

static bool covers_stimulus(const dn_input_info *trained, const dn_input_info *stimulus) {
    const double margin = 0.1 * (trained->maximum - trained->minimum);
    return stimulus->minimum >= trained->minimum - margin &&
           stimulus->maximum <= trained->maximum + margin &&
           !(stimulus->max_slew_rate > 4 * trained->max_slew_rate);
}

/* One sample from each of `count` equal intervals. Golden-ratio offsets avoid aliasing with a
 * periodic stimulus. */
static double *subsample_values(const double *values, size_t length, size_t count,
                                dn_arena *arena) {
    const double ratio = (sqrt(5) - 1) / 2;
    double *samples = values ? DN_NEW(arena, double, count) : NULL;
    for (size_t k = 0; samples && k < count; k++)
        samples[k] =
            values[(k * length + (size_t)(fmod((double)k * ratio, 1) * (double)length)) / count];
    return samples;
}

static double *simulate_response(dn_batch *batch, const dn_batch_device *device,
                                 const dn_traces *stimulus) {
    DN_SCOPED_MODEL model = NULL;
    DN_SCOPED_TRACES(response);
    if (dn_model_load(device->model_path, &model, NULL) != DN_OK ||
        dn_simulate(model, stimulus, NULL, &response, NULL) != DN_OK ||
        strcmp(response.signals.outputs->unit, stimulus->signals.outputs->unit) != 0)
        return NULL;
    return subsample_values(response.traces->outputs[0], response.traces->length,
                            batch->stimulus.sample_count, &batch->arena);
}

/* Pass 0 loads the models and pass 1 simulates them. */
static dn_status report_progress(const dn_batch *batch, const dn_progress_monitor *progress,
                                 int pass, size_t index, dn_error *err) {
    if (dn_update_progress(progress, (pass + (double)index / (double)batch->device_count) / 2, NAN))
        return DN_OK;
    return dn_fail(err, DN_ERR_CANCELLED, "the batch summary was cancelled; the models are saved");
}

/* The stimulus is the longest trace of its source device. */
static dn_status simulate_devices(dn_batch *batch, const dn_progress_monitor *progress,
                                  dn_error *err) {
    DN_SCOPED_TRACES(traces);
    dn_batch_stimulus *stimulus = &batch->stimulus;
    const dn_batch_device *source = stimulus->source;
    const dn_read_options options = dn_get_device_read_options(batch, source->group_path);
    if (dn_traces_read_all(&source->path, 1, &options, &traces, NULL) != DN_OK)
        return DN_OK;
    dn_trace *longest = traces.traces;
    for (dn_trace *trace = traces.traces; trace < traces.traces + traces.count; trace++)
        longest = trace->length > longest->length ? trace : longest;
    const size_t length = longest->length;
    const size_t count = length < MAX_RESPONSE_SAMPLES ? length : MAX_RESPONSE_SAMPLES;
    stimulus->sample_count = count;
    stimulus->input_label = *traces.signals.inputs;
    stimulus->output_label = *traces.signals.outputs;
    stimulus->time = subsample_values(longest->time, length, count, &batch->arena);
    stimulus->input = subsample_values(longest->inputs[0], length, count, &batch->arena);
    stimulus->median_response = DN_NEW(&batch->arena, double, count);
    for (size_t i = 0; i < batch->device_count; i++) {
        dn_batch_device *device = &batch->devices[i];
        DN_TRY(report_progress(batch, progress, 1, i, err));
        if (*device->structure_name && covers_stimulus(&device->input_range, &source->input_range))
            device->response =
                simulate_response(batch, device, &(dn_traces){traces.signals, 1, longest});
    }
    return DN_OK;
}

static void compare_responses(dn_batch *batch, double *buffer) {
    const size_t sample_count = batch->stimulus.sample_count;
    double *median = batch->stimulus.median_response;
    dn_moments median_moments = {0};
    for (size_t k = 0; k < sample_count; k++) {
        for (size_t i = 0; i < batch->device_count; i++)
            buffer[i] = batch->devices[i].response ? batch->devices[i].response[k] : NAN;
        median[k] = compute_median(buffer, batch->device_count);
        dn_moments_add(&median_moments, median[k]);
    }
    for (size_t i = 0; i < batch->device_count; i++) {
        dn_batch_device *device = &batch->devices[i];
        if (!device->response)
            continue;
        dn_moments product = {0}, difference = {0};
        for (size_t k = 0; k < sample_count; k++) {
            dn_moments_add(&product, device->response[k] * median[k]);
            dn_moments_add(&difference, device->response[k] - median[k]);
        }
        device->values[DN_BATCH_GAIN] =
            product.mean / pow(dn_get_root_mean_square(&median_moments), 2);
        device->values[DN_BATCH_RELATIVE_DEVIATION] =
            dn_get_root_mean_square(&difference) / dn_get_standard_deviation(&median_moments);
    }
}

static void compute_statistics(dn_batch *batch, size_t quantity_index, double *buffer) {
    dn_batch_quantity *quantity = &batch->quantities[quantity_index];
    dn_moments moments = {0};
    for (size_t i = 0; i < batch->device_count; i++)
        dn_moments_add(&moments, buffer[i] = batch->devices[i].values[quantity_index]);
    const size_t count = quantity->device_count = moments.count;
    quantity->median = compute_median(buffer, batch->device_count);
    quantity->mean = count ? moments.mean : NAN;
    quantity->standard_deviation =
        count > 1 ? sqrt(moments.squared_deviation_sum / (double)(count - 1)) : NAN;
    quantity->minimum = count ? moments.minimum : NAN;
    quantity->maximum = count ? moments.maximum : NAN;
}

dn_status dn_batch_summarize(dn_batch *batch, const dn_progress_monitor *progress, dn_error *err) {
    static const char *const common_names[] = {[DN_BATCH_HELD_OUT_NRMSE] = "held_out_nrmse",
                                               [DN_BATCH_TRAINING_NRMSE] = "training_nrmse",
                                               [DN_BATCH_MEMORYLESS_NRMSE] = "memoryless_nrmse",
                                               [DN_BATCH_GAIN] = "gain",
                                               [DN_BATCH_RELATIVE_DEVIATION] = "departure"};
    const size_t pending_count = dn_batch_count_devices(batch, DN_BATCH_PENDING);
    if (pending_count > 0)
        return dn_fail(err, DN_ERR_ARG, "%zu of %zu devices have status DN_BATCH_PENDING",
                       pending_count, batch->device_count);
    double *buffer = DN_NEW(&batch->arena, double, batch->device_count);
    if (!buffer)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < DN_ARRAY_LENGTH(common_names); i++)
        find_or_add_quantity(batch, common_names[i], "");
    for (size_t i = 0; i < batch->device_count; i++) {
        dn_batch_outcome *outcome = &batch->outcomes[i];
        DN_TRY(report_progress(batch, progress, 0, i, err));
        for (size_t k = 0; k < DN_BATCH_MAX_QUANTITIES; k++)
            batch->devices[i].values[k] = NAN;
        if (outcome->status != DN_BATCH_FAILED &&
            load_device_values(batch, &batch->devices[i], &outcome->error) != DN_OK)
            outcome->status = DN_BATCH_FAILED;
    }
    batch->stimulus.source = find_median_device(batch, buffer);
    if (batch->stimulus.source)
        DN_TRY(simulate_devices(batch, progress, err));
    if (batch->arena.failed)
        return dn_fail_out_of_memory(err);
    compare_responses(batch, buffer);
    for (size_t i = 0; i < batch->quantity_count; i++)
        compute_statistics(batch, i, buffer);
    return DN_OK;
}
