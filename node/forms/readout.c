/* readout.c: the output map, which enforces passivity, sign or charge conservation. */
#include "node/forms/threshold.h"

#include <math.h>

typedef struct {
    dn_mlp_builder *builder;
    const dn_model_inputs *inputs;
    bool is_switching, is_monotonic; /* in the states */
    dn_value hidden, features;       /* `features` holds the layers' arguments and `hidden` */
} readout;

static dn_value record_positive_parameters(dn_mlp_builder *b, int width, double initial_value) {
    dn_value logarithms = dn_record_trainable_parameters(b, width);
    for (int i = 0; i < width; i++)
        dn_set_prior_mean(b, i, log(initial_value));
    return dn_record_unary(b->graph, DN_OP_EXP, logarithms);
}

/* A dense layer of one output, or only its bias if there are no features. */
static dn_value record_affine(dn_mlp_builder *b, dn_value features, double gain) {
    return features.width ? dn_record_random_layer(b, DN_OP_DENSE, features, 1, gain)
                          : dn_record_trainable_parameters(b, 1);
}

/* A weighted sum of the states whose weights share one trainable sign. */
static dn_value record_state_level(dn_mlp_builder *b, dn_value state) {
    dn_graph *g = b->graph;
    if (state.width > 1)
        state = dn_record_sum(
            g,
            dn_record_mul(g, record_positive_parameters(b, state.width, 1.0 / state.width), state));
    const dn_value gain = dn_record_trainable_parameters(b, 1);
    dn_set_prior(b, 0, (dn_prior){0.3 * dn_random_draw_normal(&b->random), 0, 0.1});
    return dn_record_mul(g, gain, state);
}

/* Softplus: linear where it is large and exponential where it is small. Its typical value is 1. */
static dn_value record_positive_function(const readout *r, double initial_value) {
    dn_mlp_builder *b = r->builder;
    dn_graph *g = b->graph;
    /* A current that spans decades needs a wider exponential range from the same weights. */
    const double steepness = b->model->info.outputs[0].asinh_scale > 0 ? 3 : 1;
    dn_value preactivation = record_affine(b, r->features, 0.3 / steepness);
    dn_set_prior_mean(b, 0, log(expm1(initial_value)) / steepness);
    if (r->is_monotonic)
        preactivation = dn_record_add(g, preactivation, record_state_level(b, r->inputs->state));
    const dn_value value =
        dn_record_unary(g, DN_OP_SOFTPLUS, dn_record_mul_constant(g, steepness, preactivation));
    if (!r->is_monotonic)
        return value;
    /* A bounded factor shapes the I-V curve of all states alike. */
    const dn_value log_factor = record_affine(b, r->hidden, 0.1);
    dn_set_prior_mean(b, 0, 0);
    return dn_record_mul(g, value, dn_record_unary(g, DN_OP_EXP, log_factor));
}

/* A conductance that rises with the magnitude of the voltage. At one sweep rate, a peak in the
 * leakage and one in the capacitance would together imitate the switching current. */
static dn_value record_monotonic_leakage(const readout *r) {
    dn_mlp_builder *b = r->builder;
    dn_graph *g = b->graph;
    const dn_value voltage = r->inputs->drive;
    const dn_value slope = dn_record_unary(
        g, DN_OP_EXP, dn_record_polar_parameters(b, r->inputs, 1, (dn_prior){0, 0, 0.1}, 0.1));
    const dn_value offset = record_affine(b, r->inputs->conditions, 0.1);
    dn_set_prior_mean(b, 0, -4.0);
    return dn_record_unary(
        g, DN_OP_SOFTPLUS,
        dn_record_add(
            g, offset,
            dn_record_mul(g, slope,
                          dn_record_max(g, voltage, dn_record_mul_constant(g, -1, voltage)))));
}

static dn_value record_conduction(const readout *r, dn_value conductance) {
    const dn_mlp_builder *b = r->builder;
    const int port = dn_get_port_input(b->data);
    const double voltage = dn_get_root_mean_square(&b->data->input_moments[port]) /
                           b->model->input_scalings[port].scale;
    const double current =
        dn_get_root_mean_square(&b->data->output_moments[0]) / b->model->output_scalings[0].scale;
    return dn_record_scale(b->graph, dn_round_to_float(current / fmax(voltage, 0.1)),
                           dn_value_get_element(b->model->system.inputs, port), conductance);
}

/* The charge increases with the voltage at any `arguments`, because a negative capacitance behind
 * a resistor has no stable solution. The arguments add an offset and shift the sigmoids. */
static dn_value record_monotonic_charge(const readout *r, dn_value arguments, bool scales_charge) {
    dn_mlp_builder *b = r->builder;
    dn_graph *g = b->graph;
    const dn_value voltage = r->inputs->drive;
    const int sigmoid_count = (b->hidden_widths[0] + 1) / 2;

    const dn_value preactivation = record_affine(b, scales_charge ? arguments : (dn_value){0}, 0);
    dn_set_prior_mean(b, 0, -2.25);
    dn_value charge = dn_record_mul(g, dn_record_unary(g, DN_OP_SOFTPLUS, preactivation), voltage);
    if (arguments.width)
        charge =
            dn_record_add(g, charge, dn_record_random_layer(b, DN_OP_LINEAR, arguments, 1, 0.3));
    if (!sigmoid_count)
        return charge;
    dn_value shift = arguments.width
                         ? dn_record_random_layer(b, DN_OP_DENSE, arguments, sigmoid_count, 1)
                         : dn_record_trainable_parameters(b, sigmoid_count);
    dn_value sigmoids = dn_record_unary(
        g, DN_OP_TANH,
        dn_record_add(
            g, shift,
            dn_record_mul(g, record_positive_parameters(b, sigmoid_count, 0.7), voltage)));
    return dn_record_add(
        g, charge,
        dn_record_sum(
            g, dn_record_mul(g, record_positive_parameters(b, sigmoid_count, 0.1), sigmoids)));
}

