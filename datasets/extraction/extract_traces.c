/* extract_traces.c: converting a file's tables to traces that match the model or earlier files. */
#include "datasets/extraction/column_heuristics.h"
#include "datasets/extraction/families.h"
#include "datasets/extraction/measurement.h"
#include "datasets/extraction/preprocess.h"
#include "datasets/extraction/table_selection.h"
#include "datasets/extraction/trace_splitter.h"
#include "datasets/formats.h"
#include "dynode/error.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *role;
    const dn_label *labels;
    size_t count;
} label_list;

static label_list get_labels(const dn_signals *signals, bool is_output) {
    return is_output ? (label_list){"output", signals->outputs, signals->output_count}
                     : (label_list){"input", signals->inputs, signals->input_count};
}

static dn_status check_model_signals(const dn_trace_file *file, const dn_signals *signals,
                                     bool is_output, dn_error *err) {
    label_list actual = get_labels(signals, is_output),
               model = get_labels(file->options->expected_signals, is_output);
    if (actual.count != model.count)
        return dn_fail(
            err, DN_ERR_DATA,
            "the file has %zu %s%s and the model has %zu; choose with options.%s_columns",
            actual.count, actual.role, actual.count == 1 ? "" : "s", model.count, actual.role);
    for (size_t i = 0; i < actual.count; i++) {
        const dn_label *label = &actual.labels[i], *expected = &model.labels[i];
        if (*label->unit && *expected->unit && strcmp(label->unit, expected->unit) != 0)
            return dn_fail(err, DN_ERR_DATA, "%s '%s' is in %s, but the model's '%s' is in %s",
                           actual.role, label->name, label->unit, expected->name, expected->unit);
        if (!*label->unit && *expected->unit)
            dn_trace_file_warn(file, "'%s' has no unit and is assumed to be in %s", label->name,
                               expected->unit);
        if (actual.count > 1 && strcasecmp(label->name, expected->name) != 0)
            dn_trace_file_warn(file, "'%s' is used as the model's '%s'", label->name,
                               expected->name);
    }
    return DN_OK;
}

static dn_status check_previous_signals(const dn_read_options *options, const dn_signals *signals,
                                        const dn_signals *previous_signals, bool is_output,
                                        dn_error *err) {
    label_list actual = get_labels(signals, is_output),
               previous = get_labels(previous_signals, is_output);
    bool is_selected = (is_output ? options->output_count : options->input_count) > 0;
    if (actual.count != previous.count)
        return dn_fail(err, DN_ERR_DATA, "the file has %zu %s%s and the previous file has %zu",
                       actual.count, actual.role, actual.count == 1 ? "" : "s", previous.count);
    for (size_t i = 0; i < actual.count && !options->expected_signals; i++) {
        const dn_label *label = &actual.labels[i], *other = &previous.labels[i];
        if (strcmp(label->unit, other->unit) != 0 ||
            (!is_selected && strcasecmp(label->name, other->name) != 0))
            return dn_fail(
                err, DN_ERR_DATA,
                "the %s is '%s' (%s), but '%s' (%s) in the previous file; units must match, and so "
                "must names unless options.%s_columns selects the column by number",
                actual.role, label->name, *label->unit ? label->unit : "no unit", other->name,
                *other->unit ? other->unit : "no unit", actual.role);
    }
    return DN_OK;
}

static size_t copy_labels(const dn_trace_file *file, const dn_column_list *list, dn_label *labels) {
    for (size_t i = 0; i < list->count; i++) {
        labels[i] = list->items[i]->heading.label;
        if (list->items[i]->heading.has_unknown_unit)
            dn_trace_file_warn(file,
                               "the unit of '%s' is not known, so its values are not converted",
                               labels[i].name);
    }
    return list->count;
}

/* Returns the label of the current to which both outputs are converted, or `previous` if they are
 * the same quantity. */
static dn_label select_common_output(const dn_label *previous, const dn_label *output) {
    const char *previous_unit = dn_label_infer_unit(previous), *unit = dn_label_infer_unit(output);
    if (strcmp(previous_unit, unit) == 0 || strcmp(previous_unit, "A") == 0)
        return *previous;
    return strcmp(unit, "A") == 0 ? *output : (dn_label){"current", "A"};
}

