/* characterize.h: standard device measurements, simulated on a model. */
#ifndef DYNODE_CHARACTERIZE_H
#define DYNODE_CHARACTERIZE_H

#include "dynode/callbacks.h"
#include "dynode/cycles.h"
#include "dynode/physical_summary.h"

enum { DN_MAX_MEASUREMENT_COLUMNS = 8 };

typedef enum {
    DN_MEASUREMENT_LOOPS,         /* one settled cycle of a sine at each frequency */
    DN_MEASUREMENT_HYSTERESIS,    /* each loop's lobe areas, pinch point and THD */
    DN_MEASUREMENT_HARMONICS,     /* each loop's first ten harmonics */
    DN_MEASUREMENT_STEADY_STATE,  /* the output after the settling time at each input level */
    DN_MEASUREMENT_PAIRED_PULSES, /* the change over amplitude, width and interval */
    DN_MEASUREMENT_PULSE_TRAINS,  /* the output at the end of each pulse, for each width */
    DN_MEASUREMENT_DECAY,         /* the output after each train */
    DN_MEASUREMENT_RETENTION,     /* each train's excess output and its 1/e decay time */
    DN_MEASUREMENT_COUNT
} dn_measurement_type;

/* The columns of DN_MEASUREMENT_PAIRED_PULSES. */
enum {
    DN_PAIR_AMPLITUDE,
    DN_PAIR_WIDTH,
    DN_PAIR_INTERVAL,
    DN_PAIR_FIRST,
    DN_PAIR_SECOND,
    DN_PAIR_CHANGE
};

/* NaN marks an undefined value, such as the pinch point of an open loop. */
typedef struct {
    const char *name;
    size_t column_count, row_count;
    dn_label columns[DN_MAX_MEASUREMENT_COLUMNS];
    double *values; /* [row][column], in the columns' units */
} dn_measurement_table;

/* A zeroed struct gives the defaults. Input 0 is driven; every other input is held at the value
 * nearest to 0 in its trained range, and a drain voltage at its larger end. */
typedef struct {
    /* In the unit of input 0. If equal: the trained range, or a physics model's default range. */
    double min_input, max_input;
    double time_constant; /* seconds; scales the default lists. If 0, from a step response */
    const double *frequencies, *pulse_widths; /* in hertz and in seconds */
    size_t frequency_count, pulse_width_count;
    dn_logger logger;
    dn_cycle_options cycles;
} dn_characterize_options;

/* Which paired-pulse effects reach 1 %. */
typedef enum {
    DN_PLASTICITY_NONE = 0,
    DN_PLASTICITY_FACILITATION = 1,
    DN_PLASTICITY_DEPRESSION = 2,
    DN_PLASTICITY_BOTH = 3
} dn_plasticity;

typedef struct {
    double min_input, max_input, time_constant; /* the values used */
    double train_amplitude;        /* the end of the range with the larger paired-pulse effect */
    double rest_level, read_level; /* the input between pulses, and during the decay */
    /* The paired-pulse rows with the largest increase and decrease; NULL if at most 0.01 %. */
    const double *max_facilitation_row, *max_depression_row;
    dn_plasticity plasticity;
    dn_measurement_table tables[DN_MEASUREMENT_COUNT];
    dn_physical_summary summary; /* always of the trained range */
    dn_cycles cycles;            /* of three triangular sweeps, each of summary.sweep_period */
} dn_characteristics;

/* Measures output 0, starting from the model's default state. `options` may be NULL. Call
 * dn_characteristics_clear on *out afterwards, even on failure. */
DN_API dn_status dn_characterize_model(const dn_model *model,
                                       const dn_characterize_options *options,
                                       dn_characteristics *out, dn_error *err);
DN_API void dn_characteristics_clear(dn_characteristics *characteristics);

/* Writes `table` to `path` as CSV. */
DN_API dn_status dn_measurement_table_write(const dn_measurement_table *table, const char *path,
                                            dn_error *err);

#endif
