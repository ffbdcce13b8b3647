/* reference.c: the command reference, marked up for a terminal, for man or as Markdown. */
#include "cli/manual/writers.h"
#include "dynode/util/text.h"

#include <string.h>

typedef enum {
    HEADING,
    SUBHEADING,
    PARAGRAPH,
    CODE,
    TABLE,
    TERM,
    DEFINITION,
    ELEMENT_COUNT
} element_type;

/* The text around an element, and the characters in it that are escaped with a backslash. */
typedef struct {
    const char *before, *after, *escaped;
    size_t wrap_width; /* in characters; 0 for no wrapping */
} markup;

static const markup man[ELEMENT_COUNT] = {
    [HEADING] = {".SH ", "\n", "-\\", 0},       [SUBHEADING] = {".SS ", "\n", "-\\", 0},
    [PARAGRAPH] = {".PP\n\\&", "\n", "-\\", 0}, [CODE] = {".IP\n\\fB", "\\fR\n", "-\\", 0},
    [TABLE] = {".PP\n\\fI", "\\fR\n", "", 0},   [TERM] = {".TP\n\\fB", "\\fR\n", "-\\", 0},
    [DEFINITION] = {"\\&", "\n", "-\\", 0},
};

static const markup markdown[ELEMENT_COUNT] = {
    [HEADING] = {"\n## ", "\n", "", 0},
    [SUBHEADING] = {"\n### ", "\n", "", 0},
    [PARAGRAPH] = {"\n", "\n", "<*", 0},
    [CODE] = {"\n```\n", "\n```\n", "", 0},
    [TABLE] = {"\n| ", " | Meaning |\n|---|---|\n", "", 0},
    [TERM] = {"| `", "` | ", "|", 0},
    [DEFINITION] = {"", " |\n", "|<*", 0},
};

static const markup terminal[ELEMENT_COUNT] = {
    [PARAGRAPH] = {"\n", "\n", "", 0},       [CODE] = {"  ", "\n", "", 0},
    [TABLE] = {"\n", ":\n", "", 0},          [TERM] = {"  ", "\n", "", 0},
    [DEFINITION] = {"      ", "\n", "", 92},
};

typedef struct {
    FILE *stream;
    const markup *elements;
} page;

static void write_element(const page *p, element_type type, const char *text) {
    const markup *m = &p->elements[type];
    fputs(m->before, p->stream);
    for (size_t column = 0; *text; text++, column++)
        if (m->wrap_width && *text == ' ' && column + strcspn(text + 1, " ") >= m->wrap_width) {
            fprintf(p->stream, "%s%s", m->after, m->before);
            column = 0;
        } else {
            fprintf(p->stream, "%s%c", strchr(m->escaped, *text) ? "\\" : "", *text);
        }
    fputs(m->after, p->stream);
}

/* `title` heads the options that precede the table's first section. */
static void write_options(const page *p, const char *title, const cli_option *options) {
    if (options && options->type != CLI_HEADING)
        write_element(p, TABLE, title);
    for (const cli_option *option = options; option && option->name; option++) {
        if (option->type == CLI_HEADING) {
            write_element(p, TABLE, option->help);
            continue;
        }
        char term[DN_TEXT_SIZE] = "";
        if (option->short_name)
            dn_append(term, "", "-%c", option->short_name);
        dn_append(term, ", ", "--%s", option->name);
        if (option->argument)
            dn_append(term, " ", "%s", cli_get_argument_name(option));
        write_element(p, TERM, term);
        write_element(p, DEFINITION, option->help);
    }
}

void cli_write_help(FILE *stream, const cli_command *command) {
    const page p = {stream, terminal};
    fprintf(stream, "%s.\n\nUsage: dynode %s %s\n", command->summary, command->name,
            command->arguments);
    write_options(&p, "Options", command->options);
    for (const cli_option_group *group = cli_option_groups; group->options; group++)
        if (command->groups & group->flag)
            write_options(&p, group->title, group->options);
    write_element(&p, PARAGRAPH, "Example:");
    write_element(&p, CODE, command->example);
}

