/* relaxation.c: the state model with neural rates and targets.
 *
 *     dx/dt = exp(log_rate(x, u)) (tanh(target(x, u)) - x)
 *
 * The states cannot leave [-1, 1]. In a non-volatile model they move only beyond a threshold. */
#include "node/forms/threshold.h"
#include "training/excitation.h"

/* Each state's target depends only on the inputs and the later states. Every constant input then
 * has exactly one steady state, and the model cannot oscillate. */
static dn_value record_cascade(dn_mlp_builder *b, dn_value arguments, int state_count) {
    dn_value preactivations = {0};
    for (int i = 1; i <= state_count; i++) {
        dn_value upstream = dn_value_slice(arguments, i, arguments.width - i);
        dn_value features =
            dn_record_concat_pair(b->graph, upstream, dn_record_hidden_layers(b, upstream, 0.5));
        preactivations = dn_record_concat_pair(
            b->graph, preactivations, dn_record_random_layer(b, DN_OP_DENSE, features, 1, 0.7));
    }
    return preactivations;
}

dn_relaxation dn_record_neural_relaxation(dn_mlp_builder *b, const dn_architecture *architecture,
                                          const dn_model_inputs *inputs) {
    dn_graph *g = b->graph;
    const dn_value state = inputs->state, first_input = dn_value_get_element(inputs->features, 0);
    /* Heating and electrostriction are quadratic in the input, which tanh layers learn slowly. */
    const dn_value parts[] = {
        state, inputs->features,
        dn_record_mul_constant(g, 0.4, dn_record_mul(g, first_input, first_input))};
    const dn_value arguments = dn_record_concat(g, parts, architecture->has_squared_input ? 3 : 2);
    const dn_value hidden = dn_record_hidden_layers(b, arguments, 1);
    const dn_value preactivation =
        architecture->dynamics == DN_DYNAMICS_CASCADE
            ? record_cascade(b, arguments, state.width)
            : dn_record_random_layer(b, DN_OP_DENSE, dn_record_concat_pair(g, arguments, hidden),
                                     state.width, 0.5);
    dn_relaxation relaxation = {dn_record_unary(g, DN_OP_TANH, preactivation)};
    /* Rates span decades, so their layer has a gain of 3. */
    relaxation.log_rate = dn_record_mul_constant(
        g, 3, dn_record_random_layer(b, DN_OP_LINEAR, hidden, state.width, 0.4 / 3));
    relaxation.log_rate =
        dn_record_add(g, relaxation.log_rate, dn_record_log_rates(b, state.width, 2));
    if (architecture->is_volatile)
        return relaxation;
    /* Unless the data have rests, a low threshold would let the network imitate a relaxation. */
    const bool has_rests = dn_compute_rest_fraction(b->data) > 0.25;
    const dn_overdrive overdrive = dn_record_overdrive(b, inputs, 1, has_rests ? 0 : 0.2);
    relaxation.steady_state = dn_record_select(g, overdrive.value, relaxation.steady_state, state);
    relaxation.log_rate =
        dn_record_add(g, relaxation.log_rate,
                      dn_record_mul_constant(g, has_rests ? 1 : 2,
                                             dn_record_add_constant(g, overdrive.logarithm, 1)));
    return relaxation;
}
