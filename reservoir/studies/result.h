/* result.h: the internals of a result and of a trained reservoir. */
#ifndef DN_RESERVOIR_STUDIES_RESULT_H
#define DN_RESERVOIR_STUDIES_RESULT_H

#include "dynode/network.h"
#include "reservoir/engine/readout.h"

struct dn_trained_reservoir {
    dn_reservoir reservoir;
    uint64_t seed;
    dn_value_range *input_ranges; /* [channel] */
    dn_linear_readout readout;
    const dn_task *task; /* only its metadata is used */
    /* Set only by dn_trained_reservoir_load. The arena of loaded_task holds the arrays above. */
    dn_task *loaded_task;
    dn_model *loaded_models[DN_MAX_DEVICE_ARRAYS];
    dn_network *loaded_networks[DN_MAX_DEVICE_ARRAYS];
};

typedef struct {
    dn_reservoir_result result;
    dn_trained_reservoir trained;
    dn_task *applied_task;
    dn_arena arena;
} dn_result_storage;

/* Returns storage without scores, or NULL if allocation fails. */
dn_result_storage *dn_result_storage_create(void);

#define DN_SCOPED_RESULT_STORAGE                                                                   \
    __attribute__((cleanup(dn_cleanup_result_storage))) dn_result_storage *
static inline void dn_cleanup_result_storage(dn_result_storage **storage) {
    dn_reservoir_result_destroy((dn_reservoir_result *)*storage);
}

/* Transfers ownership out of a DN_SCOPED_RESULT_STORAGE. */
static inline dn_reservoir_result *dn_result_storage_move(dn_result_storage **storage) {
    dn_reservoir_result *result = (dn_reservoir_result *)*storage;
    *storage = NULL;
    return result;
}

/* Sets the per-row members of `result`, which then refers to `dataset`. */
void dn_set_result_rows(dn_reservoir_result *result, const dn_task_dataset *dataset,
                        const dn_feature_matrix *features);

/* The mean and standard deviation of `count` elements, `stride` bytes apart. */
dn_metric_summary dn_summarize_metrics(const dn_metric_values *first, size_t count, size_t stride);

/* Counts the test rows of a fold into confusion[true class][predicted class]. */
void dn_accumulate_confusion_matrix(const dn_task_dataset *dataset, size_t fold,
                                    const double *predicted, size_t *confusion);

dn_metric dn_select_primary_metric(const dn_task *task);

/* Completes a scored result with its primary metric and caveat, and logs its warnings. */
void dn_finalize_result(dn_reservoir_result *result, const dn_reservoir *reservoir,
                        const dn_task *task, const dn_logger *logger);

#endif
