/* threshold.h: the drive beyond a trainable threshold for each polarity. */
#ifndef DN_NODE_FORMS_THRESHOLD_H
#define DN_NODE_FORMS_THRESHOLD_H

#include "node/forms/equations.h"

typedef struct {
    dn_value value;     /* in units of that polarity's trained peak; negative below the threshold */
    dn_value logarithm; /* of `value`; very negative, but finite, below the threshold */
} dn_overdrive;

/* `width` thresholds for each polarity. Each lies between min_threshold and 1. */
dn_overdrive dn_record_overdrive(dn_mlp_builder *builder, const dn_model_inputs *inputs, int width,
                                 double min_threshold);

/* `width` parameters for each polarity, of which the sign of the drive selects one set. Their
 * initial values are uniform within `spread` of prior.initial_value. */
dn_value dn_record_polar_parameters(dn_mlp_builder *builder, const dn_model_inputs *inputs,
                                    int width, dn_prior prior, double spread);

/* A linear function of the conditions for each polarity; 0 if there are none. */
dn_value dn_record_condition_effect(dn_mlp_builder *builder, const dn_model_inputs *inputs);

#endif