/* Different kinds of measurement of one device name their signals differently. Gives `signals` and
 * `previous` [in, out] the same first input and output, if the traces can be converted to them. */
static void unify_signals(const dn_traces *set, dn_trace_kind kind, dn_signals *signals,
                          dn_signals *previous) {
    bool has_same_kind = true, has_waveform = false;
    for (size_t i = 0; i < set->count; i++) {
        has_same_kind &= set->traces[i].kind == kind;
        has_waveform |= set->traces[i].kind == DN_TRACE_WAVEFORM;
    }
    if ((has_same_kind && kind == DN_TRACE_WAVEFORM) ||
        !dn_are_outputs_convertible(signals, previous))
        return;
    *signals->outputs = *previous->outputs =
        select_common_output(previous->outputs, signals->outputs);
    if (!has_same_kind)
        *signals->inputs = *previous->inputs =
            kind == DN_TRACE_WAVEFORM && !has_waveform ? *signals->inputs : *previous->inputs;
    for (size_t i = 1; kind == DN_TRACE_RETENTION && i < signals->input_count; i++)
        if (strcmp(signals->inputs[i].unit, previous->inputs[i].unit) == 0)
            signals->inputs[i] = previous->inputs[i];
}

/* *stored_output receives the file's own first output, and *out the signals that `set` will have.
 */
static dn_status resolve_signals(const dn_trace_file *file, dn_column_roles *roles,
                                 const dn_traces *set, dn_label *stored_output, dn_signals *out,
                                 dn_error *err) {
    const dn_read_options *options = file->options;
    dn_signals signals = {0};
    signals.input_count = copy_labels(file, &roles->inputs, signals.inputs);
    signals.output_count = copy_labels(file, &roles->outputs, signals.outputs);
    DN_TRY(dn_derive_signals(options, &signals, err));
    *stored_output = *signals.outputs;
    if (options->expected_signals) {
        if (roles->kind != DN_TRACE_WAVEFORM &&
            dn_are_outputs_convertible(&signals, options->expected_signals))
            *signals.outputs = *options->expected_signals->outputs;
        DN_TRY(check_model_signals(file, &signals, false, err));
        dn_status status = check_model_signals(file, &signals, true, err);
        bool is_output_required = !options->output_optional || options->output_count > 0 ||
                                  options->shunt_resistance > 0 || options->from_reactance ||
                                  options->restore_sign;
        if (status != DN_OK && is_output_required)
            return status;
        if (status != DN_OK) /* a stimulus may come from a trace of another type of device */
            signals.output_count = roles->outputs.count = 0;
    }
    *out = set->count > 0 ? set->signals : signals;
    if (set->count == 0)
        return DN_OK;
    unify_signals(set, roles->kind, &signals, out);
    DN_TRY(check_previous_signals(options, &signals, out, false, err));
    return check_previous_signals(options, &signals, out, true, err);
}

/* Returns the column of `group` at the same offset as `column` has in its own group. */
static dn_column *map_column_to_group(const dn_table *table, const dn_column_groups *groups,
                                      dn_column *column, size_t group) {
    size_t column_group = column && !column->is_constant
                              ? dn_get_group_index(groups, (size_t)(column - table->columns))
                              : SIZE_MAX;
    if (column_group == SIZE_MAX)
        return column;
    size_t index = (size_t)(column - table->columns) + (group - column_group) * groups->width;
    return index < table->column_count ? &table->columns[index] : column;
}

static dn_column_role get_role_in_group(const dn_table *table, const dn_column_roles *roles,
                                        dn_column *column) {
    return dn_get_column_role(
        roles, map_column_to_group(table, &roles->groups, column, roles->groups.reference_group));
}

