/* correction.c: the layout and the operations of a hybrid model's network. */
#include "physics/correction.h"

#include <math.h>
#include <string.h>

/* Independent factors could violate an order between two parameters, or an upper bound. */
static bool is_adjustable(const dn_physics_definition *definition, size_t index) {
    const dn_parameter_definition *parameter = &definition->parameters[index];
    for (size_t i = 0; i < definition->parameter_count; i++)
        if (definition->parameters[i].upper_bound_parameter &&
            strcmp(definition->parameters[i].upper_bound_parameter, parameter->name) == 0)
            return false;
    return !parameter->is_fixed && !parameter->upper_bound_parameter &&
           isinf(parameter->upper_bound);
}

dn_correction_layout dn_get_correction_layout(const dn_physics_config *config) {
    const dn_active_signals signals = dn_physics_config_get_signals(config);
    dn_correction_layout layout = {.feature_count = signals.input_count + config->state_count,
                                   .factor_count = config->state_count + signals.output_count};
    for (size_t i = 0; i < config->parameter_count; i++)
        layout.parameter_factors[i] =
            is_adjustable(config->definition, i) ? (int)layout.factor_count++ : -1;
    layout.hidden_weight_count = (layout.feature_count + 1) * DN_CORRECTION_UNIT_COUNT;
    layout.weight_count =
        layout.hidden_weight_count + (DN_CORRECTION_UNIT_COUNT + 1) * layout.factor_count;
    layout.value_count = 2 * layout.feature_count + layout.weight_count;
    return layout;
}

/* `weights` holds a row for each input, and then the bias. */
static dn_value record_affine_layer(dn_graph *g, dn_value inputs, dn_value weights) {
    const int width = weights.width / (inputs.width + 1);
    dn_value sum = dn_value_slice(weights, inputs.width * width, width);
    for (int i = 0; i < inputs.width; i++)
        sum = dn_record_axpy(g, sum, 1, dn_value_get_element(inputs, i),
                             dn_value_slice(weights, i * width, width));
    return sum;
}

dn_value dn_record_correction_factors(dn_graph *g, const dn_physics_config *config,
                                      dn_value features, bool is_trainable) {
    const dn_correction_layout layout = dn_get_correction_layout(config);
    const int feature_count = features.width, weight_count = (int)layout.weight_count,

              output_index = (int)layout.hidden_weight_count;
    const double *values = config->correction;
    const dn_value weights = is_trainable
                                 ? dn_record_parameters(g, weight_count)
                                 : dn_record_constants(g, values + 2 * feature_count, weight_count);
    features = dn_record_sub(g, features, dn_record_constants(g, values, feature_count));
    features =
        dn_record_mul(g, features, dn_record_constants(g, values + feature_count, feature_count));
    const dn_value hidden = dn_record_unary(
        g, DN_OP_TANH, record_affine_layer(g, features, dn_value_slice(weights, 0, output_index)));
    return dn_record_unary(
        g, DN_OP_EXP,
        record_affine_layer(g, hidden,
                            dn_value_slice(weights, output_index, weight_count - output_index)));
}
