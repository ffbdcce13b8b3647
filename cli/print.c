/* print.c: standard output, warnings and JSON members. */
#include "cli/print.h"

#include "cli/options.h"
#include "cli/progress.h"

#include <math.h>
#include <stdarg.h>

void cli_print_text(const cli_session *cli, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!cli->as_json && cli->rank == 0)
        vprintf(format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    if (cli->report)
        vfprintf(dn_report_get_transcript(cli->report), format, arguments);
    va_end(arguments);
}

static json_t *get_or_create_array(json_t *object, const char *key) {
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

void cli_log_warning(void *context, const char *message) {
    cli_session *cli = context;
    if (cli->rank > 0)
        return;
    const cli_message translated = cli_translate_message(cli->command, message);
    cli_progress_erase();
    fflush(stdout);
    fprintf(stderr, "Note: %s\n", translated.text);
    cli_json_append_string(cli->json, "notes", translated.text);
    if (cli->report)
        dn_report_add_warning(cli->report, translated.text);
}

void cli_json_set_number(json_t *object, const char *key, double value) {
    json_object_set_new(object, key, isfinite(value) ? json_real(value) : json_null());
}

void cli_json_set_count(json_t *object, const char *key, size_t value) {
    json_object_set_new(object, key, json_integer((json_int_t)value));
}

void cli_json_set_string(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, json_string(text));
}

void cli_json_append_string(json_t *object, const char *key, const char *text) {
    json_array_append_new(get_or_create_array(object, key), json_string(text));
}

json_t *cli_json_append_object(json_t *object, const char *key) {
    json_t *added = json_object();
    return json_array_append_new(get_or_create_array(object, key), added) == 0 ? added : NULL;
}

cli_label_text cli_format_label(const dn_label *label) {
    cli_label_text out;
    snprintf(out.text, sizeof out.text, *label->unit ? "%s (%s)" : "%s%s", label->name,
             label->unit);
    return out;
}
