/* table.h: the tables of named columns that every file format is read into.
 *
 * Errors from these functions omit the file's path, which dn_trace_file_read adds. */
#ifndef DN_DATASETS_TABLE_H
#define DN_DATASETS_TABLE_H

#include "datasets/sampling_metadata.h"
#include "datasets/units.h"
#include "dynode/trace_io.h"

#include <stdint.h>

enum {
    DN_MAX_COLUMNS = 4096,        /* in a table */
    DN_MAX_FILE_COLUMNS = 500000, /* in a file */
    DN_MAX_ROWS = 1000000000,
    DN_MAX_TRACES = 100000,
    DN_CELL_LOCATION_SIZE = 320
};

/* The location of a column's values in an HDF5 or MATLAB array. */
typedef struct {
    uint64_t object;     /* format-specific identifier of the array */
    int member_index;    /* of a compound type, or -1 */
    int sample_axis;     /* along which samples run */
    size_t column_index; /* on the other axis, or within the member */
    size_t first_sample;
} dn_array_location;

typedef enum {
    DN_INVALID_NUMBER,
    DN_INVALID_SEPARATOR,
    DN_INVALID_UNIT,
    DN_INVALID_TIMESTAMP
} dn_invalid_reason;

typedef struct {
    dn_heading heading;
    char *key;           /* the heading as written, or the HDF5 path; "" if there is none */
    dn_column_role role; /* as declared in the file */
    dn_sampling_metadata metadata;
    dn_array_location location;
    bool is_unnamed;     /* its name was generated from its position */
    bool is_excluded;    /* from role detection; options can still select it */
    bool is_timestamp;   /* its cells are dates or times of day */
    bool has_clock;      /* some of them are more than dates */
    bool has_cell_units; /* its cells state their units, which cannot be overridden */
    bool has_step;       /* it is a curve of a family, at the parameter value `step` */
    double step;
    bool is_constant; /* it is in no table, and every row has the value `constant` */
    double constant;
    bool is_discarded;      /* its values are not stored */
    size_t numeric_count;   /* cells that hold a number or a timestamp */
    double *values;         /* NULL until loaded; NaN where missing */
    size_t converted_count; /* values converted to SI so far */
    size_t missing_count;   /* NaNs among the converted values */
    bool is_increasing;     /* the converted values increase strictly */
    char *invalid_text;     /* first non-numeric cell; an error only if the column is used */
    size_t invalid_row;
    dn_invalid_reason invalid_reason;
} dn_column;

/* A range of rows on consecutive lines, which ends where the next range starts. */
typedef struct {
    size_t first_row, first_line;
} dn_line_range;

typedef struct {
    char *name;           /* of the block, sheet or group */
    char *deferred_error; /* reported only if the table is used */
    size_t row_count, column_count;
    dn_column *columns;
    bool is_unordered;        /* the file does not record the order of the columns */
    dn_label step_label;      /* the parameter of a family of curves, or empty */
    size_t footer_line;       /* first line of the removed summary rows, or 0 */
    size_t unterminated_line; /* the last line if it has no line terminator, or 0 */
    size_t line_range_count;
    dn_line_range *line_ranges; /* none in a file without lines */
} dn_table;

/* The first file's condition candidates become its last inputs, which later files must also have.
 */
typedef struct {
    const dn_signals *allowed; /* if set, only columns named as its inputs are candidates */
    size_t candidate_count;    /* of the first file */
    bool has_extra_condition;  /* a later file has a possible condition that the first lacks */
} dn_condition_search;

typedef struct dn_trace_file dn_trace_file;
struct dn_trace_file {
    const char *path;
    const char
        *content_path; /* the file to open if it is not `path`, such as a decompressed copy */
    const dn_read_options *options;
    const dn_signals *known_signals; /* of the model or the previous files, or NULL */
    size_t table_count, column_count;
    dn_table *tables;
    /* Loads column->values, in formats that load columns on demand; otherwise NULL. */
    dn_status (*load_column)(const dn_trace_file *file, dn_column *column, size_t row_count,
                             dn_error *err);
    void *source;
    /* If set, receives the reference table, and no traces are extracted. */
    dn_status (*table_callback)(const dn_trace_file *file, dn_table *table, void *context,
                                dn_error *err);
    void *table_context;
    dn_condition_search *conditions; /* NULL to ignore conditions */
    bool skip_unused_columns; /* long text tables may discard columns that have no role so far */
    bool *needs_reread;       /* set when a discarded column is needed */
};

/* Ensures capacity for `count` + 1 elements by doubling. `array` is the pointer's address. */
bool dn_grow_array(void *array, size_t count, size_t size);

/* *out is valid until the next table is added. The table takes ownership of column.key. */
dn_status dn_trace_file_add_table(dn_trace_file *file, const char *name, dn_table **out,
                                  dn_error *err);
dn_status dn_table_add_column(dn_trace_file *file, dn_table *table, dn_column column,
                              dn_error *err);
void dn_trace_file_remove_last_table(dn_trace_file *file);
void dn_trace_file_clear(dn_trace_file *file);

/* Reads file.path in any format with file.options. `set` may be NULL if table_callback is set. */
dn_status dn_trace_file_read(dn_trace_file file, dn_traces *set, dn_error *err);

/* Makes column->values available, in SI. */
dn_status dn_column_load(const dn_trace_file *file, const dn_table *table, dn_column *column,
                         dn_error *err);
/* The same, but fails if a cell is not numeric or one of the first `row_count` is missing. */
dn_status dn_column_load_checked(const dn_trace_file *file, const dn_table *table,
                                 dn_column *column, size_t row_count, dn_error *err);
/* For loaders: allocate the values, and convert them up to row `end` while they are in cache. */
dn_status dn_column_allocate(dn_column *column, size_t row_count, dn_error *err);
void dn_column_convert_to_si(dn_column *column, size_t end);
/* Changes the capacity of column->values, and keeps their content. */
dn_status dn_column_resize(dn_column *column, size_t row_count, dn_error *err);
/* Frees the values if they can be loaded again. */
void dn_column_unload(const dn_trace_file *file, dn_column *column);

static inline const char *dn_column_get_name(const dn_column *column) {
    return column->heading.label.name;
}
/* Returns the text that selects this column in dn_read_options. */
static inline const char *dn_column_get_selector(const dn_column *column) {
    return *column->key ? column->key : dn_column_get_name(column);
}

/* Returns the decimal mark that options.decimal_mark specifies, or else `inferred_mark`. */
static inline char dn_select_decimal_mark(const dn_trace_file *file, char inferred_mark) {
    const dn_decimal_mark mark = file->options->decimal_mark;
    return (char)(mark == DN_DECIMAL_AUTO ? inferred_mark : mark == DN_DECIMAL_COMMA ? ',' : '.');
}

/* Requires line_range_count > 0. */
size_t dn_table_get_line_number(const dn_table *table, size_t row);
/* Writes text such as "line 12, column 'current'" to `location`, and returns it. */
const char *dn_table_format_location(const dn_table *table, const dn_column *column, size_t row,
                                     char location[DN_CELL_LOCATION_SIZE]);
void dn_trace_file_warn(const dn_trace_file *file, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A comma-separated list for a message, truncated with "...". A zeroed struct is empty. */
typedef struct {
    size_t count;
    char text[600];
} dn_message_list;
void dn_message_list_add(dn_message_list *list, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
