/* header_rows.c: the names and units of a block's columns, from the rows above it. */
#include "datasets/column_names.h"
#include "datasets/formula_escape.h"
#include "datasets/step_value.h"
#include "datasets/text/block_parser.h"
#include "dynode/error.h"
#include "dynode/util/memory.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const dn_text_row *first_row;
    size_t width;                      /* cells up to its last non-empty one */
    size_t value_count, numeric_width; /* its numeric cells, and the cells up to the last of them */
    bool is_space_delimited;
    dn_arena *arena;
} block_shape;

static bool has_known_quantity(const dn_text_row *row) {
    for (size_t i = 0; i < row->cell_count; i++) {
        dn_heading heading = dn_parse_heading(row->cells[i].text);
        if (*dn_heading_infer_unit(&heading))
            return true;
    }
    return false;
}

static bool is_unit(const char *text, const char *allowed_units) {
    dn_heading heading = {0};
    return dn_parse_unit(text, &heading) &&
           (!allowed_units || dn_matches_letters(heading.label.unit, allowed_units));
}

/* Whether the majority of the cells above numeric columns are units. */
static bool is_unit_row(const block_shape *shape, const dn_text_row *row,
                        const char *allowed_units) {
    size_t unit_count = 0, other_count = 0;
    for (size_t i = 0; i < shape->width; i++) {
        const dn_cell *cell = dn_text_row_get_cell(row, i);
        if (!dn_cell_is_value(&shape->first_row->cells[i]) || cell->kind != DN_CELL_TEXT ||
            dn_is_word_in_list(cell->text, strlen(cell->text), "# Sequence a.u. (a.u.) [-] (-)"))
            continue;
        if (is_unit(cell->text, allowed_units))
            unit_count++;
        else
            other_count++;
    }
    return unit_count > other_count;
}

/* Whether `row` names the majority of the numeric columns and is not a "name: value" entry. */
static bool is_name_row(const block_shape *shape, const dn_text_row *row) {
    size_t named_count = 0, word_count = 0;
    for (size_t i = 0; i < shape->width; i++) {
        const dn_cell *cell = dn_text_row_get_cell(row, i);
        if (!dn_cell_is_value(&shape->first_row->cells[i]))
            continue;
        named_count += cell->kind != DN_CELL_EMPTY;
        word_count += cell->kind == DN_CELL_TEXT;
        if (cell->kind == DN_CELL_TIMESTAMP ||
            (i == 0 && *cell->text && cell->text[strlen(cell->text) - 1] == ':'))
            return false;
    }
    bool is_name_value_pair = row->cell_count == 2 && row->cells[1].kind == DN_CELL_NUMBER;
    return (word_count > 0 || (row->line_number == 1 && !*row->cells->text)) &&
           (2 * named_count > shape->value_count || (named_count == 1 && !*row->cells->text)) &&
           row->cell_count >= shape->numeric_width &&
           !(shape->is_space_delimited && row->cell_count != shape->width) &&
           !(is_name_value_pair && row->cells[1].value != 1);
}

/* Splits `line` at `delimiters` outside brackets; a unit stays with its name. */
static dn_text_row split_headings(const block_shape *shape, const char *line,
                                  const char *delimiters) {
    char *text = dn_arena_copy(shape->arena, line, strlen(line) + 1, 1);
    dn_text_row row = {.cells = DN_NEW(shape->arena, dn_cell, shape->width + 1)};
    if (shape->arena->failed)
        return (dn_text_row){0};
    for (text += strspn(text, "#%! \t"); *text && row.cell_count <= shape->width;) {
        char *end = text;
        for (int depth = 0; *end; end++) {
            depth += (*end == '(' || *end == '[') - (*end == ')' || *end == ']');
            char next = end[strspn(end, " \t")];
            bool unit_follows =
                next == '(' || next == '[' || next == '/' || (end > text && end[-1] == '/');
            if (depth <= 0 && strchr(delimiters, *end) && !unit_follows)
                break;
        }
        char *rest = *end ? end + 1 : end;
        *end = '\0';
        row.cells[row.cell_count++] = dn_parse_cell(text, '.');
        text = rest + strspn(rest, " \t");
    }
    return row;
}