void dn_discard_unused_columns(const dn_trace_file *file, dn_table *table) {
    dn_column_roles roles;
    dn_extract_step_values(table);
    if (dn_apply_unit_overrides(file, table, NULL) != DN_OK ||
        dn_find_roles(file, table, &roles, NULL) != DN_OK || roles.inference_warning)
        return;
    for (dn_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        /* The role of these columns depends on rows that have not been read yet. */
        bool is_undecided = dn_column_has_unit(column, "V") || dn_score_output_column(column) ||
                            dn_score_trace_column(column) ||
                            dn_score_time_column(column) >= DN_TIME_SCORE_NAME ||
                            (column->is_unnamed && column->numeric_count) ||
                            dn_column_has_unit(column, "Hz") || column->is_timestamp;
        bool are_roles_specified = file->options->input_count > 0 &&
                                   file->options->output_count > 0 && roles.groups.count < 2 &&
                                   !dn_score_trace_column(column) && !dn_score_time_column(column);
        if (get_role_in_group(table, &roles, column) != DN_ROLE_NONE ||
            dn_classify_setting(&column->heading.label) != DN_SETTING_COUNT ||
            dn_is_setting_column(&roles, column) || (is_undecided && !are_roles_specified))
            continue;
        free(column->values);
        column->values = NULL;
        column->is_discarded = true;
    }
}

static dn_unused_reason get_unused_reason(const dn_trace_file *file, const dn_table *table,
                                          dn_column *column) {
    if (!column->numeric_count)
        return column->invalid_text ? DN_UNUSED_TEXT : DN_UNUSED_EMPTY;
    if (dn_is_counter_column(table, column))
        return DN_UNUSED_COUNTER;
    if (column->is_excluded || column->is_discarded)
        return DN_UNUSED_OTHER;
    dn_column_statistics statistics = dn_compute_column_statistics(file, table, column);
    if (statistics.change_count == 0)
        return DN_UNUSED_CONSTANT;
    if (column->is_timestamp || dn_score_time_column(column))
        return DN_UNUSED_EXTRA_TIME;
    return dn_score_output_column(column) ? DN_UNUSED_EXTRA_OUTPUT : DN_UNUSED_OTHER;
}

static void report_columns(const dn_trace_file *file, const dn_table *table,
                           const dn_column_roles *roles) {
    const dn_read_options *options = file->options;
    dn_message_list unused_columns = {0};
    for (dn_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        size_t index = (size_t)(column - table->columns),
               group = dn_get_group_index(&roles->groups, index);
        if ((group != SIZE_MAX && group != roles->groups.reference_group) ||
            (column->is_unnamed && !column->numeric_count))
            continue;
        dn_column_role role = dn_get_column_role(roles, column);
        if (role == DN_ROLE_NONE && column->numeric_count && !column->is_excluded &&
            !column->is_timestamp && !dn_is_setting_column(roles, column) &&
            !dn_is_counter_column(table, column) && !column->invalid_text)
            dn_message_list_add(&unused_columns, "'%s'", dn_column_get_name(column));
        if (options->column_callback)
            options->column_callback(
                options->column_context,
                &(dn_column_info){index + 1, dn_column_get_selector(column),
                                  column->heading.label.unit, role,
                                  role ? DN_UNUSED_NONE
                                  : dn_is_setting_column(roles, column)
                                      ? DN_UNUSED_SETTING
                                      : get_unused_reason(file, table, column)});
    }
    if (unused_columns.count > 0 && !options->column_callback && !options->input_count &&
        !file->known_signals)
        dn_trace_file_warn(file, "not used: %s; options.input_columns selects the inputs",
                           unused_columns.text);
}

static void log_table_warnings(const dn_trace_file *file, const dn_table *table) {
    const dn_sampling_metadata *declared = &table->columns->metadata;
    size_t declared_row_count = declared->row_count;
    if (declared->rows_per_sweep > 0 && declared->sweep_count < DN_MAX_ROWS &&
        declared->rows_per_sweep < DN_MAX_ROWS)
        declared_row_count =
            declared->rows_per_sweep * (declared->sweep_count ? declared->sweep_count : 1);
    if (declared_row_count > table->row_count)
        dn_trace_file_warn(file, "%zu rows are declared, but the data from %s have %zu",
                           declared_row_count, table->name, table->row_count);
    if (table->footer_line)
        dn_trace_file_warn(file, "labelled rows are skipped as a summary, the first at line %zu",
                           table->footer_line);
}

