/* netlist_file.c: reads and writes a network as a table of branches. */
#include "circuits/network/netlist_file.h"

#include "model/drawn_states.h"

#include "datasets/column_names.h"
#include "datasets/number.h"
#include "datasets/tokenized_lines.h"
#include "datasets/units.h"
#include "dynode/error.h"
#include "dynode/quantity.h"
#include "dynode/util/atomic_file.h"

#include <csv.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

enum { MAX_COLUMNS = 32 };

typedef enum { COLUMN_UNNAMED, COLUMN_IGNORED, COLUMN_DEVICE, COLUMN_PARAMETER } column_role;
typedef enum { LINE_GROUND, LINE_SOURCE, LINE_DEVICE, LINE_BRANCH } line_kind;

typedef struct {
    dn_netlist_builder *builder;
    size_t column_count; /* 0 before a heading line */
    size_t from, to;     /* the column indices of the nodes */
    dn_heading columns[MAX_COLUMNS];
    column_role roles[MAX_COLUMNS];
} netlist_parser;

static bool matches_keyword(const char *token, const char *keyword) {
    return strcasecmp(token, keyword) == 0;
}

static dn_status append_token(char *list, const char *separator, const char *token, dn_error *err) {
    if (strlen(list) + strlen(token) + 2 > DN_TEXT_SIZE)
        return dn_fail(err, DN_ERR_DATA, "the line is longer than %d characters", DN_TEXT_SIZE);
    if (*token)
        dn_append_text(list, DN_TEXT_SIZE, separator, "%s", token);
    return DN_OK;
}

static dn_status join_tokens(const dn_tokenized_line *line, size_t first_index,
                             const char *separator, char *list, dn_error *err) {
    for (size_t i = first_index; i < line->token_count; i++)
        DN_TRY(append_token(list, separator, line->tokens[i], err));
    return DN_OK;
}

/* Returns the index of the first token that is `keyword` or `synonym`, or the token count. */
static size_t find_keyword(const dn_tokenized_line *line, const char *keyword,
                           const char *synonym) {
    size_t i = 0;
    while (i < line->token_count && !matches_keyword(line->tokens[i], keyword) &&
           !matches_keyword(line->tokens[i], synonym))
        i++;
    return i;
}

/* A first column without a heading holds row numbers. */
static column_role classify_column(const char *heading, size_t index) {
    if (!*heading)
        return index == 0 ? COLUMN_IGNORED : COLUMN_UNNAMED;
    if (dn_contains_word(heading, "note notes comment comments remark remarks name id"))
        return COLUMN_IGNORED;
    return matches_keyword(heading, "device") || matches_keyword(heading, "model")
               ? COLUMN_DEVICE
               : COLUMN_PARAMETER;
}

static line_kind classify_line(const char *first_token) {
    static const char *const keywords[] = {
        [LINE_GROUND] = "ground", [LINE_SOURCE] = "drive", [LINE_DEVICE] = "device"};
    line_kind kind = 0;
    while (kind < LINE_BRANCH && !matches_keyword(first_token, keywords[kind]))
        kind++;
    return kind;
}

static dn_status read_heading(netlist_parser *parser, const dn_tokenized_line *line,
                              dn_error *err) {
    if (line->token_count > MAX_COLUMNS)
        return dn_fail(err, DN_ERR_DATA, "the heading has more than %d columns", MAX_COLUMNS);
    parser->column_count = line->token_count;
    parser->from = find_keyword(line, "from", "source");
    parser->to = find_keyword(line, "to", "target");
    for (size_t i = 0; i < line->token_count; i++) {
        /* Only a bracketed unit is parsed, so that V_T is not read as a voltage in tesla. */
        const char *token = line->tokens[i];
        parser->columns[i] = (dn_heading){.multiplier = 1, .divisor = 1};
        if (strpbrk(token, "(["))
            parser->columns[i] = dn_parse_heading(token);
        else
            snprintf(parser->columns[i].label.name, DN_NAME_SIZE, "%s", token);
        if (matches_keyword(parser->columns[i].label.name, "resistance"))
            snprintf(parser->columns[i].label.name, DN_NAME_SIZE, "r");
        parser->roles[i] = classify_column(parser->columns[i].label.name, i);
    }
    return DN_OK;
}

