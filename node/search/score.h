/* score.h: a score that ranks candidates of any architecture and size. */
#ifndef DN_NODE_SEARCH_SCORE_H
#define DN_NODE_SEARCH_SCORE_H

#include "node/forms/architecture.h"
#include "training/context.h"

/* The regularization that `row_count` samples call for if their residuals are this large and this
 * autocorrelated: about the reciprocal of their effective number. */
double dn_compute_min_regularization(size_t row_count, const dn_fit_errors *errors,
                                     double autocorrelation);

/* The blended error times the complexity penalties. Lower is better; infinite if it diverged.
 * default_state_ratio is that of dn_compare_with_default_state. */
double dn_score_candidate(const dn_training_data *data, const dn_architecture *architecture,
                          const dn_model *model, const dn_fit_errors *errors,
                          double autocorrelation, double default_state_ratio);

/* The regularization that a network needs whose error on held-out traces far exceeds its training
 * error, against which the prior is weighed. Negative if there is no such gap. */
double dn_compute_gap_regularization(const dn_fit_errors *errors);

#endif