static dn_value record_polarization(dn_mlp_builder *b, dn_value state, dn_value conditions) {
    dn_graph *g = b->graph;
    const double amplitude =
        fmax(b->data->charge_range / (4 * b->model->output_scalings[0].scale * b->model->time_unit),
             1e-3);
    const dn_value polarization = dn_record_sum(
        g, dn_record_mul(g, record_positive_parameters(b, state.width, amplitude / state.width),
                         state));
    /* A strong prior: slow switching of a much larger charge would imitate a leakage. */
    const double mean = log(amplitude / state.width);
    for (int i = 0; i < state.width; i++)
        dn_set_prior(b, i, (dn_prior){mean, mean, 10});
    if (!conditions.width)
        return polarization;
    return dn_record_mul(
        g, polarization,
        dn_record_unary(g, DN_OP_EXP,
                        dn_record_random_layer(b, DN_OP_LINEAR, conditions, 1, 0.05)));
}

static dn_value record_charge(const readout *r) {
    dn_mlp_builder *b = r->builder;
    dn_graph *g = b->graph;
    const dn_value state = r->inputs->state, conditions = r->inputs->conditions;
    /* A single state may scale the charge, as in a memcapacitor; with more, that overfits. */
    dn_value charge = r->is_switching
                          ? record_monotonic_charge(r, conditions, true)
                          : record_monotonic_charge(r, dn_record_concat_pair(g, state, conditions),
                                                    state.width == 1);
    if (r->is_switching)
        charge = dn_record_add(g, charge, record_polarization(b, state, conditions));
    return charge;
}

/* d charge / dt + conduction */
static dn_value record_charge_current(const readout *r) {
    dn_model *model = r->builder->model;
    model->charge = record_charge(r);
    model->conduction = record_conduction(r, r->is_switching ? record_monotonic_leakage(r)
                                                             : record_positive_function(r, 0.1));
    return dn_record_charge_current(model, model->system.state.width);
}

static dn_value record_one_signed_output(const readout *r) {
    dn_mlp_builder *b = r->builder;
    const double mean = b->data->output_moments[0].mean / b->model->output_scalings[0].scale;
    /* An output that varies little about its mean operates in the linear part of the softplus. */
    const dn_value magnitude =
        dn_record_add_constant(b->graph, record_positive_function(r, fmin(fabs(mean) + 0.01, 8)),
                               dn_round_to_float(fmax(fabs(mean) - 8, 0)));
    return dn_record_mul_constant(b->graph, mean < 0 ? -1 : 1, magnitude);
}

static dn_value record_first_output(const readout *r, dn_readout type) {
    switch (type) {
    case DN_READOUT_CONDUCTANCE:
        dn_append_description(r->builder, ", read as a conductance");
        return record_conduction(r, record_positive_function(r, 0.7));
    case DN_READOUT_CHARGE:
        dn_append_description(r->builder, ", read as a charge with leakage");
        return record_charge_current(r);
    case DN_READOUT_CAPACITANCE:
        dn_append_description(r->builder, ", read with one sign");
        return record_one_signed_output(r);
    default:
        return record_affine(r->builder, r->features, 0.3);
    }
}

void dn_record_readout(dn_mlp_builder *b, const dn_architecture *architecture,
                       const dn_model_inputs *inputs) {
    dn_graph *g = b->graph;
    const dn_readout type = architecture->readout;
    readout r = {b, inputs, .is_switching = architecture->dynamics == DN_DYNAMICS_SWITCHING};
    const bool is_linear = architecture->has_linear_state_readout;
    const bool has_direct_states = !r.is_switching || type == DN_READOUT_FREE ||
                                   (type == DN_READOUT_CAPACITANCE && !is_linear);
    r.is_monotonic = !has_direct_states && type != DN_READOUT_CHARGE;
    if (type != DN_READOUT_FREE)
        b->model->output_scalings[0].offset = 0;
    /* Reads at one voltage say nothing of the I-V curve, which is then assumed to be linear. */
    const dn_value input_features = b->data->has_only_reads ? inputs->conditions : inputs->features;
    const dn_value all = dn_record_concat_pair(g, inputs->state, input_features);
    const dn_value arguments = has_direct_states ? all : input_features;
    const dn_value layer_input = is_linear ? input_features : arguments;
    const bool is_ferroelectric = r.is_switching && type == DN_READOUT_CHARGE;
    if (layer_input.width && !is_ferroelectric)
        r.hidden = dn_record_hidden_layers(b, layer_input, inputs->state.width ? 0.7 : 1);
    r.features = dn_record_concat_pair(g, arguments, r.hidden);
    const dn_value first_output = record_first_output(&r, type);
    const int remaining_count = (int)b->model->info.signals.output_count - 1;
    b->model->system.output = dn_record_concat_pair(
        g, first_output,
        dn_record_random_layer(b, DN_OP_DENSE, dn_record_concat_pair(g, all, r.hidden),
                               remaining_count, 0.3));
}
