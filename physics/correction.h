/* correction.h: the small network of a hybrid model.
 *
 * One tanh layer maps the inputs and the states to the logarithms of positive factors: one for each
 * state's rate, each output and each adjustable parameter. A property that the equations have for
 * all parameter values of the declared signs therefore also holds for the hybrid.
 *
 * Its values are, in order: the offset of each feature, the gain of each feature, and the weights,
 * which are hidden[feature][unit], hidden_bias[unit], output[unit][factor] and output_bias[factor].
 */
#ifndef DN_PHYSICS_CORRECTION_H
#define DN_PHYSICS_CORRECTION_H

#include "physics/configuration.h"

enum { DN_CORRECTION_UNIT_COUNT = 6 };

typedef struct {
    size_t feature_count; /* the active inputs, then the states */
    size_t factor_count;  /* the states, then the active outputs, then the adjustable parameters */
    size_t hidden_weight_count, weight_count, value_count;
    int parameter_factors[DN_MAX_PHYSICS_PARAMETERS]; /* the index of its factor, or -1 */
} dn_correction_layout;

dn_correction_layout dn_get_correction_layout(const dn_physics_config *config);

/* Records factors[factor_count] for config->correction. If `is_trainable`, the weights are new
 * parameters of the tape, and otherwise constants. */
dn_value dn_record_correction_factors(dn_graph *graph, const dn_physics_config *config,
                                      dn_value features, bool is_trainable);

#endif
