/* transforms.c: adding a series resistor to a model, and converting its output to a conductance. */
#include "model/transforms.h"

#include "autodiff/reverse.h"
#include "dynode/error.h"
#include "dynode/physics.h"
#include "dynode/quantity.h"
#include "dynode/util/text.h"

#include <math.h>
#include <string.h>

enum { NEWTON_ITERATION_COUNT = 6 };

/* A copy of the original system, and the model whose graph is being extended. */
typedef struct {
    dn_system device;
    dn_value volts, amperes,
        siemens; /* volts is in the model's graph, the others in the copy's; siemens is dI/dv */
    dn_model *model;
    dn_graph *graph;
} transform;

static void transform_free(transform *c) { dn_graph_free(&c->device.graph); }
#define SCOPED_TRANSFORM(name) __attribute__((cleanup(transform_free))) transform name = {0}

static dn_value record_physical_value(dn_graph *graph, dn_scaling scaling, dn_value scaled) {
    return dn_record_add_constant(
        graph, dn_record_mul_constant(graph, scaling.scale, dn_value_get_element(scaled, 0)),
        scaling.offset);
}

static bool has_output_unit(const dn_model *model, const char *unit) {
    return model->info.terminals == DN_TWO_TERMINAL &&
           strcmp(model->info.signals.outputs[0].unit, unit) == 0;
}

static bool is_resistive(const dn_model *model) {
    return has_output_unit(model, "A") &&
           !dn_graph_depends_on(&model->system.graph, model->system.output,
                                model->system.input_slope);
}

static void transform_init(transform *c, dn_model *model) {
    *c = (transform){dn_system_copy(&model->system), .model = model, .graph = &model->system.graph};
    dn_graph *g = &c->device.graph;
    c->volts = record_physical_value(c->graph, model->input_scalings[0], model->system.inputs);
    c->amperes = record_physical_value(g, model->output_scalings[0], c->device.output);
    c->siemens = dn_record_mul_constant(
        g, 1 / model->input_scalings[0].scale,
        dn_record_jacobian(g, c->amperes, dn_value_get_element(c->device.inputs, 0)));
}

/* Records `result` of the original system with `volts` across the device. */
static dn_value record_at_voltage(const transform *c, dn_value result, dn_value volts) {
    const dn_system *system = &c->model->system;
    const dn_scaling scaling = c->model->input_scalings[0];
    dn_value first = dn_record_mul_constant(
        c->graph, 1 / scaling.scale, dn_record_add_constant(c->graph, volts, -scaling.offset));
    dn_value inputs = dn_record_concat_pair(
        c->graph, first, dn_value_slice(system->inputs, 1, system->inputs.width - 1));
    return dn_record_system_value(
        c->graph, &c->device, result,
        (dn_system_point){system->state, inputs, system->input_slope, system->dropout_mask});
}

/* The source voltage that puts u across the device, and its derivative by u. */
typedef struct {
    dn_value volts, slope;
} source_voltage;

static source_voltage record_source_voltage(const transform *c, dn_value ohms, dn_value u) {
    dn_graph *g = c->graph;
    dn_value slope =
        dn_record_add_constant(g, dn_record_mul(g, ohms, record_at_voltage(c, c->siemens, u)), 1);
    return (source_voltage){
        dn_record_add(g, u, dn_record_mul(g, ohms, record_at_voltage(c, c->amperes, u))),
        dn_record_max(g, slope, dn_record_constant(g, 0.25))}; /* damps a negative resistance */
}

/* Where the current rises at least about linearly, the step is taken in log-log coordinates, which
 * linearise a power law and avoid the many short steps that an exponential needs. */
static dn_value record_newton_step(const transform *c, dn_value ohms, dn_value u) {
    dn_graph *g = c->graph;
    const source_voltage s = record_source_voltage(c, ohms, u);
    const dn_value one = dn_record_constant(g, 1);
    dn_value linear_step =
        dn_record_sub(g, u, dn_record_div(g, dn_record_sub(g, s.volts, c->volts), s.slope));
    dn_value divisor = dn_record_select(g, dn_record_mul(g, s.volts, c->volts), s.volts, one);
    dn_value ratio = dn_record_select(g, dn_record_mul(g, s.volts, c->volts),
                                      dn_record_div(g, c->volts, divisor), one);
    dn_value power = dn_record_div(g, dn_record_mul(g, u, s.slope), divisor);
    dn_value uses_log_step = dn_record_min(g, dn_record_mul(g, s.volts, c->volts),
                                           dn_record_add_constant(g, power, -0.75));
    dn_value exponent = dn_record_div(g, dn_record_unary(g, DN_OP_LOG, ratio),
                                      dn_record_select(g, uses_log_step, power, one));
    return dn_record_select(g, uses_log_step,
                            dn_record_mul(g, u, dn_record_unary(g, DN_OP_EXP, exponent)),
                            linear_step);
}

