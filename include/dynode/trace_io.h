/* trace_io.h: reading traces from text, HDF5, MATLAB and Excel files, summarising them, and writing
 * them as CSV or HDF5. */
#ifndef DYNODE_TRACE_IO_H
#define DYNODE_TRACE_IO_H

#include "dynode/callbacks.h"
#include "dynode/trace.h"

#include <stdbool.h>

/* The position of a shunt resistor. The input channel is the voltage across shunt and device. */
typedef enum {
    DN_SHUNT_LOW,  /* at ground: the output channel is the voltage across the shunt */
    DN_SHUNT_HIGH, /* at the source: the output channel is the voltage across the device */
} dn_shunt_side;

typedef enum { DN_DECIMAL_AUTO, DN_DECIMAL_POINT, DN_DECIMAL_COMMA } dn_decimal_mark;

/* A condition is a column, such as a gate voltage or a temperature, that need not vary within one
 * trace. If it varies over all the traces, every file must have it. */
typedef enum {
    DN_CONDITIONS_FOR_MODEL, /* as APPEND; also removes constant inputs, and puts a gate first */
    DN_CONDITIONS_APPEND,    /* conditions that vary follow the other inputs */
    DN_CONDITIONS_IGNORE,    /* the first file alone determines the inputs */
} dn_condition_policy;

typedef enum {
    DN_ROLE_NONE,
    DN_ROLE_TRACE, /* numbers the traces */
    DN_ROLE_TIME,
    DN_ROLE_INPUT,
    DN_ROLE_OUTPUT
} dn_column_role;

/* Returns "", "trace", "time", "input" or "output", as in an HDF5 dataset's `role` attribute. */
DN_API const char *dn_get_role_name(dn_column_role role);

/* Why a column has no role. */
typedef enum {
    DN_UNUSED_NONE, /* it has one */
    DN_UNUSED_TEXT,
    DN_UNUSED_EMPTY,
    DN_UNUSED_COUNTER,
    DN_UNUSED_CONSTANT,
    DN_UNUSED_EXTRA_TIME,
    DN_UNUSED_EXTRA_OUTPUT,
    DN_UNUSED_OTHER,
    DN_UNUSED_SETTING, /* it is stored in the dn_trace beside the signals, as a pulse width is */
} dn_unused_reason;

/* A column of the table that traces are read from. The strings are valid during the callback. */
typedef struct {
    size_t number;       /* from 1 */
    const char *heading; /* as written, or the HDF5 path */
    const char *unit;    /* SI, or "" */
    dn_column_role role;
    dn_unused_reason unused_reason;
} dn_column_info;

/* A zeroed struct gives the defaults. A column selector is a name, a number from 1 or an HDF5 path.
 * Roles that are not specified here are inferred from the names and units in the file. */
typedef struct {
    const char *time_column;
    const char *input_columns[DN_MAX_SIGNALS];  /* [input_count] */
    const char *output_columns[DN_MAX_SIGNALS]; /* [output_count] */
    size_t input_count, output_count;
    const char *const *unit_overrides; /* [unit_override_count], each "COLUMN=UNIT" */
    size_t unit_override_count;
    /* The sheet, group or block to read from a file with several tables. */
    const char *table_name;
    /* Restricts reading to this HDF5 group and the datasets of its ancestors. An absolute path. */
    const char *group_path;
    /* The traces to keep from each file, indexed from 0, such as "0,2-5". */
    const char *trace_selection;

    /* At most one of these three generates the time axis of a file that has none. */
    double dt;                 /* the sample interval, s */
    double stimulus_frequency; /* of a periodic input, Hz */
    double sweep_rate;         /* of the first input that varies, in its unit per second */
    /* Accept time that repeats or decreases. Such traces are valid only for dn_traces_write. */
    bool keep_order;

    /* In ohms. If positive, converts two voltage channels to the device's voltage and current. */
    double shunt_resistance;
    dn_shunt_side shunt_side;
    /* Converts a reactance to a series capacitance. */
    bool from_reactance;
    double test_frequency; /* for from_reactance, Hz; 0 reads it from a column */
    /* Gives an output that was stored as a magnitude the sign of the first input. */
    bool restore_sign;
    /* "START:END", either optional: seconds, or sample indices if there is no time axis. */
    const char *crop_range;
    /* Keeps one sample in this many, without filtering. 0 keeps all. */
    size_t decimation_factor;

    /* The signals of a model that will run on the file, or NULL. They select and order the columns
     * by name; a different count or unit is an error. */
    const dn_signals *expected_signals;
    /* Accept a file with no output; the set then has an output_count of 0. */
    bool output_optional;
    /* Accept a file with no time axis; its traces then have a NULL time. */
    bool time_optional;
    /* Accept a file with no input, such as one oscilloscope channel. */
    bool input_optional;
    /* Applies to dn_traces_read_all without input_columns, expected_signals or a shunt. */
    dn_condition_policy condition_policy;

    dn_logger logger;
    /* Receives each column, even if role detection fails; may be NULL. */
    void (*column_callback)(void *context, const dn_column_info *column);
    void *column_context;

    /* If nonzero, these replace the file's values for pulse tables and retention measurements. */
    double pulse_width;  /* s */
    double read_voltage; /* V */
    /* Of numbers stored as text. The other mark then separates thousands. */
    dn_decimal_mark decimal_mark;
} dn_read_options;

/* Appends the traces of the file `path` to `set` [in, out], in SI units. If the set is not empty,
 * the file must have the same signals, except that sweeps, pulse tables and retention measurements
 * may be combined: their outputs are then all converted to current. `options` may be NULL. On
 * failure the set is unchanged. Conditions are not added: use dn_traces_read_all for a series of
 * measurements. */
DN_API dn_status dn_traces_read(const char *path, const dn_read_options *options, dn_traces *set,
                                dn_error *err);

/* Reads the files `paths` [in, path_count] into the empty `set` [out], and applies
 * options->condition_policy to all their traces together. Fails with DN_ERR_DATA if a file lacks a
 * condition that varies over the other files. Clear the set even after a failure. */
DN_API dn_status dn_traces_read_all(const char *const *paths, size_t path_count,
                                    const dn_read_options *options, dn_traces *set, dn_error *err);

/* Statistics that ignore missing samples. All are zero if there is no sample. */
typedef struct {
    size_t count;
    double minimum, maximum, mean;
} dn_sample_summary;

/* Returns the total length of the traces. */
DN_API size_t dn_traces_count_samples(const dn_traces *set);
/* Summarises signal `index` over all traces, in SI. `role` is DN_ROLE_INPUT or DN_ROLE_OUTPUT. */
DN_API dn_sample_summary dn_traces_summarize_signal(const dn_traces *set, dn_column_role role,
                                                    size_t index);
/* Summarises the intervals between consecutive samples, in seconds. */
DN_API dn_sample_summary dn_trace_summarize_intervals(const dn_trace *trace);

/* Logs a warning for each sign of a faulty measurement: a constant or clipped output, gaps in time,
 * or a current without its sign or unit. */
DN_API void dn_traces_check_quality(const dn_traces *set, const dn_logger *logger);

/* Writes `set` as HDF5 if `path` ends in .h5 or .hdf5, and otherwise as CSV with the columns
 * [trace,] time, [pulse number, pulse width, read voltage,] inputs, outputs, headed `name (unit)`.
 * The write is atomic, and numbers read back exactly. The trace column is written if `trace_column`
 * is set or there are several traces. */
DN_API dn_status dn_traces_write(const char *path, const dn_traces *set, bool trace_column,
                                 dn_error *err);

#endif
