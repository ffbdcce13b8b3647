/* uncertainty_file.c: reads and writes a dn_uncertainty_record. */
#include "model/uncertainty_file.h"

#include <math.h>

static void serialize_magnitude(dn_serializer *s, hid_t group, const char *name, double *value) {
    dn_serialize_double(s, group, name, value);
    if (!(*value >= 0 && isfinite(*value)))
        dn_serializer_fail(s, "%s=%g must be finite and at least 0", name, *value);
}

static void serialize_gaps(dn_serializer *s, hid_t group, dn_model *model) {
    dn_uncertainty_record *record = &model->uncertainty;
    dn_condition_gap *gaps = record->gaps;
    const size_t count = record->gap_count =
        dn_serialize_count(s, group, "gap_count", record->gap_count, DN_MAX_CONDITION_GAPS);
    if (count == 0)
        return;
    dn_serialize_int_array(s, group, "gap_input", &gaps->input_index, count, sizeof *gaps);
    dn_serialize_double_array(s, group, "gap_low", &gaps->minimum, count, sizeof *gaps);
    dn_serialize_double_array(s, group, "gap_high", &gaps->maximum, count, sizeof *gaps);
    for (size_t i = 0; i < count; i++)
        if ((size_t)gaps[i].input_index >= model->info.signals.input_count)
            dn_serializer_fail(s, "gap_input=%d is not an input", gaps[i].input_index);
}

static void serialize_draws(dn_serializer *s, hid_t group, dn_model *model) {
    dn_uncertainty_record *record = &model->uncertainty;
    const size_t width = model->info.parameter_count;
    record->draw_count = dn_serialize_count(s, group, "draw_count",
                                            record->draw_width == width ? record->draw_count : 0,
                                            DN_MAX_PARAMETER_DRAWS);
    record->draw_width = width;
    const size_t count = record->draw_count * width;
    if (count > 0 && !s->is_writing &&
        !(record->parameter_draws = DN_NEW(&model->arena, double, count)))
        s->status = dn_fail_out_of_memory(s->err);
    if (count > 0)
        dn_serialize_double_array(s, group, "draws", record->parameter_draws, count,
                                  sizeof(double));
}

void dn_serialize_uncertainty_record(dn_serializer *s, hid_t parent, dn_model *model) {
    static const char *const term_names[DN_RESIDUAL_TERM_COUNT] = {
        "constant_variance", "level_variance", "timing_variance"};
    dn_uncertainty_record *record = &model->uncertainty;
    DN_SCOPED_HID group = dn_serialize_group(s, parent, "uncertainty");
    serialize_magnitude(s, group, "min_sweep_period", &record->min_sweep_period);
    serialize_magnitude(s, group, "max_sweep_period", &record->max_sweep_period);
    serialize_magnitude(s, group, "max_rest_duration", &record->max_rest_duration);
    serialize_magnitude(s, group, "max_dwell_duration", &record->max_dwell_duration);
    record->is_data_passive =
        dn_serialize_count(s, group, "is_data_passive", record->is_data_passive, 1);

    record->has_all_levels =
        dn_serialize_count(s, group, "has_all_levels", record->has_all_levels, 1);
    serialize_gaps(s, group, model);
    for (size_t i = 0; i < DN_RESIDUAL_TERM_COUNT; i++)
        serialize_magnitude(s, group, term_names[i], &record->residual_coefficients[i]);
    serialize_magnitude(s, group, "independent_cycle_count", &record->independent_cycle_count);
    serialize_draws(s, group, model);
}