/* Splits `row` again, as headings often use another delimiter than the data, or contain it. */
static dn_text_row resplit_row(const block_shape *shape, const dn_text_row *row) {
    size_t size = 1;
    for (size_t i = 0; i < row->cell_count; i++) {
        if (!shape->is_space_delimited && dn_cell_is_value(&row->cells[i]))
            return (dn_text_row){0};
        size += strlen(row->cells[i].text) + 1;
    }
    char *line = DN_NEW(shape->arena, char, size), *end = line;
    for (size_t i = 0; line && i < row->cell_count; i++)
        end = stpcpy(stpcpy(end, i == 0                      ? ""
                                 : shape->is_space_delimited ? " "
                                                             : "\t"),
                     row->cells[i].text);
    if (!line || strchr(line, '=') || strstr(line, ": ") || strstr(line, ":\t"))
        return (dn_text_row){0};
    static const char *const delimiters[] = {"\t,;", "\t "};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(delimiters); i++) {
        dn_text_row candidate = split_headings(shape, line, delimiters[i]);
        candidate.line_number = row->line_number;
        if (candidate.cell_count == shape->width &&
            (has_known_quantity(&candidate) || *line == '#'))
            return candidate;
    }
    /* "Gate voltage (V) Drain current (A)": each heading ends with its unit. */
    for (char *c = line; *c; c++)
        if ((*c == ')' || *c == ']') && c[1] == ' ')
            c[1] = '\t';
    dn_text_row candidate = split_headings(shape, line, "\t");
    candidate.line_number = row->line_number;
    return candidate.cell_count == shape->width && has_known_quantity(&candidate)
               ? candidate
               : (dn_text_row){0};
}

/* Returns `row` aligned with the block's columns, or an empty row if that is impossible. */
static dn_text_row align_row(const block_shape *shape, const dn_text_row *row) {
    if (row->cell_count == 0)
        return *row;
    bool has_comment_prefix = shape->is_space_delimited &&
                              !row->cells->text[strspn(row->cells->text, "#%!")] &&
                              row->cell_count > shape->width;
    dn_text_row rest = {row->line_number, row->cell_count - has_comment_prefix,
                        row->cells + has_comment_prefix};
    bool has_split_heading = false;
    for (size_t i = 1; shape->is_space_delimited && i < rest.cell_count; i++)
        has_split_heading |= *rest.cells[i].text == '(' && *rest.cells->text != '(';
    return !has_split_heading && is_name_row(shape, &rest) ? rest : resplit_row(shape, row);
}

/* Whether two or more cells of `row` label groups of columns, by a step's value or a terminal. */
static bool is_group_row(const dn_text_row *row) {
    size_t step_count = 0, gate_count = 0, drain_count = 0;
    for (size_t i = 0; i < row->cell_count; i++) {
        dn_step_value step;
        const char *text = row->cells[i].text;
        step_count += dn_parse_step_value(text, &step) && !*dn_infer_unit(step.remainder);
        gate_count += dn_matches_letters(text, "gate");
        drain_count += dn_matches_letters(text, "drain");
    }
    return step_count > 1 || (gate_count > 0 && drain_count > 0);
}

typedef struct {
    dn_text_row names, units;
    bool is_adjacent; /* no other row lies between these and the block */
} block_header;

static block_header find_header(const block_shape *shape, const dn_text_row *preceding_rows) {
    dn_text_row rows[DN_MAX_HEADER_ROWS];
    for (size_t i = 0; i < DN_MAX_HEADER_ROWS; i++)
        rows[i] = align_row(shape, &preceding_rows[i]);
    for (size_t i = 0; i + 1 < DN_MAX_HEADER_ROWS && i < 2; i++) {
        const dn_text_row *units =
            rows[i].cell_count || shape->is_space_delimited ? &rows[i] : &preceding_rows[i];
        if (shape->is_space_delimited && !units->cell_count &&
            preceding_rows[i].cell_count == shape->width)
            units = &preceding_rows[i];
        if (is_unit_row(shape, units, NULL) && rows[i + 1].cell_count > 0)
            return (block_header){rows[i + 1], *units, true};
        if (rows[i].cell_count > 0 && has_known_quantity(&rows[i]) && !is_group_row(&rows[i]))
            break;
    }
    for (size_t i = 0; i < DN_MAX_HEADER_ROWS; i++) /* a more distant row must name a quantity */
        if (rows[i].cell_count > 0 && has_known_quantity(&rows[i]) &&
            (i == 0 || !rows[0].cell_count || i == 1))
            return (block_header){.names = rows[i], .is_adjacent = i == 0};
    return (block_header){.names = rows[0], .is_adjacent = true};
}

/* Returns the text of a cell. A merged cell's text is in its first column only. */
static const char *get_merged_text(const dn_text_row *row, size_t index) {
    while (index > 0 && !*dn_text_row_get_cell(row, index)->text)
        index--;
    return dn_text_row_get_cell(row, index)->text;
}