static void write_command(const page *p, const cli_command *command) {
    char usage[DN_TEXT_SIZE] = "", summary[DN_TEXT_SIZE] = "", shared[DN_TEXT_SIZE] = "";
    dn_append(usage, "", "dynode %s %s", command->name, command->arguments);
    for (const cli_option_group *group = cli_option_groups; group->options; group++)
        if (command->groups & group->flag)
            dn_append(shared, ", ", "%s", group->title);
    dn_append(summary, "", *shared ? "%s. It also takes: %s." : "%s.%s", command->summary, shared);
    write_element(p, SUBHEADING, command->name);
    write_element(p, CODE, usage);
    write_element(p, PARAGRAPH, summary);
    write_options(p, "Options", command->options);
    write_element(p, PARAGRAPH, "Example:");
    write_element(p, CODE, command->example);
}

static void write_terms(const page *p, const char *heading, const char *type,
                        const char *const terms[][2], size_t count) {
    write_element(p, HEADING, heading);
    write_element(p, TABLE, type);
    for (size_t i = 0; i < count; i++) {
        write_element(p, TERM, terms[i][0]);
        write_element(p, DEFINITION, terms[i][1]);
    }
}

static void write_reference(const page *p) {
    static const char *const statuses[][2] = {
        {"0", "success"},
        {"1", "failure"},
        {"2", "usage error"},
        {"130, 143", "interrupted by Ctrl-C or SIGTERM"},
    };
    static const char *const variables[][2] = {
        {"OMP_NUM_THREADS", "the default of --threads"},
        {"DYNODE_ISA", "plain, avx2 or avx512, in place of the widest that the processor has"},
        {"CC", "the C compiler that export runs"},
        {"DYNODE_NGSPICE, DYNODE_PYTHON", "the programs that check an export"},
        {"TMPDIR", "where export keeps its temporary files"},
    };
    write_element(p, PARAGRAPH,
                  "TRACE is a file of measurements: text, Excel, HDF5, MATLAB, NumPy or TDMS.");
    write_element(
        p, PARAGRAPH,
        "DEVICE is a model file, an equation file FILE.eq or the name of a physics model.");
    write_element(p, PARAGRAPH,
                  "Numbers may carry an SI prefix and a unit, as in 200ms, 10k or 0.5%.");
    write_element(p, PARAGRAPH,
                  "An output file is replaced only once the new one is complete. Killing the "
                  "process during the write may "
                  "leave a file ending in .part beside it, which can be deleted.");
    write_element(p, HEADING, "COMMANDS");
    const cli_command *command;
    for (size_t i = 0; (command = cli_get_command(i)); i++)
        write_command(p, command);
    write_element(p, HEADING, "SHARED OPTIONS");
    for (const cli_option_group *group = cli_option_groups; group->options; group++) {
        write_element(p, SUBHEADING, group->title);
        write_options(p, "Options", group->options);
    }
    write_terms(p, "EXIT STATUS", "Status", statuses, DN_ARRAY_LENGTH(statuses));
    write_terms(p, "ENVIRONMENT", "Variable", variables, DN_ARRAY_LENGTH(variables));
}

dn_status cli_write_man(FILE *stream, const void *context, dn_error *err) {
    (void)context, (void)err;
    fputs(".TH DYNODE 1 \"\" \"dynode " DN_VERSION "\"\n"
          ".SH NAME\ndynode \\- differential\\-equation models of devices from measured traces\n"
          ".SH SYNOPSIS\n.B dynode\n.I COMMAND\n.RI [ ARGUMENTS ]\n.SH DESCRIPTION\n"
          "The full manual is installed beside this page, in share/doc/dynode/manual.\n",
          stream);
    write_reference(&(page){stream, man});
    return DN_OK;
}

dn_status cli_write_markdown(FILE *stream, const void *context, dn_error *err) {
    (void)context, (void)err;
    fputs("# Command reference\n\n<!-- Written by `dynode manual markdown`. -->\n", stream);
    write_reference(&(page){stream, markdown});
    return DN_OK;
}