static void map_roles_to_group(const dn_table *table, dn_column_roles *roles, size_t group) {
    dn_column **slots[2 + DN_SETTING_COUNT + 2 * DN_MAX_SIGNALS] = {&roles->time, &roles->trace};
    size_t count = 2;
    for (size_t i = 0; i < DN_SETTING_COUNT; i++)
        slots[count++] = &roles->settings[i];
    for (size_t i = 0; i < roles->inputs.count; i++)
        slots[count++] = &roles->inputs.items[i];
    for (size_t i = 0; i < roles->outputs.count; i++)
        slots[count++] = &roles->outputs.items[i];
    for (size_t i = 0; i < count; i++) {
        dn_column *other = map_column_to_group(table, &roles->groups, *slots[i], group);
        if (other && !*other->heading.label.unit &&
            !other->converted_count) /* an override names only one */
            other->heading = (*slots[i])->heading;
        *slots[i] = other;
    }
}

static dn_status split_table(dn_trace_splitter *splitter, const dn_table *table,
                             const dn_column_roles *reference_roles, bool is_only_table) {
    if (table->deferred_error)
        return dn_fail(splitter->err, DN_ERR_DATA, "%s", table->deferred_error);
    log_table_warnings(splitter->file, table);
    const dn_column_groups *groups = &reference_roles->groups;
    for (size_t group = 0; group < groups->count; group++) {
        dn_column_roles roles = *reference_roles;
        map_roles_to_group(table, &roles, group);
        roles.step.constant = roles.step.has_step ? dn_get_group_step(table, groups, group) : 0;
        for (size_t i = 0; i < roles.inputs.count; i++)
            if (roles.inputs.items[i]->is_constant && roles.inputs.items[i]->has_step)
                roles.inputs.items[i] = &roles.step;
        if (isnan(roles.step.constant))
            return dn_fail(splitter->err, DN_ERR_DATA,
                           "%s: the headings of curve %zu give no value of '%s'", table->name,
                           group + 1, dn_column_get_name(&roles.step));
        char label[DN_SOURCE_SIZE];
        size_t first = groups->first_column + group * groups->width + 1;
        if (groups->count > 1)
            snprintf(label, sizeof label, "%s%scolumns %zu-%zu", is_only_table ? "" : table->name,
                     is_only_table ? "" : ", ", first, first + groups->width - 1);
        else
            snprintf(label, sizeof label, "%s", is_only_table ? "" : table->name);
        DN_TRY(dn_trace_splitter_split_table(splitter, table, &roles, label));
    }
    for (size_t i = 0; i < table->column_count; i++)
        dn_column_unload(splitter->file, &table->columns[i]);
    return DN_OK;
}

static dn_status split_tables(dn_trace_splitter *splitter, const dn_table *reference,
                              const dn_column_roles *reference_roles) {
    enum { MIN_REPORTED_ROWS = 8 };
    const dn_trace_file *file = splitter->file;
    const dn_table *const end = file->tables + file->table_count;
    size_t matching_count = 0;
    dn_message_list skipped_tables = {0};
    for (const dn_table *table = file->tables; table < end; table++) {
        dn_column_roles roles = *reference_roles;
        if (table == reference || dn_transfer_roles(file, reference, table, &roles))
            matching_count++;
        else if (!table->columns->is_excluded && !file->options->table_name &&
                 (table->row_count >= MIN_REPORTED_ROWS ||
                  2 * table->row_count > reference->row_count) &&
                 table->columns->numeric_count)
            dn_message_list_add(&skipped_tables, "'%s' (%zu rows)", table->name, table->row_count);
    }
    if (skipped_tables.count > 0)
        dn_trace_file_warn(
            file, "skipped tables with different columns: %s; options.table_name selects a table",
            skipped_tables.text);
    bool is_only_table = matching_count == 1 &&
                         (reference->line_range_count > 0 || strcmp(reference->name, "/") == 0);
    for (const dn_table *table = file->tables; table < end; table++) {
        dn_column_roles roles = *reference_roles;
        if (table == reference || dn_transfer_roles(file, reference, table, &roles))
            DN_TRY(split_table(splitter, table, &roles, is_only_table));
    }
    return DN_OK;
}

