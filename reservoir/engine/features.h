/* features.h: the readout's feature matrix, from a reservoir or from the raw inputs. */
#ifndef DN_RESERVOIR_ENGINE_FEATURES_H
#define DN_RESERVOIR_ENGINE_FEATURES_H

#include "reservoir/engine/progress_tracker.h"
#include "reservoir/tasks/task.h"

enum { DN_DEFAULT_POOLING_SEGMENTS = 8 };
#define DN_DEFAULT_READ_NOISE 1e-3

typedef struct {
    size_t column_count;
    double *values;                                    /* [row][column] */
    dn_value_range drive_ranges[DN_MAX_DEVICE_ARRAYS]; /* as in dn_reservoir_result */
    size_t clipped_count;
} dn_feature_matrix;

/* A reservoir with the masks and device variation of one seed. */
typedef struct {
    const dn_reservoir *reservoir;
    const dn_value_range *input_ranges;
    uint64_t seed;
} dn_reservoir_realization;

size_t dn_count_features(const dn_reservoir *reservoir, const dn_task_dataset *dataset);

/* The ranges that a trained coupling expects, or else those of dn_compute_input_ranges. */
dn_value_range *dn_select_input_ranges(const dn_reservoir *reservoir,
                                       const dn_task_dataset *dataset, dn_arena *arena);

/* Stores values[step][width] in the rows of `sequence`, in a zeroed matrix of column_count columns.
 * A recording's values are averaged in segment_count equal segments. */
void dn_store_sequence_features(const dn_task_dataset *dataset, const dn_input_sequence *sequence,
                                const double *values, size_t width, size_t segment_count,
                                double *first_column, size_t column_count);

/* Requires a validated reservoir. out->values is allocated in `arena`. */
dn_status dn_compute_reservoir_features(const dn_reservoir_realization *realization,
                                        const dn_task_dataset *dataset, uint64_t noise_seed,
                                        dn_progress_tracker *tracker, dn_arena *arena,
                                        dn_feature_matrix *out, dn_error *err);
/* Baseline features: the last window_count inputs of a series, or the means of a recording's inputs
 * in window_count equal segments. */
dn_status dn_compute_input_features(const dn_task_dataset *dataset, size_t window_count,
                                    dn_arena *arena, dn_feature_matrix *out, dn_error *err);

#endif
