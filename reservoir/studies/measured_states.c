/* measured_states.c: selecting the state columns of a measured table. */
#include "reservoir/studies/measured_states.h"

#include "datasets/column_names.h"
#include "datasets/table.h"
#include "dynode/error.h"

#include <strings.h>

typedef struct {
    const dn_task *task;
    dn_arena *arena;
    dn_feature_matrix *features;
} state_reader;

/* Text, empty, time, index and target columns are not states. */
static bool is_state_column(const dn_trace_file *file, const dn_column *column) {
    static const char *const index_names[] = {"t",      "step", "index", "row",
                                              "sample", "run",  "trace"};
    const char *name = column->heading.label.name;
    bool is_metadata = dn_contains_word(name, "time timestamp") ||
                       (!column->numeric_count && (column->invalid_text || column->is_unnamed));
    for (size_t i = 0; i < DN_ARRAY_LENGTH(index_names); i++)
        is_metadata |= strcasecmp(name, index_names[i]) == 0;
    if (!is_metadata && dn_contains_word(name, "target label class expected")) {
        dn_trace_file_warn(
            file, "column '%s' is named as a target, and is excluded from the states", name);
        return false;
    }
    return !is_metadata;
}

static dn_status copy_state_columns(const dn_trace_file *file, dn_table *table, void *context,
                                    dn_error *err) {
    const state_reader *reader = context;
    const dn_task_dataset *dataset = &reader->task->dataset;
    dn_column **states = DN_NEW(reader->arena, dn_column *, table->column_count);
    size_t state_count = 0;
    for (size_t i = 0; states && i < table->column_count; i++)
        if (is_state_column(file, &table->columns[i]))
            states[state_count++] = &table->columns[i];
    if (states && state_count == 0)
        return dn_fail(err, DN_ERR_DATA, "has no column of states");
    double *values = DN_NEW(reader->arena, double, dataset->row_count *state_count);
    if (!states || !values)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < state_count; i++) {
        if (table->row_count != dataset->row_count)
            return dn_fail(err, DN_ERR_DATA, "has %zu rows of states, but the task has %zu %s",
                           table->row_count, dataset->row_count,
                           dataset->is_classification ? "recordings" : "steps");
        DN_TRY(dn_column_load_checked(file, table, states[i], table->row_count, err));
        for (size_t row = 0; row < dataset->row_count; row++)
            values[row * state_count + i] = states[i]->values[row];
    }
    *reader->features = (dn_feature_matrix){.column_count = state_count, .values = values};
    return DN_OK;
}

dn_status dn_read_measured_features(const char *path, const dn_task *task, dn_arena *arena,
                                    dn_feature_matrix *out, dn_error *err) {
    state_reader reader = {task, arena, out};
    const dn_read_options options = {.logger = task->options.read_options.logger};
    dn_trace_file file = {.path = path,
                          .options = &options,
                          .table_callback = copy_state_columns,
                          .table_context = &reader};
    return dn_trace_file_read(file, NULL, err);
}
