/* ensemble.h: the alternatives to a fitted model that explain its training data about as well. */
#ifndef DN_ANALYSIS_ENSEMBLE_H
#define DN_ANALYSIS_ENSEMBLE_H

#include "model/model.h"

/* The first member after `member` in the ensemble of `best` whose held-out error is comparable to
 * that of `best`, or NULL. */
const dn_model *dn_find_comparable_member(const dn_model *best, const dn_model *member);

/* How many parameter draws the model stores. */
size_t dn_get_draw_count(const dn_model *model);

/* A draw moves the parameters by this fraction of its deviation, and the change of the output is
 * divided by it. The whole deviation would leave the curved set of parameters that fit the data. */
#define DN_DRAW_FRACTION 0.1

/* Copies `model` with its parameters moved along one draw. The caller owns *out. */
dn_status dn_create_drawn_model(const dn_model *model, size_t draw_index, dn_model **out,
                                dn_error *err);

#endif
