/* compact_builder.c: scaling a model to its reference trajectory, and recording its equations. */
#include "export/compact/compact_builder.h"

#include "dynode/error.h"
#include "export/compact/evaluator.h"
#include "export/compact/ports.h"
#include "export/compact/resistance.h"
#include "export/compact/retention.h"
#include "export/stimulus.h"
#include "runtime/sample_loop.h"

#include <math.h>
#include <string.h>

/* A state approaches a bound at this rate, per compact time unit. */
static const double BOUND_RATE = 1e5;
static const double STATE_RANGE_MARGIN = 0.1; /* as a fraction of the trained range */
static const double DEFAULT_READ_VOLTAGE = 0.1, MAX_READ_FRACTION = 0.25;
enum { TRAJECTORY_DURATION = 20 }; /* in compact time units */

typedef struct {
    dn_compact_model *compact;
    dn_runner *runner;
} trajectory_recorder;

static dn_status store_sample(void *context, size_t index, const double *inputs, double *outputs,
                              dn_error *err) {
    (void)err;
    const trajectory_recorder *recorder = context;
    const dn_model_info *info = &recorder->compact->model->info;
    const dn_reference_trajectory *trajectory = &recorder->compact->trajectory;
    const size_t input_count = info->signals.input_count, output_count = info->signals.output_count;
    memcpy(trajectory->inputs + index * input_count, inputs, input_count * sizeof *inputs);
    memcpy(trajectory->outputs + index * output_count, outputs, output_count * sizeof *outputs);
    dn_runner_get_state(recorder->runner, trajectory->states + index * info->state_count);
    return DN_OK;
}

static dn_status simulate_trajectory(dn_compact_model *c, dn_error *err) {
    const dn_model_info *info = &c->model->info;
    DN_SCOPED_TRACES(sines);
    DN_TRY(dn_generate_sine_stimulus(c->model, &sines, err));
    const size_t length = sines.traces->length;
    c->trajectory = (dn_reference_trajectory){
        .sample_count = length,
        .inputs = DN_NEW(&c->arena, double, info->signals.input_count *length),
        .states = DN_NEW(&c->arena, double, info->state_count *length),
        .outputs = DN_NEW(&c->arena, double, info->signals.output_count *length),
    };
    c->states = DN_NEW(&c->arena, dn_compact_state, info->state_count);
    if (c->arena.failed)
        return dn_fail_out_of_memory(err);
    c->time_unit = sines.traces->time[length - 1] / TRAJECTORY_DURATION;

    trajectory_recorder recorder = {.compact = c};
    DN_TRY(dn_runner_create(c->model, NULL, &recorder.runner, err));
    const dn_sample_loop loop = {
        .runner = recorder.runner, .consume = store_sample, .context = &recorder};
    const dn_status status = dn_run_sample_loop(&loop, sines.traces, err);
    dn_runner_destroy(recorder.runner);
    return status;
}

/* The maximum finite |column - centre|, but at least `min_scale`. Returns 1 instead of 0. */
static double compute_scale(const double *column, size_t stride, size_t count, double centre,
                            double min_scale) {
    double max_distance = isfinite(min_scale) ? min_scale : 0;
    for (size_t k = 0; k < count; k++)
        if (isfinite(column[k * stride]))
            max_distance = fmax(max_distance, fabs(column[k * stride] - centre));
    return max_distance > 0 ? max_distance : 1;
}

static void find_state_range(dn_compact_model *c, size_t index) {
    const dn_model_info *info = &c->model->info;
    const dn_state_info *trained = &c->model->states[index];
    dn_compact_state *state = &c->states[index];
    double minimum = trained->initial, maximum = trained->initial;
    for (size_t k = 0; k < c->trajectory.sample_count; k++) {
        const double value = c->trajectory.states[k * info->state_count + index];
        minimum = isfinite(value) ? fmin(minimum, value) : minimum;
        maximum = isfinite(value) ? fmax(maximum, value) : maximum;
    }
    state->is_constant = minimum == maximum;
    if (info->provenance.sample_count && isfinite(trained->maximum - trained->minimum)) {
        minimum = fmin(minimum, trained->minimum);
        maximum = fmax(maximum, trained->maximum);
    }
    state->minimum = (minimum - trained->initial) / state->scale;
    state->maximum = (maximum - trained->initial) / state->scale;
}

