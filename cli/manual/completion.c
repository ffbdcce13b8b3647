/* completion.c: a bash script that completes commands, options and their choices. */
#include "cli/manual/writers.h"

#include <string.h>

static void write_options(FILE *stream, const cli_command *command) {
    const cli_option_set set = cli_collect_options(command);
    for (int i = 0; i < set.count; i++)
        if (set.items[i]->type == CLI_CHOICE)
            fprintf(stream, "    %s:--%s:*) words='%s' ;;\n", command->name, set.items[i]->name,
                    cli_get_argument_name(set.items[i]));
    fprintf(stream, "    %s:*:-*) words='--help", command->name);
    for (int i = 0; i < set.count; i++)
        fprintf(stream, " --%s", set.items[i]->name);
    fputs("' ;;\n", stream);
}

/* A usage such as "man|markdown|bash" starts with the words that the first argument may be. */
static void write_first_argument(FILE *stream, const cli_command *command) {
    const int length = (int)strspn(command->arguments, "abcdefghijklmnopqrstuvwxyz0123456789-|");
    if (length > 0)
        fprintf(stream, "    %s:%s:*) words='%.*s' ;;\n", command->name, command->name, length,
                command->arguments);
}

dn_status cli_write_completion(FILE *stream, const void *context, dn_error *err) {
    (void)context, (void)err;
    const cli_command *command;
    fputs("# Written by `dynode manual bash`. Where it has no word to offer, bash offers files.\n"
          "_dynode() {\n"
          "    local words='' command=${COMP_WORDS[1]}\n"
          "    ((COMP_CWORD > 1)) || command=''\n"
          "    case $command:$3:$2 in\n"
          "    :*) words='--help --version",
          stream);
    for (size_t i = 0; (command = cli_get_command(i)); i++)
        fprintf(stream, " %s", command->name);
    fputs("' ;;\n", stream);
    for (size_t i = 0; (command = cli_get_command(i)); i++) {
        write_options(stream, command);
        write_first_argument(stream, command);
    }
    fputs("    esac\n"
          "    mapfile -t COMPREPLY < <(compgen -W \"${words//|/ }\" -- \"$2\")\n"
          "}\n"
          "complete -o default -F _dynode dynode\n",
          stream);
    return DN_OK;
}
