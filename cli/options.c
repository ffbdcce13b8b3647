/* options.c: option tables for popt, and the conversion of their values. */
#include "cli/options.h"

#include "cli/traces.h"
#include "dynode/quantity.h"
#include "dynode/util/text.h"

#include <math.h>
#include <popt.h>
#include <string.h>

enum { HELP_VALUE = CLI_MAX_OPTIONS + 1 };

static const cli_option report_options[] = {
    {"json", CLI_FLAG, offsetof(cli_session, as_json),
     .help = "print the result as one JSON object"},
    {"report", CLI_TEXT, offsetof(cli_session, report_path), "FILE.html",
     .help = "write a summary and plots as one HTML page"},
    {0},
};

static const cli_option compute_options[] = {
    {"seed", CLI_INTEGER, offsetof(cli_session, seed), "N",
     .help = "seed the random number generators (default: 0)"},
    {"threads", CLI_POSITIVE_INTEGER, offsetof(cli_session, thread_count), "N",
     .help = "use this many threads (default: one for each core)", .field = "thread_count"},
    {0},
};

static const cli_option device_options[] = {
    {"set", CLI_LIST, offsetof(cli_session, parameter_overrides), "NAME=VALUE",
     .help = "set a parameter of a physics model, or R_s for a series resistor; may be repeated",
     .field = "overrides"},
    {0},
};

const cli_option_group cli_option_groups[] = {
    {CLI_TAKES_DEVICE, "Device options", device_options},
    {CLI_READS_TRACES, "Trace options", cli_trace_options},
    {CLI_COMPUTES, "Computing options", compute_options},
    {CLI_REPORTS, "Reporting options", report_options},
    {0},
};

const char *cli_get_argument_name(const cli_option *option) {
    return option->argument ? option->argument + (*option->argument == '|') : NULL;
}

static void add_options(cli_option_set *set, const cli_option *options) {
    for (const cli_option *option = options; option && option->name; option++)
        if (option->type != CLI_HEADING)
            set->items[set->count++] = option;
}

cli_option_set cli_collect_options(const cli_command *command) {
    cli_option_set set = {0};
    add_options(&set, command->options);
    set.own_count = set.count;
    for (const cli_option_group *group = cli_option_groups; group->options; group++)
        if (command->groups & group->flag)
            add_options(&set, group->options);
    return set;
}

static const char *copy_string(cli_session *cli, const char *text) {
    return dn_arena_copy(&cli->arena, text, strlen(text) + 1, 1);
}

/* `capacity` is the number of words on the command line. */
static void append_item(cli_session *cli, cli_list *list, const char *text, int capacity) {
    if (!list->items)
        list->items = DN_NEW(&cli->arena, const char *, capacity);
    if (list->items)
        list->items[list->count++] = copy_string(cli, text);
}

static dn_status reject_value(cli_session *cli, const cli_option *option, const char *text,
                              const char *expected) {
    return dn_fail(cli->err, DN_ERR_ARG, "--%s takes %s, not '%s'", option->name, expected, text);
}

static dn_status convert_choice(cli_session *cli, const cli_option *option, const char *text,
                                int *field) {
    size_t length = strlen(text);
    const char *word = option->argument;
    for (*field = 0; *word; ++*field) {
        size_t size = strcspn(word, "|");
        if (length > 0 && size == length && strncmp(word, text, length) == 0)
            return DN_OK;
        word += size + (word[size] == '|');
    }
    return reject_value(cli, option, text, cli_get_argument_name(option));
}

static const char *get_unit(const cli_option *option) {
    static const char *const units[][2] = {
        {"SECONDS", "s"}, {"VOLTS", "V"}, {"HERTZ", "Hz"}, {"OHMS", "Ohm"}};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(units); i++)
        if (strcmp(option->argument, units[i][0]) == 0)
            return units[i][1];
    return NULL;
}

static dn_status convert_number(cli_session *cli, const cli_option *option, const char *text,
                                void *field) {
    double value;
    bool is_number = dn_parse_quantity(text, get_unit(option), &value);
    bool must_be_positive =
        option->type == CLI_POSITIVE_INTEGER || option->type == CLI_POSITIVE_NUMBER;
    if (option->type == CLI_NUMBER || option->type == CLI_POSITIVE_NUMBER) {
        if (!is_number || (must_be_positive && value <= 0))
            return reject_value(cli, option, text,
                                must_be_positive ? "a number above 0" : "a number");
        *(double *)field = value;
        return DN_OK;
    }
    if (!is_number || value < must_be_positive || value >= 0x1p53 || value != floor(value))
        return reject_value(cli, option, text,
                            must_be_positive ? "a positive whole number" : "a whole number");
    *(size_t *)field = (size_t)value;
    return DN_OK;
}

static dn_status convert_value(cli_session *cli, const cli_option *option, const char *text,
                               void *field, int argc) {
    append_item(cli, &cli->set_options, option->name, argc);
    if ((option->type == CLI_TEXT || option->type == CLI_LIST) && field != &cli->report_path)
        append_item(cli, &cli->string_values, text, argc);
    switch (option->type) {
    case CLI_FLAG:
        *(bool *)field = true;
        return DN_OK;
    case CLI_TEXT:
        *(const char **)field = copy_string(cli, text);
        return DN_OK;
    case CLI_LIST:
        append_item(cli, field, text, argc);
        return DN_OK;
    case CLI_CHOICE:
        return convert_choice(cli, option, text, field);
    default:
        return convert_number(cli, option, text, field);
    }
}