static dn_status check_unit_overrides(const dn_trace_file *file, const dn_table *reference,
                                      dn_error *err) {
    for (size_t i = 0; i < file->options->unit_override_count; i++) {
        const char *declared = file->options->unit_overrides[i];
        char name[DN_SOURCE_SIZE];
        snprintf(name, sizeof name, "%.*s", (int)(strrchr(declared, '=') - declared), declared);
        int match_score = 0;
        if (!dn_find_column(reference, name, &match_score))
            return dn_fail(err, DN_ERR_DATA, "options.unit_overrides %s: there is no column '%s'",
                           declared, name);
    }
    return DN_OK;
}

static dn_status find_reference_table(dn_trace_file *file, dn_table **reference, dn_error *err) {
    for (size_t i = 0; i < file->table_count; i++) {
        dn_extract_step_values(&file->tables[i]);
        DN_TRY(dn_apply_unit_overrides(file, &file->tables[i], err));
    }
    DN_TRY(dn_select_reference_table(file, reference, err));
    DN_TRY(check_unit_overrides(file, *reference, err));
    return (*reference)->deferred_error
               ? dn_fail(err, DN_ERR_DATA, "%s", (*reference)->deferred_error)
               : DN_OK;
}

static dn_status resolve_roles(const dn_trace_file *file, const dn_table *reference,
                               dn_column_roles *roles, dn_error *err) {
    dn_status status = dn_find_roles(file, reference, roles, err);
    bool are_roles_specified =
        status == DN_OK && file->options->input_count && file->options->output_count;
    for (size_t i = 0; i < file->table_count && !are_roles_specified; i++)
        if (&file->tables[i] != reference)
            DN_TRY(dn_check_skipped_table(reference, &file->tables[i], err));
    if (status == DN_OK || file->options->column_callback)
        report_columns(file, reference, roles);
    return status;
}

dn_status dn_extract_traces(dn_trace_file *file, dn_traces *set, dn_error *err) {
    const dn_read_options *options = file->options;
    dn_table *reference = NULL;
    dn_column_roles roles;
    DN_TRY(find_reference_table(file, &reference, err));
    if (file->table_callback)
        return file->table_callback(file, reference, file->table_context, err);
    DN_TRY(resolve_roles(file, reference, &roles, err));
    if (file->conditions && !file->known_signals)
        file->conditions->candidate_count = roles.condition_count;
    dn_label stored_output;
    dn_signals signals;
    DN_TRY(resolve_signals(file, &roles, set, &stored_output, &signals, err));
    if (roles.inference_warning)
        dn_trace_file_warn(file, "%s", roles.inference_warning);
    if (roles.time && options->dt + options->stimulus_frequency + options->sweep_rate > 0)
        dn_trace_file_warn(file, "options.%s is ignored, as the file has the time axis '%s'",
                           options->dt > 0                   ? "dt"
                           : options->stimulus_frequency > 0 ? "stimulus_frequency"
                                                             : "sweep_rate",
                           dn_column_get_name(roles.time));
    size_t initial_trace_count = set->count, max_index = 0;
    dn_trace_splitter splitter = {.file = file, .set = set, .err = err};
    DN_TRY(split_tables(&splitter, reference, &roles));
    if (options->trace_selection)
        dn_is_trace_selected(options->trace_selection, 0, &max_index);
    if (max_index >= splitter.trace_count)
        return dn_fail(err, DN_ERR_DATA,
                       "options.trace_selection includes %zu, but the traces are 0 to %zu",
                       max_index, splitter.trace_count - 1);
    if (set->count == initial_trace_count)
        return dn_fail(err, DN_ERR_DATA, "no sample lies within options.crop_range %s",
                       options->crop_range);
    dn_trace_splitter_log_warnings(&splitter);
    if (dn_are_outputs_convertible(&signals, &signals)) {
        dn_convert_outputs(&options->logger, set->signals.outputs, signals.outputs, set->traces,
                           initial_trace_count);
        dn_convert_outputs(&options->logger, &stored_output, signals.outputs,
                           set->traces + initial_trace_count, set->count - initial_trace_count);
    }
    set->signals = signals;
    return DN_OK;
}
