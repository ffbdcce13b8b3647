/* trace_read.c: reading one trace file or several. */
#include "base/c_locale.h"
#include "datasets/error_context.h"
#include "datasets/extraction/conditions.h"
#include "datasets/extraction/preprocess.h"
#include "datasets/formats.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

/* A pipe can be read only once, so its format cannot be detected first. */
static bool is_regular_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

dn_status dn_trace_file_read(dn_trace_file file, dn_traces *set, dn_error *err) {
    DN_SCOPED_C_LOCALE;
    DN_TRY(dn_validate_read_options(file.options, err));
    file.content_path = file.path;
    dn_status status =
        (is_regular_file(file.path) ? dn_read_detected_format : dn_read_text)(&file, set, err);
    dn_trace_file_clear(&file);
    return dn_prefix_error_path(file.path, status, err);
}

static dn_status read_or_roll_back(dn_trace_file file, dn_traces *set, dn_error *err) {
    size_t initial_trace_count = set->count;
    dn_status status = dn_trace_file_read(file, set, err);
    if (status != DN_OK && initial_trace_count == 0)
        dn_traces_clear(set);
    else if (status != DN_OK)
        dn_traces_truncate(set, initial_trace_count);
    return status;
}

static const dn_read_options default_options = {0};

static dn_status append_file(dn_trace_file file, dn_traces *set, dn_error *err) {
    const dn_signals *expected = file.options->expected_signals;
    bool needs_reread = false;
    file.skip_unused_columns = is_regular_file(file.path);
    file.needs_reread = &needs_reread;
    file.known_signals = expected ? expected : set->count > 0 ? &set->signals : NULL;
    dn_status status = read_or_roll_back(file, set, err);
    file.skip_unused_columns = false;
    return status != DN_OK && needs_reread ? read_or_roll_back(file, set, err) : status;
}

dn_status dn_traces_read(const char *path, const dn_read_options *options, dn_traces *set,
                         dn_error *err) {
    return append_file(
        (dn_trace_file){.path = path, .options = options ? options : &default_options}, set, err);
}

static dn_status append_files(const char *const *paths, size_t path_count, dn_trace_file file,
                              dn_traces *set, dn_error *err) {
    for (size_t i = 0; i < path_count; i++) {
        file.path = paths[i];
        DN_TRY(append_file(file, set, err));
    }
    return DN_OK;
}

typedef struct {
    const char *name;
    bool is_missing;
} column_query;

static dn_status find_numeric_column(const dn_trace_file *file, dn_table *table, void *context,
                                     dn_error *err) {
    (void)file, (void)err;
    column_query *query = context;
    query->is_missing = true;
    for (const dn_column *column = table->columns; column < table->columns + table->column_count;
         column++)
        if (column->numeric_count > 0 && !dn_score_time_column(column) && /* t is not T */
            strcasecmp(dn_column_get_name(column), query->name) == 0)
            query->is_missing = false;
    return DN_OK;
}

/* Returns the first readable file that has no numeric column called `name`, or NULL. */
static const char *find_file_without(const char *name, const char *const *paths, size_t path_count,
                                     const dn_read_options *options) {
    for (size_t i = 0; i < path_count; i++) {
        column_query query = {.name = name};
        const dn_trace_file file = {.path = paths[i],
                                    .options = options,
                                    .table_callback = find_numeric_column,
                                    .table_context = &query};
        if (dn_trace_file_read(file, NULL, NULL) == DN_OK && query.is_missing)
            return paths[i];
    }
    return NULL;
}

/* Reads each file separately, so that the result does not depend on their order, and lists the
 * conditions that vary as the inputs of `varying`. Fails if a file lacks one of them. */
static dn_status find_varying_conditions(const char *const *paths, size_t path_count,
                                         const dn_read_options *options, dn_signals *varying,
                                         dn_error *err) {
    dn_read_options silent = *options;
    silent.logger = (dn_logger){0};
    silent.column_callback = NULL;
    dn_condition_table table = {0};
    for (size_t i = 0; i < path_count; i++) {
        DN_SCOPED_TRACES(set);
        dn_condition_search search = {0};
        const dn_trace_file file = {.path = paths[i], .options = &silent, .conditions = &search};
        if (append_file(file, &set, NULL) == DN_OK)
            dn_condition_table_add_file(&table, &set, search.candidate_count);
    }
    for (size_t i = 0; i < table.count; i++) {
        const char *name = table.labels[i].name;
        const char *path = table.file_counts[i] < path_count
                               ? find_file_without(name, paths, path_count, &silent)
                               : NULL;
        const bool is_varying = dn_condition_table_is_varying(&table, i);
        if (path && is_varying)
            return dn_fail(
                err, DN_ERR_DATA,
                "%s: there is no column '%s', which is an input because it varies in the other "
                "files; add the column, or select the inputs with options.input_columns",
                path, name);
        if (path)
            dn_log_warning(&options->logger,
                           "%s: there is no column '%s'; it does not vary in the other files, so "
                           "it is not used",
                           path, name);
        if (is_varying)
            varying->inputs[varying->input_count++] = table.labels[i];
    }
    return DN_OK;
}

dn_status dn_traces_read_all(const char *const *paths, size_t path_count,
                             const dn_read_options *options, dn_traces *set, dn_error *err) {
    dn_trace_file file = {.options = options ? options : &default_options};
    options = file.options;
    if (options->condition_policy == DN_CONDITIONS_IGNORE || options->input_count ||
        options->expected_signals || options->shunt_resistance > 0 || set->count > 0 ||
        path_count == 0)
        return append_files(paths, path_count, file, set, err);
    dn_condition_search search = {0};
    dn_signals varying = {0};
    file.conditions = &search;
    dn_status status = append_files(paths, path_count, file, set, err);
    /* If the files disagree about their conditions, they have to be read again. */
    if (status != DN_OK ? set->count > 0 || search.candidate_count > 0
                        : search.has_extra_condition) {
        size_t index = 0;
        while (index < path_count && is_regular_file(paths[index]))
            index++;
        if (index == path_count)
            DN_TRY(find_varying_conditions(paths, path_count, options, &varying, err));
        else if (status != DN_OK)
            return status;
        else
            dn_log_warning(
                &options->logger,
                "%s: a later file has a possible condition that is not used, and a pipe cannot be "
                "read again to check it; options.input_columns selects the inputs",
                paths[index]);
    }
    if (status != DN_OK && search.candidate_count > 0) {
        dn_traces_clear(set);
        search = (dn_condition_search){.allowed = &varying};
        status = append_files(paths, path_count, file, set, err);
    }
    file.path = paths[0];
    if (status == DN_OK)
        dn_select_conditions(&file, search.candidate_count, set);
    return status;
}
