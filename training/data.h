/* data.h: preprocessed training traces and their statistics. */
#ifndef DN_TRAINING_DATA_H
#define DN_TRAINING_DATA_H

#include "base/statistics.h"
#include "datasets/sampling.h"
#include "dynode/fit.h"
#include "model/model.h"

/* A part of a trace that is simulated from one initial state. No input is missing; an output sample
 * that is excluded from the loss is NaN. */
typedef struct {
    dn_trace trace;
    bool *is_held_out; /* for each sample; NULL if none is */
    double *weights;   /* the loss weight of each sample; NULL for 1 */
} dn_segment;

typedef struct {
    dn_segment *items;
    size_t count;
} dn_segment_list;

typedef struct {
    dn_segment_list segments; /* one for each trace */
    size_t sample_count;
    dn_moments input_moments[DN_MAX_SIGNALS], output_moments[DN_MAX_SIGNALS];
    double median_interval;               /* seconds; 1 if there is no time axis */
    double short_interval, long_interval; /* the 5th and 95th percentiles, in seconds */
    double pause_duration; /* seconds; the sum of the intervals above 1.5 long_interval */
    double max_duration;   /* seconds; of the longest trace */
    double
        time_constant;  /* seconds in which the outputs change by about their standard deviation */
    bool has_time_axis; /* measured or assumed */
    bool is_uniformly_sampled;
    bool has_held_out_traces;    /* and not blocks of every trace */
    bool is_periodic;            /* each segment ends in its initial state */
    bool is_static;              /* sweeps in one direction, which cannot identify memory */
    bool is_rate_independent;    /* sweeps with memory whose time axis is assumed */
    bool has_only_reads;         /* pulse tables or retention measurements, and no waveform */
    bool has_differential_drive; /* a table whose pulses go to two terminals, inputs 0 and 1 */
    size_t samples_per_row;      /* of the segments, for each row of the traces */
    int port_index;              /* the input voltage that drives output 0 as a current, or -1 */
    double returned_energy_fraction; /* the part of the sum of |v i| where v i < 0 */
    double output_travel;            /* the most ranges that output 0 moves through in one trace */
    double charge_range;             /* coulombs; the largest swing of the current's integral */
    dn_model_info info;              /* shared by every model fitted to this data */
    dn_arena arena;
} dn_training_data;

/* Whether the port stores and returns much of its energy, as a capacitor or an electrode does. */
static inline bool dn_is_capacitive(const dn_training_data *data) {
    return data->returned_energy_fraction > 0.03;
}

/* Whether the input is a condition that spans decades, such as a test frequency. */
bool dn_is_logarithmic_input(const dn_training_data *data, size_t input);

/* A view of `count` samples from first_index on; it shares the segment's memory. */
dn_segment dn_segment_slice(const dn_segment *segment, size_t first_index, size_t count);

size_t dn_count_samples(dn_segment_list segments);

/* Rounding the inputs of the optimizer makes its iterates independent of the data's units. */
static inline double dn_round_to_float(double value) { return (float)value; }

#endif
