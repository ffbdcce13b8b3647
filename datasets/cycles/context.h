/* context.h: the recordings, excursions and binned branches from which cycles are measured. */
#ifndef DN_DATASETS_CYCLES_CONTEXT_H
#define DN_DATASETS_CYCLES_CONTEXT_H

#include "dynode/cycles.h"

/* The samples of one trace that are not missing. */
typedef struct {
    size_t length;
    double *time; /* NULL without a time axis */
    double *input, *output;
    size_t *sample_indices; /* in the trace */
    bool is_pulse_table;    /* each sample is a pulse and its read */
} dn_recording;

/* Samples `first` to `last`, in which the input leaves 0, has the sign `sign`, and returns. */
typedef struct {
    const dn_recording *recording;
    size_t first, apex, last;
    double sign;
    bool is_complete; /* neither end is cut off by the recording */
} dn_excursion;

typedef struct {
    dn_excursion *items;
    size_t count;
} dn_excursions;

typedef enum {
    DN_QUANTITY_OTHER,
    DN_QUANTITY_CURRENT, /* of a two-terminal device */
    DN_QUANTITY_DRAIN_CURRENT,
    DN_QUANTITY_CONDUCTANCE, /* also stands for a resistance, which the recordings invert */
    DN_QUANTITY_CHARGE,
    DN_QUANTITY_POLARIZATION
} dn_output_quantity;

typedef struct {
    const dn_signals *signals;
    dn_output_quantity quantity;
    dn_recording *recordings; /* one for each trace */
    size_t recording_count;
    double min_input, max_input;
    dn_cycles *result; /* every allocation is in its arena; check `failed` at the end */
    size_t cycle_capacity;
} dn_cycle_context;

/* Fills context->recordings and the input range. */
void dn_create_recordings(dn_cycle_context *context, const dn_traces *traces);
/* Makes each recording that is a single period, starting at any phase, start at an input of 0. */
void dn_rotate_single_periods(dn_cycle_context *context);

/* The excursions that exceed `threshold_fraction` of the largest input of their sign. */
dn_excursions dn_find_excursions(dn_cycle_context *context, double threshold_fraction);
/* How many excursions from `index` on have one sign and belong to one recording. */
size_t dn_count_same_sign(dn_excursions excursions, size_t index);
/* Whether excursion `index` exists, and is the opposite half of a cycle with the one before it. */
bool dn_is_opposite_half(dn_excursions excursions, size_t index);

/* Appends a cycle without features that starts at sample `first` of `recording`, with zeroed arrays
 * of `point_count` values in *x and *y. Returns NULL if memory runs out. */
dn_cycle *dn_append_cycle(dn_cycle_context *context, const dn_recording *recording, size_t first,
                          size_t point_count, double **x, double **y);

enum { DN_BRANCH_BIN_COUNT = 200 };

/* One direction of a sweep, averaged in bins of its input. `x` increases. */
typedef struct {
    size_t count;
    double x[DN_BRANCH_BIN_COUNT], y[DN_BRANCH_BIN_COUNT];
} dn_branch;

/* Bins samples `first` to `last`, with their inputs times `input_sign`. */
void dn_bin_branch(const dn_recording *recording, size_t first, size_t last, double input_sign,
                   dn_branch *out);
/* The `x` [count] at which `y` [count] first rises through `level`, or NaN. */
double dn_find_rising_crossing(const double *x, const double *y, size_t count, double level);

bool dn_has_capacitive_current(dn_excursions excursions);
bool dn_has_pulse_trains(dn_cycle_context *context);

/* Each appends the cycles of its dn_cycle_type. */
void dn_measure_resistive_cycles(dn_cycle_context *context, dn_excursions excursions);
void dn_measure_ferroelectric_cycles(dn_cycle_context *context, dn_excursions excursions);
void dn_measure_transfer_cycles(dn_cycle_context *context);
void dn_measure_pulse_cycles(dn_cycle_context *context);

#endif
