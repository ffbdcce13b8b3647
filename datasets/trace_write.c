/* trace_write.c: writing traces as one table. */
#include "datasets/table_write.h"
#include "dynode/error.h"
#include "dynode/util/memory.h"

#include <math.h>

typedef struct {
    const dn_traces *set;
    size_t row_count, column_count;
    dn_output_column columns[5 + 2 * DN_MAX_SIGNALS];
    dn_arena *arena;
} table_layout;

/* Returns NULL for DN_ROLE_TRACE, whose column holds the trace index. */
static const double *get_signal(const dn_trace *trace, dn_column_role role, size_t index) {
    if (role == DN_ROLE_INPUT || role == DN_ROLE_OUTPUT)
        return role == DN_ROLE_INPUT ? trace->inputs[index] : trace->outputs[index];
    return role == DN_ROLE_TIME ? trace->time : NULL;
}

static const double *concatenate_traces(const table_layout *table, dn_column_role role,
                                        size_t index) {
    const dn_traces *set = table->set;
    if (set->count == 1 && role != DN_ROLE_TRACE)
        return get_signal(set->traces, role, index);
    double *values = DN_NEW(table->arena, double, table->row_count), *next = values;
    for (size_t i = 0; values && i < set->count; i++) {
        const double *signal = get_signal(&set->traces[i], role, index);
        for (size_t row = 0; row < set->traces[i].length; row++)
            *next++ = signal ? signal[row] : (double)i;
    }
    return values;
}

static void add_column(table_layout *table, const dn_label *label, dn_column_role role,
                       size_t index) {
    table->columns[table->column_count++] =
        (dn_output_column){*label, concatenate_traces(table, role, index), .role = role};
}

static double get_setting(const dn_trace *trace, dn_setting setting, size_t row) {
    if (setting == DN_SETTING_PULSE_NUMBER)
        return trace->kind == DN_TRACE_PULSES ? (double)row : NAN;
    if (setting == DN_SETTING_PULSE_WIDTH)
        return trace->pulse_widths ? trace->pulse_widths[row] : NAN;
    return trace->read_voltage != 0 ? trace->read_voltage : NAN;
}

/* Adds a column for `setting` if any trace has it. */
static void add_setting_column(table_layout *table, dn_label label, dn_setting setting) {
    const dn_trace *const first = table->set->traces, *const end = first + table->set->count;
    bool is_known = false;
    for (const dn_trace *trace = first; trace < end; trace++)
        is_known |= trace->length > 0 && !isnan(get_setting(trace, setting, 0));
    double *values = is_known ? DN_NEW(table->arena, double, table->row_count) : NULL;
    if (!values)
        return;
    table->columns[table->column_count++] = (dn_output_column){label, values, .role = DN_ROLE_NONE};
    for (const dn_trace *trace = first; trace < end; trace++)
        for (size_t row = 0; row < trace->length; row++)
            *values++ = get_setting(trace, setting, row);
}

dn_status dn_traces_write(const char *path, const dn_traces *set, bool trace_column,
                          dn_error *err) {
    static const dn_label trace_label = {"trace", ""}, time_label = {"time", "s"};
    DN_SCOPED_ARENA(arena);
    table_layout table = {.set = set, .arena = &arena};
    size_t timed_count = 0;
    for (size_t i = 0; i < set->count; i++) {
        if (set->traces[i].kind != set->traces->kind)
            return dn_fail(err, DN_ERR_ARG,
                           "%s: sweeps, pulse tables and retention measurements cannot share a "
                           "file; write them separately",
                           path);
        timed_count += set->traces[i].time != NULL;
        table.row_count += set->traces[i].length;
    }
    if (timed_count != 0 && timed_count != set->count)
        return dn_fail(err, DN_ERR_ARG, "%s: only some of the traces have a time axis (%zu of %zu)",
                       path, timed_count, set->count);

    if (trace_column || set->count > 1)
        add_column(&table, &trace_label, DN_ROLE_TRACE, 0);
    if (timed_count == set->count)
        add_column(&table, &time_label, DN_ROLE_TIME, 0);
    add_setting_column(&table, (dn_label){"pulse number", ""}, DN_SETTING_PULSE_NUMBER);
    add_setting_column(&table, (dn_label){"pulse width", "s"}, DN_SETTING_PULSE_WIDTH);
    add_setting_column(&table, (dn_label){"read voltage", "V"}, DN_SETTING_READ_VOLTAGE);
    for (size_t i = 0; i < set->signals.input_count; i++)
        add_column(&table, &set->signals.inputs[i], DN_ROLE_INPUT, i);
    for (size_t i = 0; i < set->signals.output_count; i++)
        add_column(&table, &set->signals.outputs[i], DN_ROLE_OUTPUT, i);
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    return dn_write_columns(path, table.columns, table.column_count, table.row_count, err);
}
