/* threshold.c: the drive beyond a trainable threshold for each polarity. */
#include "node/forms/threshold.h"

#include <math.h>

static const double MIN_OVERDRIVE = 1e-9;

dn_value dn_record_polar_parameters(dn_mlp_builder *b, const dn_model_inputs *inputs, int width,
                                    dn_prior prior, double spread) {
    /* A ferroelectric switches alike in both directions, apart from its imprint. */
    const bool is_symmetric = dn_is_capacitive(b->data);
    const dn_value parameters = dn_record_trainable_parameters(b, 2 * width);
    for (int i = 0; i < width; i++) {
        const double offset = spread * (2 * dn_random_draw_uniform(&b->random) - 1);
        dn_set_prior(b, width + i,
                     (dn_prior){prior.initial_value + offset, prior.mean, 2 * prior.precision});
        dn_set_prior(
            b, i,
            (dn_prior){(is_symmetric ? 0 : 0.3) * spread * dn_random_draw_normal(&b->random), 0,
                       is_symmetric ? 20 : 0.5});
    }
    dn_graph *g = b->graph;
    const dn_value mean = dn_value_slice(parameters, 0, width),
                   asymmetry = dn_value_slice(parameters, width, width);
    return dn_record_select(g, inputs->drive, dn_record_add(g, mean, asymmetry),
                            dn_record_sub(g, mean, asymmetry));
}

dn_value dn_record_condition_effect(dn_mlp_builder *b, const dn_model_inputs *inputs) {
    if (!inputs->conditions.width)
        return dn_record_constant(b->graph, 0);
    const dn_value effects = dn_record_random_layer(b, DN_OP_LINEAR, inputs->conditions, 2, 0.05);
    return dn_record_select(b->graph, inputs->drive, dn_value_get_element(effects, 0),
                            dn_value_get_element(effects, 1));
}

/* 1 at the trained peak of either polarity. A polarity that training hardly used takes the peak of
 * the other. The conditions scale the result, which moves all switching voltages together. */
static dn_value record_magnitude(dn_mlp_builder *b, const dn_model_inputs *inputs) {
    dn_graph *g = b->graph;
    const double peak = fmax(inputs->max_drive, -inputs->min_drive);
    const double positive = inputs->max_drive > 0.2 * peak ? inputs->max_drive : peak;
    const double negative = -inputs->min_drive > 0.2 * peak ? -inputs->min_drive : peak;
    const dn_value magnitude = dn_record_mul(
        g, inputs->drive,
        dn_record_select(g, inputs->drive, dn_record_constant(g, dn_round_to_float(1 / positive)),
                         dn_record_constant(g, dn_round_to_float(-1 / negative))));
    if (!inputs->conditions.width)
        return magnitude;
    return dn_record_mul(g, magnitude,
                         dn_record_unary(g, DN_OP_EXP, dn_record_condition_effect(b, inputs)));
}

dn_overdrive dn_record_overdrive(dn_mlp_builder *b, const dn_model_inputs *inputs, int width,
                                 double min_threshold) {
    dn_graph *g = b->graph;
    /* Sweeps hardly determine a threshold, so its prior pulls it as high as the data allow. */
    const dn_value parameter =
        dn_record_polar_parameters(b, inputs, width, (dn_prior){-0.6, 0.4, 1}, 0.5);
    const dn_value threshold =
        dn_record_add_constant(g,
                               dn_record_mul_constant(g, (1 - min_threshold) / 2,
                                                      dn_record_unary(g, DN_OP_TANH, parameter)),
                               (1 + min_threshold) / 2);
    const dn_value value = dn_record_sub(g, record_magnitude(b, inputs), threshold);
    return (dn_overdrive){
        value, dn_record_unary(g, DN_OP_LOG,
                               dn_record_max(g, value, dn_record_constant(g, MIN_OVERDRIVE)))};
}