static void select_scales(dn_compact_model *c) {
    const dn_model_info *info = &c->model->info;
    const dn_reference_trajectory *trajectory = &c->trajectory;
    const size_t input_count = info->signals.input_count, output_count = info->signals.output_count;
    for (size_t i = 0; i < input_count; i++)
        c->input_scales[i] =
            compute_scale(trajectory->inputs + i, input_count, trajectory->sample_count, 0, 0);
    for (size_t i = 0; i < output_count; i++)
        c->output_scales[i] =
            compute_scale(trajectory->outputs + i, output_count, trajectory->sample_count, 0,
                          info->outputs[i].maximum - info->outputs[i].minimum);
    for (size_t i = 0; i < info->state_count; i++) {
        const dn_state_info *state = &c->model->states[i];
        /* The states of a neural model are already normalised. */
        const double range = state->maximum - state->minimum;
        const double min_scale = !info->parameters ? 1
                                 : isfinite(range) ? fmax(range, fabs(state->initial))
                                                   : fabs(state->initial);
        c->states[i].scale = compute_scale(trajectory->states + i, info->state_count,
                                           trajectory->sample_count, state->initial, min_scale);
        find_state_range(c, i);
    }
}

/* factors * value + offsets */
static dn_value record_affine(dn_graph *g, dn_value value, const double *factors,
                              const double *offsets) {
    dn_value product = dn_record_mul(g, dn_record_constants(g, factors, value.width), value);
    return dn_record_add(g, product, dn_record_constants(g, offsets, value.width));
}

/* Converts the compact model's unknowns to the units of the model's system. */
static dn_status record_point(dn_compact_model *c, dn_system_point *point, dn_error *err) {
    const dn_model *model = c->model;
    const size_t unknown_count = c->inputs.width + c->state.width;
    double *factors = DN_NEW(&c->arena, double, unknown_count),
           *offsets = DN_NEW(&c->arena, double, unknown_count);
    if (c->arena.failed)
        return dn_fail_out_of_memory(err);
    for (int k = 0; k < c->inputs.width; k++) {
        const size_t i = k % model->info.signals.input_count;
        factors[k] = c->input_scales[i] / model->input_scalings[i].scale;
        offsets[k] = -model->input_scalings[i].offset / model->input_scalings[i].scale;
    }
    *point = (dn_system_point){.inputs = record_affine(&c->graph, c->inputs, factors, offsets)};
    for (int i = 0; i < c->state.width; i++) {
        factors[i] = c->states[i].scale;
        offsets[i] = model->states[i].initial;
    }
    point->state = record_affine(&c->graph, c->state, factors, offsets);
    return DN_OK;
}

/* The states of a neural model relax to values in [-1, 1], and its equations may be undefined
 * beyond that range, where a Newton iterate or an integration error can take them. */
static dn_value record_domain_clamp(dn_compact_model *c, dn_value state) {
    dn_graph *g = &c->graph;
    const dn_model *model = c->model;
    if (model->info.parameters || !model->system.steady_state.width)
        return state;
    dn_value result = {0};
    for (int i = 0; i < state.width; i++) {
        dn_value element = dn_value_get_element(state, i);
        const dn_compact_state *s = &c->states[i];
        const double initial = model->states[i].initial;
        const double extent =
            fmax(-(initial + s->scale * s->minimum), initial + s->scale * s->maximum);
        if (!s->is_constant && !dn_is_drawn_state(c, i) && extent < 1 + 1e-3)
            element = dn_record_min(g, dn_record_max(g, element, dn_record_constant(g, -1)),
                                    dn_record_constant(g, 1));
        result = dn_record_concat_pair(g, result, element);
    }
    return result;
}

