/* manual.c: writes the option tables out for man, for the manual and for the shell. */
#include "cli/manual/writers.h"
#include "dynode/util/atomic_file.h"

#include <string.h>

typedef struct {
    const char *path;
} settings;

static const cli_option options[] = {
    {"out", CLI_TEXT, offsetof(settings, path), "FILE",
     "write to this file (default: standard output)", .short_name = 'o'},
    {0},
};

static dn_status run(cli_session *cli, void *opaque) {
    static const struct {
        const char *name;
        dn_file_writer *write;
    } formats[] = {
        {"man", cli_write_man}, {"markdown", cli_write_markdown}, {"bash", cli_write_completion}};
    const settings *s = opaque;
    const char *name = cli->arguments.items[0];
    for (size_t i = 0; i < DN_ARRAY_LENGTH(formats); i++)
        if (strcmp(name, formats[i].name) == 0)
            return s->path ? dn_write_atomically(s->path, formats[i].write, NULL, cli->err)
                           : formats[i].write(stdout, NULL, cli->err);
    return dn_fail(cli->err, DN_ERR_ARG, "the format is one of %s, not '%s'",
                   cli_manual_command.arguments, name);
}

const cli_command cli_manual_command = {
    .name = "manual",
    .sort_order = 200,
    .summary = "Write all commands and options as a man page, as Markdown or as bash completion",
    .arguments = "man|markdown|bash",
    .example = "source <(dynode manual bash)",
    .min_argument_count = 1,
    .max_argument_count = 1,
    .options = options,
    .settings_size = sizeof(settings),
    .run = run,
};
