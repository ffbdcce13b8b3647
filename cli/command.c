/* command.c: the list of commands. */
#include "cli/command.h"

static const cli_command *const commands[] = {
#define CLI_COMMAND(name) &cli_##name##_command,
#include "cli/command_list.inc"
};

static size_t get_position(size_t index) {
    size_t position = 0;
    for (size_t other = 0; other < DN_ARRAY_LENGTH(commands); other++)
        position += commands[other]->sort_order < commands[index]->sort_order + (other < index);
    return position;
}

const cli_command *cli_get_command(size_t position) {
    for (size_t i = 0; i < DN_ARRAY_LENGTH(commands); i++)
        if (get_position(i) == position)
            return commands[i];
    return NULL;
}
