/* resonant.c: the state model for underdamped systems.
 *
 *     dx/dt = (rotation - damping) x + B u + W h        y = C x + D u + V h        h = MLP(x, u)
 *
 * The states rotate in damped pairs, so they are bounded because h is. */
#include "node/forms/equations.h"

#include <math.h>

/* The range of the initial angular frequencies, in radians per time constant of the data. */
static const double MIN_FREQUENCY = 0.3, MAX_FREQUENCY = 2.5;

static dn_value record_linear_dynamics(dn_mlp_builder *b) {
    const dn_system *system = &b->model->system;
    dn_graph *g = b->graph;
    const int pair_count = system->state.width / 2;
    dn_value frequencies = dn_record_trainable_parameters(b, pair_count),
             log_damping = dn_record_trainable_parameters(b, 2 * pair_count);
    for (int i = 0; i < pair_count; i++) {
        double fraction = (i + dn_random_draw_uniform(&b->random)) / pair_count;
        double frequency = MIN_FREQUENCY * pow(MAX_FREQUENCY / MIN_FREQUENCY, fraction);
        dn_set_prior_mean(b, i, log(frequency / 2));
        dn_set_prior_mean(b, pair_count + i, log(frequency / 2));
        dn_set_prior_mean(b, 2 * pair_count + i, frequency);
    }
    dn_value first = dn_value_slice(system->state, 0, pair_count),
             second = dn_value_slice(system->state, pair_count, pair_count);
    dn_value rotation =
        dn_record_concat_pair(g, dn_record_mul(g, frequencies, second),
                              dn_record_mul(g, dn_record_mul_constant(g, -1, frequencies), first));
    dn_value forced = dn_record_add(
        g, rotation, dn_record_random_layer(b, DN_OP_DENSE, system->inputs, 2 * pair_count, 0.7));
    return dn_record_sub(
        g, forced, dn_record_mul(g, dn_record_unary(g, DN_OP_EXP, log_damping), system->state));
}

/* The linear part's parameters are recorded first, so the indices match those of `linear`. */
static void copy_linear_parameters(dn_mlp_builder *b, const dn_model *linear) {
    for (int i = 0; !b->graph->failed && i < b->graph->parameter_count; i++)
        b->priors[i] = (dn_prior){linear->params[i], linear->params[i], 0.05};
}

/* Scales the rows of the first hidden layer to the ranges that the linear part's states cover. */
static void scale_layer_to_states(dn_mlp_builder *b, size_t first, const dn_model *linear) {
    const size_t width = b->hidden_widths[0];
    for (size_t i = 0; !b->graph->failed && i < linear->info.state_count * width; i++) {
        const dn_state_info *state = &linear->states[i / width];
        double scale = fmax((state->maximum - state->minimum) / 5, 0.1);
        dn_prior *prior = &b->priors[first + i];
        *prior = (dn_prior){prior->initial_value / scale, prior->mean / scale, scale * scale};
    }
}

void dn_record_resonant_model(dn_mlp_builder *b, const dn_architecture *architecture) {
    dn_model *model = b->model;
    dn_system *system = &model->system;
    dn_graph *g = b->graph;
    const int state_count = architecture->state_count,
              output_count = (int)model->info.signals.output_count;
    dn_append_description(b, "%d resonant states", state_count);
    dn_model_declare_inputs(model, state_count);
    model->timing.min_step = b->data->median_interval;
    model->timing.max_step = b->data->long_interval * 1.05;

    system->derivative = record_linear_dynamics(b);
    dn_value arguments = dn_record_concat_pair(g, system->state, system->inputs);
    system->output = dn_record_random_layer(b, DN_OP_DENSE, arguments, output_count, 0.3);
    if (!b->hidden_widths[0])
        return;
    const size_t linear_count = g->parameter_count;
    if (architecture->linear_model)
        copy_linear_parameters(b, architecture->linear_model);
    dn_value hidden = dn_record_hidden_layers(b, arguments, 1);
    if (architecture->linear_model)
        scale_layer_to_states(b, linear_count, architecture->linear_model);
    system->derivative = dn_record_add(
        g, system->derivative, dn_record_random_layer(b, DN_OP_LINEAR, hidden, state_count, 0));
    system->output = dn_record_add(
        g, system->output, dn_record_random_layer(b, DN_OP_LINEAR, hidden, output_count, 0));
}
