/* candidate.h: one model in a search: incremental training and scoring. */
#ifndef DN_NODE_SEARCH_CANDIDATE_H
#define DN_NODE_SEARCH_CANDIDATE_H

#include "node/forms/neural_model.h"
#include "training/budget.h"
#include "training/finalize.h"
#include "training/synthetic_traces.h"

/* Set `architecture` and `regularization`, and zero the other members. */
typedef struct {
    dn_architecture architecture;
    double regularization;
    dn_model *model;
    const dn_prior *priors;
    bool is_resumed; /* loaded from a model, so `architecture` is incomplete */

    dn_segment_list segments; /* that it last trained on */
    double *initial_states;   /* [segment][state] */

    double damping;
    double residual_autocorrelation; /* at lag 1 */
    double min_regularization;       /* see dn_compute_min_regularization */
    bool has_converged;  /* the optimizer stopped on `segments` before its iteration limit */
    bool imitates_wear;  /* see dn_has_trending_state */
    bool is_scored;      /* `score` is from more than a screening */
    bool is_overfitting; /* further training on `segments` raised the score */

    dn_fit_errors errors;       /* from before it was trained on the held-out samples */
    double default_state_ratio; /* its error from the default state over that from fitted states */
    double score;               /* see dn_score_candidate */
    size_t iteration_count;
    double cost;
} dn_candidate;

typedef struct {
    const dn_training_data *data;
    dn_segment_list segments;
    bool use_held_out;
    dn_synthetic_traces synthetic_traces; /* derived from `segments`; they require use_held_out */
    /* The first iterations of a model, scored roughly. Its full regularization would hold it at the
     * mean. */
    bool is_screening;
    size_t max_iterations;
    double max_cost; /* may be exceeded by a few iterations */
    int thread_count;
    double best_error; /* the held-out error of the best candidate so far; 0 before the first */
    dn_compute_budget *budget;
} dn_candidate_training_options;

/* Builds the model if there is none yet. Further training on the same segments is rolled back if it
 * overfits. */
dn_status dn_candidate_train(dn_candidate *candidate, const dn_candidate_training_options *options,
                             dn_error *err);

/* Whether it shows no overfitting, so that its next training tries less regularization. */
bool dn_candidate_can_decrease_regularization(const dn_candidate *candidate);

/* If min_regularization calls for it, trains with more regularization, unless the score rises
 * sharply. */
dn_status dn_candidate_increase_regularization(dn_candidate *candidate,
                                               const dn_candidate_training_options *options,
                                               dn_error *err);

/* Initializes a candidate with a copy of a trained model. */
dn_status dn_candidate_init_from_model(dn_candidate *candidate, const dn_model *model,
                                       dn_error *err);

/* Binds the model to candidate->segments and candidate->initial_states. */
dn_status dn_candidate_init_context(const dn_candidate *candidate, bool use_held_out,
                                    dn_training_context *training, dn_error *err);

/* The budget cost of one Levenberg-Marquardt iteration. */
double dn_estimate_iteration_cost(const dn_model *model, size_t row_count, size_t sample_count);

/* The candidate as dn_finalize_fit takes it, trained by Levenberg-Marquardt. */
dn_trained_model dn_candidate_get_result(const dn_candidate *candidate);

void dn_candidate_free(dn_candidate *candidate);

#endif