/* Returns `names`, joined with the group labels or the quantities in another header row. */
static dn_text_row add_group_labels(const block_shape *shape, const dn_text_row *preceding_rows,
                                    dn_text_row names) {
    const bool names_are_groups = is_group_row(&names);
    const dn_text_row *other = NULL;
    for (const dn_text_row *row = preceding_rows;
         row < preceding_rows + DN_MAX_HEADER_ROWS && !other; row++)
        if (row->line_number != names.line_number && row->cell_count > 1 &&
            row->cell_count + 2 >= shape->numeric_width && !shape->is_space_delimited &&
            (names_are_groups
                 ? has_known_quantity(row) && !is_group_row(row) && !is_unit_row(shape, row, NULL)
                 : is_group_row(row)))
            other = row;
    dn_cell *cells = other ? DN_NEW(shape->arena, dn_cell, shape->width) : NULL;
    if (!cells || names.cell_count == 0)
        return names;
    for (size_t i = 0; i < shape->width; i++) {
        const char *name = get_merged_text(names_are_groups ? other : &names, i),
                   *group = get_merged_text(names_are_groups ? &names : other, i);
        const size_t size = strlen(name) + strlen(group) + 3;
        char *text = shape->first_row->cells[i].kind != DN_CELL_EMPTY
                         ? DN_NEW(shape->arena, char, size)
                         : NULL;
        if (text)
            snprintf(text, size, "%s%s%s", group,
                     !*name || !*group              ? ""
                     : strpbrk(group, "0123456789") ? ", "
                                                    : " ",
                     name);
        cells[i] =
            text ? (dn_cell){.kind = DN_CELL_TEXT, .text = text} : *dn_text_row_get_cell(&names, i);
    }
    return (dn_text_row){names.line_number, shape->width, cells};
}

/* Parses a heading that is only a unit, such as "µA". A single letter counts only in a unit row. */
static void parse_unit_only_heading(dn_heading *heading, bool is_in_unit_row) {
    static const char *const names[][2] = {
        {"V", "voltage"}, {"A", "current"}, {"s", "time"}, {"F", "capacitance"}};
    dn_heading parsed = {0};
    const char *text = heading->label.name;
    if (*heading->label.unit || (!is_in_unit_row && !text[!!*text]) ||
        !dn_parse_unit(text, &parsed))
        return;
    for (size_t i = 0; i < DN_ARRAY_LENGTH(names); i++)
        if (strcmp(parsed.label.unit, names[i][0]) == 0 && parsed.multiplier == 1) {
            snprintf(parsed.label.name, DN_NAME_SIZE, "%s", names[i][1]);
            *heading = parsed;
        }
}

static dn_column make_column(const block_header *rows, const dn_text_row *preamble_units,
                             size_t index, bool is_in_unit_row) {
    const char *text = dn_text_row_get_cell(&rows->names, index)->text;
    if (index == 0 && *text && strchr("#%", *text) && text[1])
        text += 1 + strspn(text + 1, " "); /* as numpy.savetxt writes headings */
    text += text[0] == '\'' && dn_needs_formula_escape(text + 1);
    dn_column column = {.heading = dn_parse_heading(text), .key = strdup(text)};
    const dn_cell *unit = dn_text_row_get_cell(&rows->units, index);
    if (unit->kind == DN_CELL_TEXT && strcmp(unit->text, "Sequence") == 0)
        column.is_excluded = true;
    else if (unit->kind == DN_CELL_TEXT)
        dn_heading_declare_unit(&column.heading, unit->text);
    else
        parse_unit_only_heading(&column.heading, is_in_unit_row);
    /* LabVIEW declares volts by default, so a name that implies another unit takes precedence. */
    dn_heading declared = column.heading;
    const char *implied_unit = dn_heading_infer_unit(&column.heading);
    if (!*column.heading.label.unit &&
        dn_parse_unit(dn_text_row_get_cell(preamble_units, index)->text, &declared) &&
        (!*implied_unit || strcmp(implied_unit, declared.label.unit) == 0))
        column.heading = declared;
    return column;
}

/* Oscilloscopes put "Start" and "Increment" in the name row, and their values in the unit row. */
static void parse_header_metadata(const block_header *rows, dn_sampling_metadata *metadata) {
    for (size_t i = 0; i < rows->units.cell_count; i++) {
        const char *name = dn_text_row_get_cell(&rows->names, i)->text;
        if (rows->units.cells[i].kind == DN_CELL_NUMBER)
            dn_sampling_metadata_set_number(metadata,
                                            dn_matches_letters(name, "start") ? "t0" : name,
                                            rows->units.cells[i].value, "");
    }
}

