/* validate.c: limits of a reservoir's configuration, and extrapolation warnings. */
#include "reservoir/engine/validate.h"

#include "dynode/quantity.h"
#include "model/model.h"
#include "reservoir/engine/backend.h"
#include "reservoir/engine/coupling.h"
#include "reservoir/engine/features.h"

#include <math.h>

enum { MAX_SLOTS = 4096, MAX_READS = 64, MAX_SEGMENTS = 1024, MAX_SUBSTEPS = 100000 };
enum { MIN_CONVERTER_BITS = 2, MAX_CONVERTER_BITS = 24 };

/* Of the trained range's width. The default levels span that range exactly. */
static const double drive_range_margin = 0.005;

static bool is_profile_in_range(const dn_node_profile *profile, double minimum, double maximum) {
    for (size_t i = 0; i < profile->count && i < DN_MAX_PROFILE_VALUES; i++)
        if (!(profile->values[i] >= minimum && profile->values[i] <= maximum))
            return false;
    return profile->count <= DN_MAX_PROFILE_VALUES;
}

#define REQUIRE(condition, ...)                                                                    \
    if (!(condition))                                                                              \
    return dn_fail(err, DN_ERR_ARG, __VA_ARGS__)
#define REQUIRE_COUNT(owner, member, maximum)                                                      \
    REQUIRE((owner)->member >= 1 && (owner)->member <= (maximum),                                  \
            "options." #member "=%zu is outside [1, %d]", (owner)->member, maximum)

static dn_status validate_coupling(const dn_device_array *array, dn_error *err) {
    if (array->encoding != DN_ENCODE_COUPLED) {
        REQUIRE(
            array->coupling_gain == 0 && !array->converter_bits && !array->coupling &&
                !array->is_memoryless,
            "options.coupling_gain and options.converter_bits require options.encoding=coupled");
        return DN_OK;
    }
    REQUIRE(array->model, "options.encoding=coupled cannot be used with options.network");
    const size_t feature_count = array->node_count * array->slot_count;
    REQUIRE(feature_count <= DN_MAX_COUPLED_FEATURES,
            "options.node_count times options.slot_count is %zu, above the limit of %d for coupled "
            "nodes",
            feature_count, DN_MAX_COUPLED_FEATURES);
    REQUIRE(!array->coupling || array->coupling->feature_count == feature_count,
            "options.node_count and options.slot_count cannot change after training");
    REQUIRE(array->read_count == 1 && dn_device_array_count_signals(array) == array->node_count,
            "coupled nodes are each read once, so options.read_count and options.read_line_count "
            "do not apply");
    REQUIRE(array->offsets.count == 0, "options.offsets do not apply to coupled nodes, whose "
                                       "levels span options.low_level to options.high_level");
    REQUIRE(fabs(array->coupling_gain) <= 100, "options.coupling_gain=%g is outside [-100, 100]",
            array->coupling_gain);
    REQUIRE(!array->converter_bits || (array->converter_bits >= MIN_CONVERTER_BITS &&
                                       array->converter_bits <= MAX_CONVERTER_BITS),
            "options.converter_bits=%zu is outside [%d, %d]", array->converter_bits,
            MIN_CONVERTER_BITS, MAX_CONVERTER_BITS);
    return DN_OK;
}

static dn_status validate_array(const dn_device_array *array, dn_error *err) {
    REQUIRE(!array->model != !array->backend_factory,
            "a device array requires either a model or a network");
    REQUIRE(array->node_count >= 1 && array->node_count <= DN_MAX_RESERVOIR_NODES,
            "options.node_count gives a device array %zu nodes, outside [1, %d]", array->node_count,
            DN_MAX_RESERVOIR_NODES);
    REQUIRE_COUNT(array, slot_count, MAX_SLOTS);
    REQUIRE_COUNT(array, read_count, MAX_READS);
    REQUIRE(array->step_duration > 0 && isfinite(array->step_duration),
            "options.step_duration=%g must be positive and finite", array->step_duration);
    REQUIRE(array->duty_cycle > 0 && array->duty_cycle <= 1,
            "options.duty_cycle=%g is outside (0, 1]", array->duty_cycle);
    REQUIRE(isfinite(array->low_level + array->high_level + array->rest_level) &&
                array->low_level != array->high_level,
            "options.low_level=%g and options.high_level=%g must be finite and differ",
            array->low_level, array->high_level);
    REQUIRE(is_profile_in_range(&array->offsets, -1e100, 1e100), "options.offsets must be finite");
    REQUIRE(is_profile_in_range(&array->time_scales, 1e-4, 1e4),
            "options.time_scales, or options.step_duration divided by options.pulse_widths, must "
            "lie in [1e-4, 1e4]");
    double min_time_scale = array->time_scales.count ? INFINITY : 1;
    for (size_t i = 0; i < array->time_scales.count; i++)
        min_time_scale = fmin(min_time_scale, array->time_scales.values[i]);
    const double max_duration =
        array->model && (array->uses_fixed_steps || array->model->timing.tap_count > 1)
            ? MAX_SUBSTEPS * min_time_scale * array->model->timing.max_step
            : INFINITY;
    REQUIRE(array->step_duration <= max_duration,
            "options.step_duration=%g s exceeds this model's limit of %g s (%d substeps)",
            array->step_duration, max_duration, MAX_SUBSTEPS);
    REQUIRE(array->variation >= 0 && array->variation <= 1,
            "options.variation=%g is outside [0, 1]", array->variation);
    REQUIRE(array->read_noise >= 0 && array->read_noise <= 1,
            "options.read_noise=%g is outside [0, 1]", array->read_noise);
    REQUIRE(array->noise_floor >= 0, "noise_floor=%g is negative", array->noise_floor);
    return validate_coupling(array, err);
}

dn_status dn_validate_reservoir(const dn_reservoir *reservoir, const dn_task_dataset *dataset,
                                dn_error *err) {
    REQUIRE(reservoir->array_count <= DN_MAX_DEVICE_ARRAYS,
            "array_count=%zu exceeds the limit of %d", reservoir->array_count,
            DN_MAX_DEVICE_ARRAYS);
    for (size_t i = 0; i < reservoir->array_count; i++) {
        const dn_coupling *coupling = reservoir->arrays[i].coupling;
        DN_TRY(validate_array(&reservoir->arrays[i], err));
        REQUIRE(!coupling || coupling->channel_count == dataset->channel_count,
                "the reservoir was trained on %zu input signals, but the task has %zu",
                coupling->channel_count, dataset->channel_count);
    }
    REQUIRE_COUNT(reservoir, segment_count, MAX_SEGMENTS);
    REQUIRE(!reservoir->has_regularization || reservoir->regularization >= 0,
            "options.regularization=%g is negative", reservoir->regularization);
    const size_t feature_count = dn_count_features(reservoir, dataset);
    REQUIRE(
        feature_count <= DN_MAX_FEATURES,
        "the readout would have %zu features, above the limit of %d; reduce "
        "options.read_line_count, options.slot_count, options.read_count or options.segment_count",
        feature_count, DN_MAX_FEATURES);
    return DN_OK;
}

void dn_log_drive_warnings(const dn_reservoir *reservoir, const dn_value_range *drive_ranges,
                           const dn_logger *logger) {
    for (size_t i = 0; i < reservoir->array_count; i++) {
        const dn_device_array *array = &reservoir->arrays[i];
        if (array->backend_factory)
            array->backend_factory->log_warnings(array->backend_factory, logger);
        if (!array->model || array->model->info.provenance.sample_count == 0)
            continue;
        const dn_model_info *info = &array->model->info;
        const dn_input_info *trained = &info->inputs[0];
        const dn_value_range drive = drive_ranges[i];
        const char *unit = info->signals.inputs[0].unit;
        const double excess =
            fmax(trained->minimum - drive.minimum, drive.maximum - trained->maximum);
        if (!dn_model_is_input_in_range(array->model, 0, drive.minimum, drive_range_margin) ||
            !dn_model_is_input_in_range(array->model, 0, drive.maximum, drive_range_margin))
            dn_log_warning(logger,
                           "device %zu is driven from %s to %s, outside its trained range of %s to "
                           "%s by %.0f %% of that range; the model extrapolates there",
                           i + 1, dn_format_quantity(drive.minimum, unit).text,
                           dn_format_quantity(drive.maximum, unit).text,
                           dn_format_quantity(trained->minimum, unit).text,
                           dn_format_quantity(trained->maximum, unit).text,
                           ceil(100 * (excess / (trained->maximum - trained->minimum))));
        const double pulse_duration =
            array->step_duration * array->duty_cycle / (double)array->slot_count;
        if (pulse_duration < 0.5 * info->min_sample_interval)
            dn_log_warning(
                logger,
                "device %zu receives pulses of %s, but was trained with a sample interval of %s",
                i + 1, dn_format_quantity(pulse_duration, "s").text,
                dn_format_quantity(info->min_sample_interval, "s").text);
    }
}