/* The iterations are detached from the derivative. One more step from their result, with a detached
 * slope, has the derivatives of the implicit function theorem. */
static dn_value record_device_voltage(const transform *c, dn_value ohms) {
    dn_graph *g = c->graph;
    const bool is_ohmic = !dn_graph_depends_on(&c->device.graph, c->siemens,
                                               dn_value_get_element(c->device.inputs, 0));
    dn_value u = is_ohmic ? dn_record_constant(g, 0) : c->volts;
    for (int i = 0; i < NEWTON_ITERATION_COUNT && !is_ohmic; i++)
        u = dn_record_unary(g, DN_OP_DETACH, record_newton_step(c, ohms, u));
    const source_voltage s = record_source_voltage(c, ohms, u);
    dn_value slope = is_ohmic ? s.slope : dn_record_unary(g, DN_OP_DETACH, s.slope);
    return dn_record_sub(g, u, dn_record_div(g, dn_record_sub(g, s.volts, c->volts), slope));
}

/* Appends `last` to `value`, unless `value` is empty. */
static dn_value append_bound(dn_graph *g, dn_value value, double last) {
    return value.width ? dn_record_concat_pair(g, value, dn_record_constant(g, last)) : value;
}

/* Behind a resistor, the voltage u across a capacitor is an additional, stiff state:
 *     (v - u) / R = conduction + dQ/dx x' + dQ/du u'
 * `charge` is in coulombs and `conduction` in amperes. The graph is re-recorded in terms of u. */
