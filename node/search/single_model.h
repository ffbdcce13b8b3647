/* single_model.h: training one model of a given architecture, without a search. */
#ifndef DN_NODE_SEARCH_SINGLE_MODEL_H
#define DN_NODE_SEARCH_SINGLE_MODEL_H

#include "node/search/candidate.h"

/* *is_single is true if the options set an optimizer's hyperparameters, give a size that only Adam
 * can train, or resume a finished model. */
dn_status dn_is_single_model_fit(const dn_training_data *data, const dn_fit_options *options,
                                 bool *is_single, dn_error *err);

/* A resumed model keeps its ensemble members. The caller frees *out, also on failure. */
dn_status dn_fit_single_model(const dn_training_data *data, const dn_fit_options *options,
                              dn_model **out, dn_fit_report *report, dn_error *err);

#endif