/* Replaces each end of a state's range by its bound, if it has one. */
static dn_status apply_state_bounds(dn_compact_model *c, dn_value clamped_state, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const double distant_state = 1e6;
    dn_compact_evaluator evaluator;
    DN_TRY(dn_compact_evaluator_init(&evaluator, c, &c->graph, clamped_state, &scratch, err));
    for (int sign = -1; sign <= 1; sign += 2) {
        for (int i = 0; i < c->state.width; i++)
            evaluator.state[i] = sign * distant_state;
        const double *values = dn_compact_evaluator_run(&evaluator);
        for (int i = 0; i < c->state.width; i++) {
            const double bound = (values[i] - c->model->states[i].initial) / c->states[i].scale;
            if (fabs(bound) < 1e-4 * distant_state)
                *(sign < 0 ? &c->states[i].minimum : &c->states[i].maximum) = bound;
        }
    }
    return DN_OK;
}

/* Near a bound the rate becomes an exponential approach, which keeps it continuous. */
static dn_value record_bounded_rate(dn_compact_model *c, dn_value rate, dn_value state) {
    dn_graph *g = &c->graph;
    const dn_system *system = &c->model->system;
    if (system->lower_bound.width) {
        dn_value lower =
            dn_record_system_value(g, system, system->lower_bound, (dn_system_point){0});
        rate = dn_record_max(g, rate,
                             dn_record_mul_constant(g, BOUND_RATE, dn_record_sub(g, lower, state)));
    }
    if (system->upper_bound.width) {
        dn_value upper =
            dn_record_system_value(g, system, system->upper_bound, (dn_system_point){0});
        rate = dn_record_min(g, rate,
                             dn_record_mul_constant(g, BOUND_RATE, dn_record_sub(g, upper, state)));
    }
    return rate;
}

static void record_state_residual(dn_compact_model *c, dn_system_point point,
                                  dn_value unclamped_state) {
    dn_graph *g = &c->graph;
    const dn_system *system = &c->model->system;
    const double time_ratio = c->time_unit / c->model->time_unit;

    const bool is_bounded = system->lower_bound.width || system->upper_bound.width;
    dn_value residual = dn_record_mul_constant(
        g, time_ratio, dn_record_system_value(g, system, system->derivative, point));
    if (system->steady_state.width && !is_bounded) {
        const int count = dn_count_device_states(c->model);
        const dn_value distances = dn_record_sub(
            g, dn_record_system_value(g, system, system->steady_state, point), unclamped_state);
        residual = dn_record_concat_pair(g, dn_value_slice(distances, 0, count),
                                         dn_value_slice(residual, count, residual.width - count));
        dn_value log_rate = dn_record_system_value(g, system, system->log_rate, point);
        c->log_time_constant =
            dn_record_mul_constant(g, -1, dn_record_add_constant(g, log_rate, log(time_ratio)));
    }
    if (is_bounded) { /* the second term is 0 within the bounds, and keeps the Jacobian regular */
        residual = dn_record_add(g, residual, dn_record_sub(g, point.state, unclamped_state));
        residual = record_bounded_rate(c, residual, unclamped_state);
    }
    for (int i = 0; i < c->state.width; i++)
        c->state_residual = dn_record_concat_pair(
            g, c->state_residual,
            dn_record_mul_constant(g, 1 / c->states[i].scale, dn_value_get_element(residual, i)));
}

static dn_status record_outputs(dn_compact_model *c, dn_system_point point, dn_error *err) {
    dn_graph *g = &c->graph;
    const dn_model *model = c->model;
    const dn_system *system = &model->system;
    for (int i = 0; i < system->output.width; i++) {
        const bool has_charge = dn_has_fitted_charge(c, i);
        const dn_value source =
            has_charge ? model->conduction : dn_value_get_element(system->output, i);
        if (dn_graph_depends_on(&system->graph, source, system->input_slope))
            return dn_fail(err, DN_ERR_DATA,
                           "output '%s' depends on the input slope other than through a charge, "
                           "which a circuit model cannot represent; set options.target to c or fmu",
                           model->info.signals.outputs[i].name);
        const double factor = model->output_scalings[i].scale / c->output_scales[i];
        dn_value output = source.width ? dn_record_system_value(g, system, source, point)
                                       : dn_record_constant(g, 0);
        output = dn_record_add_constant(g, dn_record_mul_constant(g, factor, output),
                                        model->output_scalings[i].offset / c->output_scales[i]);
        c->resistive_output = dn_record_concat_pair(g, c->resistive_output, output);
        if (has_charge)
            c->charge =
                dn_record_mul_constant(g, factor * model->time_unit / c->time_unit,
                                       dn_record_system_value(g, system, model->charge, point));
    }
    return DN_OK;
}