static dn_status record_capacitor_dynamics(dn_model *model, dn_value ohms, dn_value charge,
                                           dn_value conduction, dn_error *err) {
    SCOPED_TRANSFORM(c);
    c.device = model->system;
    dn_system *original = &c.device, *system = &model->system;
    const dn_scaling input = model->input_scalings[0];
    dn_value charge_gradient[] = {original->state, dn_value_get_element(original->inputs, 0)};
    dn_record_reverse_sweep(&original->graph, charge,
                            dn_record_constant(&original->graph, 1 / model->time_unit),
                            charge_gradient, 2, NULL);
    if (original->state.width)
        conduction = dn_record_add(
            &original->graph, conduction,
            dn_record_sum(&original->graph, dn_record_mul(&original->graph, charge_gradient[0],
                                                          original->derivative)));

    const int state_count = original->state.width;
    dn_graph *g = &system->graph;
    *system = (dn_system){.graph.parameter_count = original->graph.parameter_count,
                          .stepper = DN_STEPPER_STIFF};
    dn_model_declare_inputs(model, state_count + 1);
    const dn_value u = dn_value_get_element(system->state, state_count);
    const dn_system_point device_point = {
        dn_value_slice(system->state, 0, state_count),
        .inputs = dn_record_concat_pair(
            g, u, dn_value_slice(system->inputs, 1, system->inputs.width - 1))};
    dn_value current = dn_record_div(
        g,
        dn_record_mul_constant(g, input.scale,
                               dn_record_sub(g, dn_value_get_element(system->inputs, 0), u)),
        dn_record_system_value(g, original, ohms, device_point));
    dn_value charging =
        dn_record_sub(g, current, dn_record_system_value(g, original, conduction, device_point));
    system->derivative = dn_record_concat_pair(
        g, dn_record_system_value(g, original, original->derivative, device_point),
        dn_record_div(g, charging,
                      dn_record_system_value(g, original, charge_gradient[1], device_point)));
    system->output = dn_record_system_value(g, original, original->output, device_point);
    if (has_output_unit(model, "A")) {
        current = dn_record_mul_constant(
            g, 1 / model->output_scalings[0].scale,
            dn_record_add_constant(g, current, -model->output_scalings[0].offset));
        system->output = dn_record_concat_pair(
            g, current, dn_value_slice(system->output, 1, system->output.width - 1));
    }
    system->lower_bound =
        append_bound(g, dn_record_system_value(g, original, original->lower_bound, device_point),
                     -DN_NO_STATE_LIMIT);
    system->upper_bound =
        append_bound(g, dn_record_system_value(g, original, original->upper_bound, device_point),
                     DN_NO_STATE_LIMIT);
    model->charge = model->conduction = (dn_value){0};
    return g->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

static dn_status record_capacitor_in_series(dn_model *model, dn_value ohms, dn_value charge,
                                            dn_error *err) {
    dn_graph *g = &model->system.graph;
    const dn_scaling output = model->output_scalings[0];
    if (model->charge.width && has_output_unit(model, "A"))
        return record_capacitor_dynamics(
            model, ohms, dn_record_mul_constant(g, output.scale * model->time_unit, model->charge),
            record_physical_value(g, output, model->conduction), err);
    if (!has_output_unit(model, "F"))
        return dn_fail(err, DN_ERR_ARG,
                       "a series resistor requires a two-terminal device whose output is a current "
                       "or a capacitance");
    if (!charge.width)
        charge =
            dn_record_mul(g, record_physical_value(g, output, model->system.output),
                          record_physical_value(g, model->input_scalings[0], model->system.inputs));
    return record_capacitor_dynamics(model, ohms, charge, dn_record_constant(g, 0), err);
}

dn_status dn_record_series_resistor(dn_model *model, dn_value ohms, dn_value charge,
                                    dn_error *err) {
    SCOPED_TRANSFORM(c);
    if (model->timing.tap_count > 1 || model->states_are_taps)
        return dn_fail(err, DN_ERR_ARG,
                       "a series resistor requires a model without delays, such as a state model");
    if (!is_resistive(model))
        return record_capacitor_in_series(model, ohms, charge, err);
    transform_init(&c, model);
    const dn_value u = record_device_voltage(&c, ohms);
    dn_system *system = &model->system;
    dn_value *const results[] = {&system->derivative, &system->output, &system->steady_state,
                                 &system->log_rate};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(results); i++)
        if (results[i]->width)
            *results[i] = record_at_voltage(&c, *results[i], u);
    return c.graph->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

dn_status dn_record_conductance_output(dn_model *model, dn_error *err) {
    SCOPED_TRANSFORM(c);
    if (!is_resistive(model))
        return dn_fail(
            err, DN_ERR_ARG,
            "a conductance requires a two-terminal device whose output is a current with no "
            "capacitive part");
    transform_init(&c, model);
    dn_graph *g = c.graph;
    dn_system *system = &model->system;
    const dn_system_point point = {system->state, system->inputs, system->input_slope,
                                   system->dropout_mask};
    dn_value is_biased = dn_record_add_constant(g, dn_record_mul(g, c.volts, c.volts), -1e-18);
    dn_value chord =
        dn_record_div(g, dn_record_system_value(g, &c.device, c.amperes, point),
                      dn_record_select(g, is_biased, c.volts, dn_record_constant(g, 1)));
    dn_value siemens = dn_record_select(g, is_biased, chord,
                                        dn_record_system_value(g, &c.device, c.siemens, point));
    model->output_scalings[0] =
        (dn_scaling){0, model->output_scalings[0].scale / model->input_scalings[0].scale};
    system->output = dn_record_concat_pair(
        g, dn_record_mul_constant(g, 1 / model->output_scalings[0].scale, siemens),
        dn_value_slice(system->output, 1, system->output.width - 1));
    model->info.signals.outputs[0] = (dn_label){"conductance", "S"};
    model->info.outputs[0] = (dn_output_info){.minimum = -INFINITY, .maximum = INFINITY};
    model->info.terminals = DN_SIGNAL_BLOCK;
    return g->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

dn_status dn_model_add_series_resistor(const dn_model *model, double ohms, dn_model **out,
                                       dn_error *err) {
    *out = NULL;
    if (!(ohms >= 0 && ohms < INFINITY))
        return dn_fail(err, DN_ERR_ARG, "a series resistance must be finite and at least 0; got %g",
                       ohms);

    DN_SCOPED_MODEL copy = NULL;
    DN_TRY(dn_model_copy(model, &copy, err));
    if (ohms > 0)
        DN_TRY(dn_record_series_resistor(copy, dn_record_constant(&copy->system.graph, ohms),
                                         (dn_value){0}, err));
    if ((size_t)copy->system.state.width > model->info.state_count) {
        DN_TRY(dn_model_allocate_arrays(copy, err));
        memcpy(copy->params, model->params, model->info.parameter_count * sizeof(double));
        memcpy(copy->states, model->states, model->info.state_count * sizeof(dn_state_info));
        copy->states[model->info.state_count].initial =
            -model->input_scalings[0].offset / model->input_scalings[0].scale;
    }
    dn_append(copy->info.description, "; ", "behind %s", dn_format_quantity(ohms, "Ohm").text);
    *out = dn_model_move(&copy);
    return DN_OK;
}

dn_status dn_model_convert_to_conductance(const dn_model *model, dn_model **out, dn_error *err) {
    *out = NULL;
    DN_SCOPED_MODEL copy = NULL;
    DN_TRY(dn_model_copy(model, &copy, err));
    DN_TRY(dn_record_conductance_output(copy, err));
    *out = dn_model_move(&copy);
    return DN_OK;
}
