/* model_summary.c: a model's structure, signals, training and errors. */
#include "cli/model_summary.h"

#include "cli/physical_summary.h"
#include "cli/print.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static json_t *print_signal(cli_session *cli, bool output, const dn_label *label, double minimum,
                            double maximum) {
    json_t *signal = cli_json_append_object(cli->json, output ? "outputs" : "inputs");
    cli_json_set_string(signal, "name", label->name);
    cli_json_set_string(signal, "unit", label->unit);
    cli_json_set_number(signal, "low", minimum);
    cli_json_set_number(signal, "high", maximum);
    cli_print_text(cli, "%-10s %s", output ? "Output" : "Input", cli_format_label(label).text);
    if (isfinite(maximum - minimum))
        cli_print_text(cli, ", trained from %s to %s",
                       dn_format_quantity(minimum, label->unit).text,
                       dn_format_quantity(maximum, label->unit).text);
    cli_print_text(cli, "\n");
    return signal;
}

static void print_structure(cli_session *cli, const dn_model *model) {
    const dn_model_info *info = dn_model_describe(model);
    static const char *const terminal_names[][2] = {
        {"signal", "a signal block, with no electrical pins (--terminals overrides this)"},
        {"two-terminal", "a two-terminal device"},
        {"transistor", "a transistor"}};
    cli_json_set_string(cli->json, "form", info->structure_name);
    cli_json_set_string(cli->json, "structure", info->description);
    cli_json_set_string(cli->json, "terminals", terminal_names[info->terminals][0]);
    cli_json_set_count(cli->json, "states", info->state_count);
    cli_json_set_count(cli->json, "parameter_count", info->parameter_count);
    cli_json_set_count(cli->json, "warmup", info->warmup_sample_count);
    cli_print_text(cli, "Model      %s: %s; %zu parameters\n", info->structure_name,
                   info->description, info->parameter_count);
    cli_print_text(cli, "Kind       %s\n", terminal_names[info->terminals][1]);
}

static void print_training(cli_session *cli, const dn_model_info *info) {
    const dn_provenance *provenance = &info->provenance;
    char checksum[DN_IDENTIFIER_SIZE];
    snprintf(checksum, sizeof checksum, "%016" PRIx64, provenance->data_checksum);
    cli_json_set_string(cli->json, "sources", provenance->source_names);
    cli_json_set_string(cli->json, "data_checksum", checksum);
    cli_json_set_string(cli->json, "optimizer", provenance->optimizer);
    cli_json_set_string(cli->json, "settings", provenance->hyperparameters);
    cli_json_set_count(cli->json, "seed", provenance->seed);
    cli_json_set_count(cli->json, "iterations", provenance->iteration_count);
    cli_print_text(cli, "Data       %" PRIu64 " samples", provenance->sample_count);
    if (info->state_count > 0) {
        cli_print_text(cli, ", %s%s", info->is_speed_assumed ? "assumed " : "",
                       dn_format_quantity(info->min_sample_interval, "s").text);
        if (info->max_sample_interval > 1.001 * info->min_sample_interval)
            cli_print_text(cli, " to %s", dn_format_quantity(info->max_sample_interval, "s").text);
        cli_print_text(cli, " apart; inputs %s between them",
                       info->input_interpolation == DN_INTERPOLATION_HOLD ? "are held" : "ramp");
    }
    cli_print_text(cli, "\n");
    cli_print_text(cli, "Training   %s, %" PRIu64 " iterations%s%s\n", provenance->optimizer,
                   provenance->iteration_count, *provenance->hyperparameters ? "; " : "",
                   provenance->hyperparameters);
}

static void print_errors(cli_session *cli, const dn_model *model) {
    const dn_model_info *info = dn_model_describe(model);
    const dn_scores *scores = &info->scores;
    const dn_output_info *output = &info->outputs[0];
    const char *unit = info->signals.outputs[0].unit;
    cli_json_set_number(cli->json, "training_nrmse", scores->training);
    cli_json_set_number(cli->json, "held_out_nrmse", scores->held_out);
    cli_json_set_number(cli->json, "held_out_decades", scores->held_out_decades);
    cli_json_set_number(cli->json, "constant_nrmse", scores->constant_baseline);
    cli_json_set_number(cli->json, "memoryless_nrmse", scores->memoryless_baseline);
    cli_json_set_number(cli->json, "noise", output->noise_rms);
    cli_print_text(
        cli, "Error      NRMSE %.3g (%s) in free run on held-out samples, %.3g on the others\n",
        scores->held_out, dn_format_quantity(output->residual_rms, unit).text, scores->training);
    if (isfinite(scores->held_out_decades))
        cli_print_text(cli, "           %.3g decades on a scale that is logarithmic above %s\n",
                       scores->held_out_decades,
                       dn_format_quantity(output->asinh_scale, unit).text);
    cli_print_text(cli, "Compare    a constant scores %.3g there and a memoryless fit %.3g; ",
                   scores->constant_baseline, scores->memoryless_baseline);
    if (isfinite(output->noise_rms))
        cli_print_text(cli, "the noise floor is about %s\n",
                       dn_format_quantity(output->noise_rms, unit).text);
    else
        cli_print_text(cli, "the signal changes too fast to show its noise\n");
    /* Export targets without delays use the first ensemble member with the state structure. */
    bool needs_state_member = strcmp(info->structure_name, "delay") == 0;
    for (const dn_model *member = dn_model_get_next_member(model); member;
         member = dn_model_get_next_member(member)) {
        const dn_model_info *member_info = dn_model_describe(member);
        json_t *entry = cli_json_append_object(cli->json, "runners_up");
        cli_json_set_string(entry, "form", member_info->structure_name);
        cli_json_set_string(entry, "structure", member_info->description);
        cli_json_set_number(entry, "held_out_nrmse", member_info->scores.held_out);
        if (needs_state_member && strcmp(member_info->structure_name, "state") == 0) {
            cli_print_text(cli, "Also kept  state: %s; NRMSE %.3g\n", member_info->description,
                           member_info->scores.held_out);
            needs_state_member = false;
        }
    }
}

void cli_print_model_summary(cli_session *cli, const dn_model *model) {
    const dn_model_info *info = dn_model_describe(model);
    print_structure(cli, model);
    for (size_t i = 0; i < info->signals.input_count; i++)
        print_signal(cli, false, &info->signals.inputs[i], info->inputs[i].minimum,
                     info->inputs[i].maximum);
    for (size_t i = 0; i < info->signals.output_count; i++)
        print_signal(cli, true, &info->signals.outputs[i], info->outputs[i].minimum,
                     info->outputs[i].maximum);
    if (info->provenance.sample_count > 0)
        print_training(cli, info);
    /* NaN after a parameter override. */
    if (info->provenance.sample_count > 0 && !isnan(info->scores.held_out))
        print_errors(cli, model);
    dn_physical_summary summary;
    dn_error cause;
    if (dn_compute_physical_summary(model, &summary, &cause) != DN_OK) {
        cli_warn(cli, "the model has no physical summary: %s", cause.message);
        return;
    }
    cli_print_physical_summary(cli, model, &summary);
    if (info->provenance.sample_count > 0 && !info->is_speed_assumed &&
        summary.retention >= DN_RETENTION_VOLATILE &&
        summary.retention_evidence == DN_EVIDENCE_ASSUMED)
        cli_print_text(cli, "Next       the data leave the retention open; `dynode design` writes "
                            "a waveform that tests it\n");
}
