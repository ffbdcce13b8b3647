/* delay.c: the delay model of Gaurav et al. 2025, after Chen et al. 2022.
 *
 *     X = (y(t), y(t - d), ...)    U = (u(t), u(t - d), ...)    tau dX/dt = MLP(X, U) - X
 *
 * The papers have no -X. With it the state is bounded, since the network's output is. */
#include "node/forms/equations.h"

#include <math.h>

/* Non-uniform samples fall between the cells of the delay line, so it uses a finer grid. */
enum { CELLS_PER_UNEVEN_STEP = 4 };

void dn_record_delay_model(dn_mlp_builder *b, const dn_architecture *architecture) {
    dn_model *model = b->model;
    dn_system *system = &model->system;
    const dn_training_data *data = b->data;
    int tap_count = architecture->state_count, output_count = (int)model->info.signals.output_count;

    /* The taps span about one time constant. */
    int samples_per_tap =
        (int)fmax(1, round(data->time_constant / data->median_interval / tap_count));
    int cells_per_sample = data->is_uniformly_sampled ? 1 : CELLS_PER_UNEVEN_STEP;
    double step = data->median_interval * (data->is_uniformly_sampled ? 1 : 1.5);
    model->timing = (dn_timing){tap_count,
                                samples_per_tap * cells_per_sample,
                                data->median_interval / cells_per_sample,
                                1,
                                step,
                                step};
    model->states_are_taps = true;
    model->info.warmup_sample_count = (size_t)(tap_count - 1) * samples_per_tap + 1;
    dn_append_description(b, "%d delays %.4g s apart", tap_count,
                          samples_per_tap * data->median_interval);

    dn_model_declare_inputs(model, tap_count * output_count);
    dn_value hidden = dn_record_hidden_layers(
        b, dn_record_concat_pair(b->graph, system->state, system->inputs), 1);
    dn_value target = dn_record_random_layer(b, DN_OP_DENSE, hidden, system->state.width, 1);
    system->derivative = dn_record_sub(b->graph, target, system->state);
    system->output = dn_value_slice(system->state, 0, output_count);
}
