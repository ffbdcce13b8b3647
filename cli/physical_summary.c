/* physical_summary.c: a model's physical summary as text and JSON. */
#include "cli/physical_summary.h"

#include "cli/print.h"

#include <math.h>

static double mark_absent(double value) { return value != 0 ? value : NAN; }

static json_t *create_json(const dn_model_info *info, const dn_physical_summary *s) {
    const struct {
        const char *key;
        double value;
    } numbers[] = {{"relaxation_time", s->relaxation_time},
                   {"retained_fraction", s->retained_fraction},
                   {"probed_rest", s->probed_rest_duration},
                   {"trained_rest", s->trained_rest_duration},
                   {"sweep_period", s->sweep_period},
                   {"set_voltage", s->set_voltage},
                   {"reset_voltage", s->reset_voltage},
                   {"negative_coercive_voltage", s->negative_coercive_voltage},
                   {"positive_coercive_voltage", s->positive_coercive_voltage},
                   {"threshold_voltage", s->threshold_voltage},
                   {"min_read_level", s->min_read_level},
                   {"max_read_level", s->max_read_level},
                   {"min_current", mark_absent(info->setup.min_current)},
                   {"max_current", mark_absent(info->setup.max_current)},
                   {"current_offset", mark_absent(info->setup.current_offset)},
                   {"stray_capacitance", mark_absent(info->setup.stray_capacitance)},
                   {"voltage_noise", mark_absent(info->setup.voltage_noise)},
                   {"drain_bias", mark_absent(info->drain_bias)}};
    json_t *object = json_object();
    cli_json_set_string(object, "retention", dn_get_retention_name(s->retention));
    cli_json_set_string(object, "passivity", dn_get_passivity_name(s->passivity));
    for (size_t i = 0; i < DN_ARRAY_LENGTH(numbers); i++)
        cli_json_set_number(object, numbers[i].key, numbers[i].value);
    cli_json_set_string(object, "retention_evidence", dn_get_evidence_name(s->retention_evidence));
    cli_json_set_string(object, "switching_evidence", dn_get_evidence_name(s->switching_evidence));
    cli_json_set_string(object, "passivity_evidence", dn_get_evidence_name(s->passivity_evidence));
    cli_json_set_string(object, "drain_bias_evidence",
                        dn_get_evidence_name(info->drain_bias_evidence));
    json_object_set_new(object, "speed_assumed", json_boolean(info->is_speed_assumed));
    return object;
}

void cli_print_physical_summary(cli_session *cli, const dn_model *model,
                                const dn_physical_summary *summary) {
    json_object_set_new(cli->json, "physical", create_json(dn_model_describe(model), summary));
    for (size_t i = 0; i < summary->line_count; i++)
        cli_print_text(cli, "%-10s %s\n", summary->lines[i].label, summary->lines[i].text);
}