/* Returns the earlier block whose headings apply, as when only "Step 2" separates the blocks. */
static const dn_table *find_heading_source(const dn_block_parser *parser,
                                           const block_shape *shape) {
    const dn_table *source =
        parser->heading_source ? &parser->file->tables[parser->heading_source - 1] : NULL;
    if (!source || source->column_count < shape->width || source->row_count < 2)
        return NULL;
    for (size_t i = 0; i < source->column_count; i++) {
        const dn_column *column = &source->columns[i];
        const dn_cell *cell = dn_text_row_get_cell(shape->first_row, i);
        if (column->numeric_count ? cell->kind == DN_CELL_TEXT || i >= shape->first_row->cell_count
                                  : column->invalid_text && dn_cell_is_value(cell))
            return NULL;
    }
    return source;
}

static dn_status inherit_columns(dn_block_parser *parser, const dn_table *source, dn_error *err) {
    for (const dn_column *original = source->columns;
         original < source->columns + source->column_count; original++) {
        dn_column column = {.heading = original->heading,
                            .key = strdup(original->key),
                            .is_unnamed = original->is_unnamed,
                            .is_excluded = original->is_excluded};
        DN_TRY(dn_table_add_column(parser->file, parser->table, column, err));
    }
    return DN_OK;
}

/* Defers an error, and returns true, if `row` names quantities but does not fit the block. */
static bool check_misaligned_headings(dn_table *table, const block_shape *shape,
                                      const dn_text_row *row) {
    size_t quantity_count = 0, name_count = 0;
    for (size_t i = 0; i < row->cell_count; i++) {
        dn_heading heading = dn_parse_heading(row->cells[i].text);
        quantity_count += *dn_heading_infer_unit(&heading) != '\0';
        name_count += row->cells[i].kind != DN_CELL_EMPTY;
        if (dn_cell_is_value(&row->cells[i]) || strpbrk(row->cells[i].text, "=:"))
            return false;
    }
    if (quantity_count > 1 && 2 * quantity_count > name_count &&
        asprintf(&table->deferred_error, "line %zu has %zu headings, but line %zu has %zu values",
                 row->line_number, name_count, shape->first_row->line_number, shape->width) < 0)
        table->deferred_error = NULL;
    return table->deferred_error != NULL;
}

dn_status dn_create_block_columns(dn_block_parser *parser, const dn_text_row *first_row,
                                  dn_error *err) {
    DN_SCOPED_ARENA(arena);
    block_shape shape = {
        .first_row = first_row, .is_space_delimited = parser->is_space_delimited, .arena = &arena};
    for (size_t i = 0; i < first_row->cell_count; i++) {
        shape.width = first_row->cells[i].kind != DN_CELL_EMPTY ? i + 1 : shape.width;
        shape.numeric_width = dn_cell_is_value(&first_row->cells[i]) ? i + 1 : shape.numeric_width;
        shape.value_count += dn_cell_is_value(&first_row->cells[i]);
    }
    block_header rows = find_header(&shape, parser->header_rows);
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    bool has_quantity = has_known_quantity(&rows.names) || rows.units.cell_count > 0;
    const dn_table *source = find_heading_source(parser, &shape);
    if (source && !has_quantity && (!rows.names.cell_count || parser->is_space_delimited)) {
        parser->has_headings = *source->columns[shape.numeric_width - 1].key;
        return inherit_columns(parser, source, err);
    }
    /* A label and one number below two unrecognised words are metadata, not data. */
    parser->has_headings =
        rows.names.cell_count > 0 && rows.is_adjacent &&
        (first_row->cells->kind != DN_CELL_TEXT || shape.value_count > 1 || has_quantity);
    if (rows.names.cell_count == 0 &&
        check_misaligned_headings(parser->table, &shape, parser->header_rows)) {
        parser->has_misaligned_headings = true;
        rows.names = parser->header_rows[0];
    }
    rows.names = add_group_labels(&shape, parser->header_rows, rows.names);
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    parse_header_metadata(&rows, &parser->metadata);
    bool is_in_unit_row = is_unit_row(&shape, &rows.names, "V A s");
    for (size_t i = 0; i < first_row->cell_count || i < rows.names.cell_count; i++)
        DN_TRY(dn_table_add_column(parser->file, parser->table,
                                   make_column(&rows, &parser->unit_row, i, is_in_unit_row), err));
    return DN_OK;
}