static dn_status append_cell_override(char *overrides, const dn_heading *column, const char *token,
                                      dn_error *err) {
    char override[DN_TEXT_SIZE], scaled[DN_NUMBER_SIZE];
    double value;
    if (column->multiplier != column->divisor && dn_parse_number(token, &value)) {
        dn_format_number(value * column->multiplier / column->divisor, scaled);
        token = scaled;
    }
    snprintf(override, sizeof override, "%s=%s", column->label.name, token);
    return append_token(overrides, ",", override, err);
}

static dn_status read_branch(netlist_parser *parser, const dn_tokenized_line *line, dn_error *err) {
    char overrides[DN_TEXT_SIZE] = "";
    const char *device = NULL;
    if (line->token_count <= parser->from || line->token_count <= parser->to)
        return dn_fail(err, DN_ERR_DATA, "a branch requires two nodes, as in '1 2 threshold'");
    for (size_t i = 0; i < line->token_count; i++) {
        const char *token = line->tokens[i];
        const column_role role = i < parser->column_count ? parser->roles[i] : COLUMN_UNNAMED;
        bool is_override = token[strcspn(token, ":=")] == '=';
        double resistance;
        if (!*token || i == parser->from || i == parser->to || role == COLUMN_IGNORED)
            continue;
        if (is_override)
            DN_TRY(append_token(overrides, ",", token, err));
        else if (role == COLUMN_PARAMETER)
            DN_TRY(append_cell_override(overrides, &parser->columns[i], token, err));
        else if (!device || (matches_keyword(device, "resistor") &&
                             dn_parse_quantity(token, "Ohm", &resistance)))
            device = token;
        else
            return dn_fail(err, DN_ERR_DATA,
                           "'%.40s' is not NAME=VALUE and its column has no heading", token);
    }
    if (!device && strncasecmp(overrides, "r=", 2) == 0)
        device = "resistor";
    return dn_builder_add_branch(parser->builder, line->tokens[parser->from],
                                 line->tokens[parser->to], device, overrides, err);
}

/* Without a heading line, empty tokens are only alignment. */
static dn_tokenized_line remove_empty_tokens(dn_tokenized_line line) {
    size_t token_count = 0;
    for (size_t i = 0; i < line.token_count; i++)
        if (*line.tokens[i])
            line.tokens[token_count++] = line.tokens[i];
    line.token_count = token_count;
    return line;
}

static dn_status read_line(void *context, const dn_tokenized_line *raw_line, dn_error *err) {
    netlist_parser *parser = context;
    parser->builder->line_number = raw_line->line_number;
    if (parser->builder->network->topology.branch_count == 0 &&
        find_keyword(raw_line, "from", "source") < raw_line->token_count &&
        find_keyword(raw_line, "to", "target") < raw_line->token_count)
        return read_heading(parser, raw_line, err);
    const dn_tokenized_line compact_line =
                                parser->column_count ? *raw_line : remove_empty_tokens(*raw_line),
                            *line = &compact_line;
    char *const *tokens = line->tokens, rest[DN_TEXT_SIZE] = "";
    switch (classify_line(tokens[0])) {
    case LINE_GROUND:
        for (size_t i = 1; i < line->token_count; i++)
            DN_TRY(dn_builder_add_terminal(parser->builder, tokens[i], NULL, err));
        return DN_OK;
    case LINE_SOURCE:
        /* The tokeniser may have split the waveform at its commas or spaces. */
        DN_TRY(join_tokens(line, 2, line->separator == ' ' ? " " : ",", rest, err));
        return *rest ? dn_builder_add_terminal(parser->builder, tokens[1], rest, err)
                     : dn_fail(err, DN_ERR_DATA, "expected 'drive NODE WAVE'");
    case LINE_DEVICE:
        DN_TRY(join_tokens(line, 3, ",", rest, err));
        return line->token_count > 2
                   ? dn_builder_add_device(parser->builder, tokens[1], tokens[2], rest, err)
                   : dn_fail(err, DN_ERR_DATA, "expected 'device LABEL MODEL [NAME=VALUE...]'");
    default:
        return read_branch(parser, line, err);
    }
}

