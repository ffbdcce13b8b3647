/* batch_rollout.h: scoring many parameter sets of one model structure, one in each vector lane. */
#ifndef DN_PHYSICS_CALIBRATION_BATCH_ROLLOUT_H
#define DN_PHYSICS_CALIBRATION_BATCH_ROLLOUT_H

#include "physics/calibration/estimate.h"

enum { DN_BATCH_LANE_COUNT = 16 };

typedef struct {
    double values[DN_MAX_CALIBRATION_PARAMETERS]; /* as in dn_physics_config */
    double *initial_states;                       /* [segment][state] */
    /* Set by dn_batch_rollout_score. */
    double gain;  /* the least-squares factor on output 0, or 1 */
    double error; /* the training NRMSE with that gain; infinite if the rollout diverged */
    bool has_reversible_state; /* a state both rises and falls by a part of its magnitude */
    double fitness;            /* for the caller; lower is better */
} dn_parameter_set;

/* Not thread-safe. */
typedef struct {
    dn_model *model;
    dn_step_table step_table;
    dn_step_row_inputs row;
    dn_value parameters[DN_MAX_CALIBRATION_PARAMETERS], next_state, output;
    dn_executor executor;
    double *first_outputs; /* [row][lane]: output 0, before the gain and the current limits */
    double weight_sum;     /* of the squared weights of all outputs */
    bool is_periodic;
    double cost; /* of scoring one parameter set, in the units of dn_compute_budget */
    dn_arena arena;
} dn_batch_rollout;

/* `structure` gives the polarity, the input interpolation, the substep count and whether there is a
 * series resistor. Free `batch` after a failure too. */
dn_status dn_batch_rollout_init(dn_batch_rollout *batch, const dn_calibration_problem *problem,
                                const dn_parameter_estimate *structure, dn_segment_list segments,
                                dn_error *err);
void dn_batch_rollout_free(dn_batch_rollout *batch);

#define DN_SCOPED_BATCH_ROLLOUT(name)                                                              \
    __attribute__((cleanup(dn_batch_rollout_free))) dn_batch_rollout name = {0}

/* Scores sets[count], where count is a multiple of DN_BATCH_LANE_COUNT. For periodic data, each
 * segment's final state replaces its initial state. */
void dn_batch_rollout_score(dn_batch_rollout *batch, dn_parameter_set *sets, size_t count,
                            bool fits_gain);

#endif
