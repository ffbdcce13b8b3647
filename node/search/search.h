/* search.h: training many small models, and keeping those that predict best. */
#ifndef DN_NODE_SEARCH_SEARCH_H
#define DN_NODE_SEARCH_SEARCH_H

#include "node/search/candidate.h"

/* *out is the best model, followed by the other ensemble members. */
dn_status dn_search_architectures(const dn_training_data *data, const dn_fit_options *options,
                                  dn_model **out, dn_fit_report *report, dn_error *err);

#endif
