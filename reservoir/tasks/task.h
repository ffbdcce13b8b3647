/* task.h: the data types that all tasks share. */
#ifndef DN_RESERVOIR_TASKS_TASK_H
#define DN_RESERVOIR_TASKS_TASK_H

#include "base/random.h"
#include "dynode/reservoir.h"
#include "dynode/util/memory.h"

/* Selects one of the independent random streams of a seed. */
typedef enum {
    DN_RANDOM_TASK,
    DN_RANDOM_MASK,
    DN_RANDOM_VARIATION,
    DN_RANDOM_NOISE,
    DN_RANDOM_ROW_ORDER,
    DN_RANDOM_TUNING,
    DN_RANDOM_COUPLING,
    DN_RANDOM_TRAINING,
    DN_RANDOM_ESN
} dn_random_purpose;

static inline dn_random dn_create_reservoir_random_stream(uint64_t seed, dn_random_purpose purpose,
                                                          uint64_t index) {
    return dn_random_create_stream(seed, index << 8 | purpose);
}

/* One simulation of the reservoir, from the rest state. */
typedef struct {
    size_t length;
    size_t first_row;
    double *inputs; /* [step][channel] */
} dn_input_sequence;

typedef struct {
    bool is_classification; /* a row is a sequence if true, and a step otherwise */
    /* The targets are the next inputs, and a readout predicts their change. The read noise then
     * scales with that change rather than with the signal. */
    bool predicts_increments;
    size_t channel_count, output_count, sequence_count, row_count, fold_count;
    dn_input_sequence *sequences;
    double *targets;      /* [row][output], as dn_reservoir_result's `expected` */
    unsigned char *roles; /* [fold][row] */
    const char **output_names, **row_names, **fold_names;
    dn_value_range known_range;   /* of all inputs; if empty, it is measured on the training rows */
    double half_saturation_level; /* if not 0, an input x is normalised to x / (x +
                                     half_saturation_level) */
} dn_task_dataset;

struct dn_task {
    dn_task_options options; /* with the defaults filled in */
    dn_task_dataset dataset; /* for a generated task, only the dimensions and names */
    bool is_split_randomly;  /* the dataset has no roles, and each seed draws them */
    dn_signals signals;      /* of traces */
    int sample_rate;         /* of audio, in hertz; otherwise 0 */
    /* Of the median sample intervals of the training traces, in seconds. Zero without a time axis,
     * and NaN if a saved reservoir does not record it. */
    dn_value_range sample_intervals;
    dn_arena arena;
};

static inline bool dn_task_is_generated(dn_task_kind kind) { return kind < DN_TASK_SERIES; }

/* The number of initial steps of a series that are excluded from training and testing. */
size_t dn_compute_washout_length(size_t length);

/* The class of `row`, or output_count if it is unknown. */
size_t dn_get_class_index(const dn_task_dataset *dataset, size_t row);

/* The variance of each output over the training rows of fold 0; NULL if allocation fails. */
double *dn_compute_target_variances(const dn_task_dataset *dataset, dn_arena *arena);

/* Copies the `signals` of `trace`. A missing sample takes the previous value. */
dn_status dn_convert_trace_to_sequence(const dn_trace *trace, const dn_signals *signals,
                                       dn_arena *arena, dn_input_sequence *out, dn_error *err);

/* The range of the median sample intervals of traces [trace_count]; zero without a time axis. */
dn_status dn_compute_sample_intervals(const dn_trace *traces, size_t trace_count,
                                      dn_value_range *out, dn_error *err);

/* Warns if `actual`, the sample intervals of `path`, lie outside those of training by over 10 %. */
void dn_check_sample_intervals(dn_value_range training, dn_value_range actual, const char *path,
                               const dn_logger *logger);

#endif
