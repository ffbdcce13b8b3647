/* readout.h: the linear readout and its metrics. */
#ifndef DN_RESERVOIR_ENGINE_READOUT_H
#define DN_RESERVOIR_ENGINE_READOUT_H

#include "reservoir/engine/features.h"

typedef struct {
    size_t feature_count;
    double *weights; /* [feature + 1][output], for unscaled features; the bias is last */
    double regularization;
} dn_linear_readout;

/* Fails unless `fold` has enough training and test rows. */
dn_status dn_validate_split(const dn_task_dataset *dataset, size_t fold, dn_error *err);

/* Fits on the training rows of `fold`. out->weights is allocated in `arena`. */
dn_status dn_linear_readout_fit(const dn_reservoir *reservoir, const dn_task_dataset *dataset,
                                size_t fold, const dn_feature_matrix *features,
                                dn_progress_tracker *tracker, dn_arena *arena,
                                dn_linear_readout *out, dn_error *err);

/* Fills predicted[row][output]. */
void dn_linear_readout_predict(const dn_linear_readout *readout, const dn_task_dataset *dataset,
                               const dn_feature_matrix *features, double *predicted);

/* Fits a readout on fold 0, and stores the loss on its test rows, or infinity, in *loss. */
dn_status dn_score_features(const dn_reservoir *reservoir, const dn_task_dataset *dataset,
                            const dn_feature_matrix *features, dn_progress_tracker *tracker,
                            double *loss, dn_error *err);

/* The same for the features of `realization`. The loss is infinite if the devices diverge. */
dn_status dn_score_reservoir(const dn_reservoir_realization *realization,
                             const dn_task_dataset *dataset, dn_progress_tracker *tracker,
                             double *loss, dn_error *err);

size_t dn_find_argmax(const double *probabilities, size_t class_count);

/* Metrics over the rows of one role. Errors are averaged over the outputs. */
typedef struct {
    double values[DN_METRIC_COUNT];
    double loss; /* NMSE, or the mean cross-entropy */
} dn_metric_values;

/* capacities[output] is filled for DN_TASK_MEMORY, and must be NULL for other tasks. */
dn_metric_values dn_compute_metrics(const dn_task_dataset *dataset, size_t fold, dn_row_role role,
                                    const double *predicted, double *capacities);

#endif
