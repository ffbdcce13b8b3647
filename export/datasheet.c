/* datasheet.c: units, ranges, parameters and errors as sanitised text. */
#include "export/datasheet.h"

#include "dynode/physical_summary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool is_safe_character(char c) {
    const bool alphanumeric = (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z');
    return alphanumeric || strchr(" .,:;+-=()[]/%^_'", c);
}

bool dn_is_sanitized(const char *text) {
    while (*text && is_safe_character(*text))
        text++;
    return !*text;
}

void dn_print_sanitized(FILE *stream, const char *text) {
    for (; *text; text++)
        fputc(is_safe_character(*text) ? *text : '_', stream);
}

static void print_signal(FILE *stream, const char *prefix, const char *role, size_t index,
                         const dn_label *label, double minimum, double maximum) {
    fprintf(stream, "%s%s %zu: ", prefix, role, index);
    dn_print_sanitized(stream, label->name);
    fputs(*label->unit ? " in " : "", stream);
    dn_print_sanitized(stream, label->unit);
    if (isfinite(minimum) && isfinite(maximum))
        fprintf(stream, ", trained from %.4g to %.4g", minimum, maximum);
    fputs(".\n", stream);
}

static void print_parameter(FILE *stream, const char *prefix, const dn_parameter *parameter) {
    fprintf(stream, "%sParameter ", prefix);
    dn_print_sanitized(stream, parameter->name);
    fprintf(stream, " = %.6g ", parameter->value);
    dn_print_sanitized(stream, parameter->unit);
    fputs(*parameter->unit ? " (" : "(", stream);
    dn_print_sanitized(stream, parameter->status);
    fputs(").\n", stream);
}

/* Wraps each statement at spaces. */
static void print_physical_summary(FILE *stream, const char *prefix, const dn_model *model) {
    enum { LINE_WIDTH = 80 };
    dn_physical_summary summary;
    if (dn_compute_physical_summary(model, &summary, NULL) != DN_OK) {
        fprintf(stream, "%sThe physical summary could not be computed.\n", prefix);
        return;
    }
    for (size_t i = 0; i < summary.line_count; i++) {
        fprintf(stream, "%s%s:", prefix, summary.lines[i].label);
        size_t column = 0;
        for (char *rest = summary.lines[i].text, *word; (word = strsep(&rest, " "));) {
            if (column + strlen(word) > LINE_WIDTH) {
                fprintf(stream, "\n%s ", prefix);
                column = 0;
            }
            fputc(' ', stream);
            dn_print_sanitized(stream, word);
            column += 1 + strlen(word);
        }
        fputs(".\n", stream);
    }
}

void dn_print_datasheet(FILE *stream, const char *prefix, const dn_model *model) {
    const dn_model_info *info = &model->info;
    fprintf(stream, "%sWritten by dynode " DN_VERSION ". Model: ", prefix);
    dn_print_sanitized(stream, info->structure_name);
    fputs(", ", stream);
    dn_print_sanitized(stream, info->description);
    fputs(".\n", stream);
    for (size_t i = 0; i < info->signals.input_count; i++)
        print_signal(stream, prefix, "Input", i, &info->signals.inputs[i], info->inputs[i].minimum,
                     info->inputs[i].maximum);
    for (size_t i = 0; i < info->signals.output_count; i++)
        print_signal(stream, prefix, "Output", i, &info->signals.outputs[i],
                     info->outputs[i].minimum, info->outputs[i].maximum);
    for (size_t i = 0; info->parameters && i < info->parameter_count; i++)
        print_parameter(stream, prefix, &info->parameters[i]);
    print_physical_summary(stream, prefix, model);
    if (info->provenance.sample_count == 0) {
        fprintf(stream, "%sNot fitted to data, so it has no held-out error.\n", prefix);
        return;
    }
    fprintf(stream, "%sFitted to %" PRIu64 " samples", prefix, info->provenance.sample_count);
    if (info->state_count > 0 &&
        !info->is_speed_assumed) /* a static curve may have had no time axis */
        fprintf(stream, ", %.4g to %.4g s apart,", info->min_sample_interval,
                info->max_sample_interval);
    fputs(" from ", stream);
    dn_print_sanitized(stream, info->provenance.source_names);
    fputs(".\n", stream);
    if (info->state_count > 0 && info->is_speed_assumed)
        fprintf(stream, "%sThe shortest pulse or sample was assumed to last %.4g s.\n", prefix,
                info->min_sample_interval);
    if (info->input_interpolation == DN_INTERPOLATION_HOLD)

        fprintf(stream, "%sIn training, each input was held until the next sample.\n", prefix);
    if (!isnan(info->scores.held_out))
        fprintf(stream,
                "%sHeld-out free-run NRMSE: %.3g. The model is not validated outside the trained "
                "ranges.\n",
                prefix, info->scores.held_out);
}
