/* command.h: the description of a command, and the session in which it runs. */
#ifndef DN_CLI_COMMAND_H
#define DN_CLI_COMMAND_H

#include "dynode/callbacks.h"
#include "dynode/model.h"
#include "dynode/report.h"
#include "dynode/trace_io.h"
#include "dynode/util/memory.h"

#include <jansson.h>
#include <stddef.h>

/* Each comment gives the C type of the option's value. */
typedef enum {
    CLI_FLAG,             /* bool */
    CLI_TEXT,             /* const char * */
    CLI_LIST,             /* cli_list; the option may be repeated */
    CLI_INTEGER,          /* size_t, from 0 */
    CLI_POSITIVE_INTEGER, /* size_t, from 1 */
    CLI_NUMBER,           /* double, with an optional SI prefix and unit */
    CLI_POSITIVE_NUMBER,  /* the same, above 0 */
    CLI_CHOICE,           /* int or enum: the index of the word in `argument`, as in "a|b|c" */
    CLI_HEADING,          /* no value: a row made by CLI_SECTION */
} cli_option_type;

typedef struct {
    const char **items;
    size_t count;
} cli_list;

typedef struct {
    const char *name; /* NULL ends a table */
    cli_option_type type;
    size_t offset;        /* of the value in the command's settings */
    const char *argument; /* shown in the help. For a number, SECONDS, VOLTS, HERTZ and OHMS also
                           * fix the unit; a choice that starts with | has no word for 0. */
    const char *help;
    char short_name;
    bool required;
    const char *field; /* the library writes this option as options.FIELD; default: `name` */
} cli_option;

/* A table row that starts a titled section of options in the help and the manual. */
#define CLI_SECTION(title)                                                                         \
    { "", CLI_HEADING, .help = (title) }

/* Groups of options that several commands share; their values are in the session. */
enum { CLI_READS_TRACES = 1, CLI_REPORTS = 2, CLI_COMPUTES = 4, CLI_TAKES_DEVICE = 8 };

typedef struct cli_command cli_command;

typedef struct {
    const cli_command *command;
    cli_list arguments;
    cli_list set_options;   /* names of the options on the command line */
    cli_list string_values; /* the values of those options that may name a file */
    bool as_json;
    json_t *json; /* printed at the end if as_json */
    const char *report_path;
    dn_report *report; /* NULL without --report */
    dn_logger logger;  /* to pass to the library */
    size_t seed, thread_count;
    dn_read_options read;
    cli_list inputs, outputs, units;
    cli_list parameter_overrides;
    int rank, rank_count; /* of MPI, once initialised; only rank 0 prints */
    int exit_status;      /* of a command that returns DN_OK */
    dn_arena arena;       /* freed when the command has ended */
    dn_error *err;
} cli_session;

struct cli_command {
    const char *name;
    int sort_order; /* in the list of commands */
    const char *summary, *arguments, *example;
    size_t min_argument_count, max_argument_count;
    int groups;
    const cli_option *options;
    size_t settings_size; /* the settings start zeroed */
    /* DN_ERR_ARG is reported as a usage error, and DN_ERR_CANCELLED by the signal's exit status. */
    dn_status (*run)(cli_session *cli, void *settings);
};

#define CLI_COMMAND(name) extern const cli_command cli_##name##_command;
#include "cli/command_list.inc"
#undef CLI_COMMAND

/* The commands by increasing sort_order. NULL after the last. */
const cli_command *cli_get_command(size_t position);

/* Whether the option was on the command line. */
bool cli_is_option_set(const cli_session *cli, const char *name);

/* Parses a list such as "0.1,200m" into an array in the session's arena. */
dn_status cli_parse_number_list(cli_session *cli, const char *option, const char *text,
                                double **values, size_t *count);

#endif