dn_status dn_read_netlist(dn_netlist_builder *builder, const char *path, dn_error *err) {
    char directory[PATH_MAX];
    const char *slash = strrchr(path, '/');
    snprintf(directory, sizeof directory, "%.*s", slash ? (int)(slash - path) + 1 : 0, path);
    netlist_parser parser = {.builder = builder, .to = 1};
    builder->base_directory = directory;
    dn_status status = dn_read_tokenized_lines(path, read_line, &parser, err);
    builder->base_directory = "";
    builder->line_number = 0;
    /* An invalid value in a file is a data error, not a usage error. */
    if (status == DN_ERR_ARG && err)
        err->status = DN_ERR_DATA;
    return status == DN_ERR_ARG ? DN_ERR_DATA : status;
}

/* Writes file paths as absolute paths, so that the netlist is valid in any directory. */
static void write_name(FILE *stream, const char *name) {
    char path[PATH_MAX];
    name = !dn_is_physics_model_name(name) && realpath(name, path) ? path : name;
    fputc(' ', stream);
    if (strpbrk(name, " \t\""))
        csv_fwrite(stream, name, strlen(name));
    else
        fputs(name, stream);
}

static void write_override(FILE *stream, const char *name, double value) {
    char text[DN_NUMBER_SIZE];
    dn_format_number(value, text);
    fprintf(stream, " %s=%s", name, text);
}

static void write_branches(FILE *stream, const dn_network *network) {
    const dn_topology *topology = &network->topology;
    for (size_t i = 0, next = 0; i < topology->branch_count; i++, fputc('\n', stream)) {
        const dn_network_branch *branch = &topology->branches[i];
        fprintf(stream, "%s %s", network->nodes[branch->from]->name,
                network->nodes[branch->to]->name);
        if (branch->device_index == DN_RESISTOR) {
            write_override(stream, "r", 1 / branch->gain);
            continue;
        }
        fprintf(stream, " d%d", branch->device_index + 1);
        if (branch->gain != 1)
            write_override(stream, "gain", branch->gain);
        if (branch->time_scale != 1)
            write_override(stream, "time_scale", branch->time_scale);
        if (dn_has_drawn_states(topology->models[branch->device_index]))
            fprintf(stream, " seed=%d", branch->seed);

        const dn_physics_config *config = &network->devices[branch->device_index].configuration;
        for (; next < topology->override_count && topology->overrides[next].branch_index == i;
             next++) {
            const dn_branch_override *override = &topology->overrides[next];
            write_override(stream,
                           override->is_state
                               ? config->definition->states[override->index].name
                               : dn_physics_config_get_parameter(config, override->index)->name,
                           override->value);
        }
    }
}

static dn_status write_netlist(FILE *stream, const void *context, dn_error *err) {
    (void)err;
    const dn_network *network = context;
    for (size_t i = 0; i < network->topology.device_count; i++) {
        fprintf(stream, "device d%zu", i + 1);
        write_name(stream, network->devices[i].name);
        fprintf(stream, "%s%s\n", *network->devices[i].overrides ? " " : "",
                network->devices[i].overrides);
    }
    for (size_t i = 0; i < network->topology.terminal_count; i++) {
        const char *specification = network->terminals[i].specification;
        fprintf(stream, "%s %s", specification ? "drive" : "ground",
                network->nodes[network->topology.terminal_nodes[i]]->name);
        if (specification)
            write_name(stream, specification);
        fputc('\n', stream);
    }
    write_branches(stream, network);
    return DN_OK;
}

dn_status dn_network_save(const dn_network *network, const char *path, dn_error *err) {
    return dn_write_atomically(path, write_netlist, network, err);
}