static dn_status read_options(cli_session *cli, const cli_option_set *set, poptContext context,
                              int argc, void *settings, bool *is_help_requested) {
    int found;
    while ((found = poptGetNextOpt(context)) > 0) {
        *is_help_requested = found == HELP_VALUE;
        if (*is_help_requested)
            return DN_OK;
        const cli_option *option = set->items[found - 1];
        char *base = found <= set->own_count ? settings : (void *)cli;
        char *text = poptGetOptArg(context);
        dn_status status = convert_value(cli, option, text, base + option->offset, argc);
        free(text);
        DN_TRY(status);
    }
    if (found != -1)
        return dn_fail(cli->err, DN_ERR_ARG, "%s: %s", poptBadOption(context, 0),
                       poptStrerror(found));
    for (const char *word; (word = poptGetArg(context));)
        append_item(cli, &cli->arguments, word, argc);
    return cli->arena.failed ? dn_fail_out_of_memory(cli->err) : DN_OK;
}

static dn_status check_required(const cli_command *command, cli_session *cli) {
    enum { MAX_THREAD_COUNT = 1024 };
    size_t count = cli->arguments.count;
    if (count < command->min_argument_count || count > command->max_argument_count)
        return dn_fail(cli->err, DN_ERR_ARG, "too %s arguments; usage: dynode %s %s",
                       count < command->min_argument_count ? "few" : "many", command->name,
                       command->arguments);
    for (const cli_option *o = command->options; o && o->name; o++)
        if (o->required && !cli_is_option_set(cli, o->name))
            return dn_fail(cli->err, DN_ERR_ARG, "%s%s %s is required", o->short_name ? "-" : "--",
                           o->short_name ? (const char[]){o->short_name, 0} : o->name, o->argument);
    if (cli->thread_count > MAX_THREAD_COUNT)
        return dn_fail(cli->err, DN_ERR_ARG, "--threads is at most %d", MAX_THREAD_COUNT);
    return DN_OK;
}

dn_status cli_parse_command_line(cli_session *cli, int argc, const char **argv, void *settings,
                                 bool *is_help_requested) {
    const cli_option_set set = cli_collect_options(cli->command);
    struct poptOption table[CLI_MAX_OPTIONS + 2] = {
        {"help", 'h', POPT_ARG_NONE, .val = HELP_VALUE}};
    for (int i = 0; i < set.count; i++)
        table[i + 1] = (struct poptOption){
            set.items[i]->name, set.items[i]->short_name,
            set.items[i]->type == CLI_FLAG ? POPT_ARG_NONE : POPT_ARG_STRING, .val = i + 1};
    poptContext context = poptGetContext(NULL, argc, argv, table, POPT_CONTEXT_NO_EXEC);
    dn_status status = read_options(cli, &set, context, argc, settings, is_help_requested);
    poptFreeContext(context);
    return status != DN_OK || *is_help_requested ? status : check_required(cli->command, cli);
}

/* The option whose field is the first `length` characters of `field`, or NULL. */
static const cli_option *find_field(const cli_option_set *set, const char *field, size_t length) {
    for (int i = 0; i < set->count; i++) {
        const char *name = set->items[i]->field ? set->items[i]->field : set->items[i]->name;
        if (strlen(name) == length && strncmp(name, field, length) == 0)
            return set->items[i];
    }
    return NULL;
}

/* Appends the flag for `field`, with the first command that has it unless `command` does. */
static bool append_flag(cli_message *message, const cli_command *command, const char *field,
                        size_t length) {
    const cli_command *candidate = command;
    for (size_t position = 0; candidate; candidate = cli_get_command(position++)) {
        const cli_option_set set = cli_collect_options(candidate);
        const cli_option *option = find_field(&set, field, length);
        if (option && candidate == command)
            dn_append(message->text, "", "--%s", option->name);
        else if (option)
            dn_append(message->text, "", "`dynode %s --%s`", candidate->name, option->name);
        if (option)
            return true;
    }
    return false;
}

cli_message cli_translate_message(const cli_command *command, const char *message) {
    static const char PREFIX[] = "options.";
    cli_message result = {""};
    const char *rest = message;
    for (const char *match; (match = strstr(rest, PREFIX));) {
        const char *field = match + strlen(PREFIX);
        const size_t length = strspn(field, "abcdefghijklmnopqrstuvwxyz0123456789_");
        /* Inside a path or a quotation, the text is the user's. */
        const bool starts_word = match == message || strchr(" (", match[-1]);
        dn_append(result.text, "", "%.*s", (int)(match - rest), rest);
        if (!starts_word || !append_flag(&result, command, field, length))
            dn_append(result.text, "", "%.*s", (int)(field + length - match), match);
        rest = field + length;
    }
    dn_append(result.text, "", "%s", rest);
    return result;
}

bool cli_is_option_set(const cli_session *cli, const char *name) {
    for (size_t i = 0; i < cli->set_options.count; i++)
        if (strcmp(cli->set_options.items[i], name) == 0)
            return true;
    return false;
}

dn_status cli_parse_number_list(cli_session *cli, const char *option, const char *text,
                                double **values, size_t *count) {
    char *rest = dn_arena_copy(&cli->arena, text, strlen(text) + 1, 1);
    *values = DN_NEW(&cli->arena, double, strlen(text) + 1);
    if (cli->arena.failed)
        return dn_fail_out_of_memory(cli->err);
    for (*count = 0; rest; ++*count)
        if (!dn_parse_quantity(strsep(&rest, ","), NULL, *values + *count))
            return dn_fail(cli->err, DN_ERR_ARG, "--%s takes numbers between commas, not '%s'",
                           option, text);
    return DN_OK;
}