/* Adds the distance of offset + scale * `value` from the trained range, widened by `margin`. */
static void add_range_excess(dn_compact_model *c, dn_value value, dn_scaling scaling,
                             double minimum, double maximum, double margin) {
    dn_graph *g = &c->graph;
    const double width = fmax(maximum - minimum, 1e-6 * fabs(maximum));
    if (!isfinite(width) || width <= 0)
        return;
    const dn_value fraction = dn_record_mul_constant(g, scaling.scale / width, value);
    const dn_value above =
        dn_record_add_constant(g, fraction, (scaling.offset - maximum) / width - margin);
    const dn_value below = dn_record_sub(
        g, dn_record_constant(g, (minimum - scaling.offset) / width - margin), fraction);
    c->range_excess = dn_record_add(
        g, c->range_excess,
        dn_record_select(g, above, above,
                         dn_record_select(g, below, below, dn_record_constant(g, 0))));
}

static void record_range_excess(dn_compact_model *c) {
    const dn_model *model = c->model;
    c->range_excess = dn_record_constant(&c->graph, 0);
    if (!model->info.provenance.sample_count)
        return;
    for (int i = 0; i < (int)model->info.signals.input_count; i++)
        add_range_excess(c, dn_value_get_element(c->inputs, i), (dn_scaling){0, c->input_scales[i]},
                         model->info.inputs[i].minimum, model->info.inputs[i].maximum,
                         DN_DEFAULT_RANGE_MARGIN);
    for (int i = 0; i < c->state.width; i++)
        add_range_excess(c, dn_value_get_element(c->state, i),
                         (dn_scaling){model->states[i].initial, c->states[i].scale},
                         model->states[i].minimum, model->states[i].maximum, STATE_RANGE_MARGIN);
}

/* The default has the polarity of the trained range, and stays well inside it. */
static double select_read_voltage(const dn_compact_model *c, double requested) {
    const double sign = dn_get_stimulus_range(c->model, 0).maximum > 0 ? 1 : -1;
    return requested != 0
               ? requested
               : sign * fmin(DEFAULT_READ_VOLTAGE, MAX_READ_FRACTION * c->input_scales[0]);
}

dn_status dn_build_compact_model(dn_compact_model *c, const dn_model *model,
                                 const dn_export_options *options, dn_error *err) {
    *c = (dn_compact_model){.model = model};
    const dn_system *system = &model->system;
    DN_TRY(dn_assign_pins(&c->pins, &model->info, options, err));
    DN_TRY(simulate_trajectory(c, err));
    select_scales(c);
    c->read_voltage = select_read_voltage(c, options->read_voltage);

    c->inputs = dn_record_input(&c->graph, system->inputs.width);
    c->state = dn_record_input(&c->graph, system->state.width);
    c->drain_voltage = dn_record_input(&c->graph, dn_lacks_drain_input(&c->pins));
    dn_system_point point;
    DN_TRY(record_point(c, &point, err));
    const dn_value unclamped_state = point.state;
    point.state = dn_record_state_clamp(&c->graph, system, record_domain_clamp(c, point.state));
    if (c->state.width) {
        DN_TRY(apply_state_bounds(c, point.state, err));
        record_state_residual(c, point, unclamped_state);
        DN_TRY(dn_separate_non_volatile_states(c, err));
    }
    DN_TRY(record_outputs(c, point, err));
    DN_TRY(dn_record_port_equations(c, options, err));
    DN_TRY(dn_tabulate_resistance(c, err));
    record_range_excess(c);
    return c->graph.failed || c->arena.failed ? dn_fail_out_of_memory(err) : DN_OK;
}
