/* finalize.h: the last step of every fit, whatever the model and the optimizer. */
#ifndef DN_TRAINING_FINALIZE_H
#define DN_TRAINING_FINALIZE_H

#include "training/context.h"

/* The result of an optimizer. */
typedef struct {
    dn_model *model;              /* its `info` derives from the training data's */
    dn_segment_list segments;     /* that it was last trained on */
    const double *initial_states; /* [segment][state] */
    dn_fit_errors errors;         /* from before it was trained on the held-out samples */
    dn_optimizer optimizer;
    char hyperparameters[DN_TEXT_SIZE];
    size_t iteration_count, planned_iteration_count; /* differ if the fit was interrupted */
    bool has_state_statistics; /* dn_store_state_statistics has run for the final parameters */
    bool has_substep_count;    /* dn_select_substep_count has run for the final parameters */
    bool is_step_converged;    /* set by dn_select_substep_count */
} dn_trained_model;

/* Increases the model's substep count until halving the step no longer changes output 0. If the
 * maximum count does not suffice, the model depends on its stepper: is_step_converged is false. */
dn_status dn_select_substep_count(const dn_training_data *data, dn_trained_model *result,
                                  dn_error *err);

/* Stores in each of the models its substep count, state ranges, default initial state, warm-up
 * length, scores, baseline scores and provenance. */
dn_status dn_finalize_fit(const dn_training_data *data, dn_trained_model *results,
                          size_t model_count, dn_error *err);

#endif
