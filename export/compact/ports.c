/* ports.c: currents from conductances and resistances, charges from capacitances, and the assumed
 * drain dependence of a transistor. */
#include "export/compact/ports.h"

#include "autodiff/reverse.h"
#include "dynode/error.h"
#include "export/compact/capacitor.h"

#include <math.h>

/* The floor of a conductance or a resistance, as a fraction of its smallest typical value. It keeps
 * the device passive, and the circuit matrix regular. */
static const double FLOOR_FRACTION = 1e-3;
/* The bias that scales and tests a transistor whose output is a conductance or a resistance. */
static const double NOMINAL_DRAIN_BIAS = 0.1;

static double get_output_sample(const dn_compact_model *c, size_t sample, int output) {
    return c->trajectory.outputs[sample * c->model->info.signals.output_count + output];
}

/* The smallest positive value of sign * output on the reference trajectory, over its scale. */
static double find_smallest_magnitude(const dn_compact_model *c, int output, double sign) {
    double smallest = 1;
    for (size_t k = 0; k < c->trajectory.sample_count; k++) {
        const double value = sign * get_output_sample(c, k, output) / c->output_scales[output];
        smallest = value > 0 ? fmin(smallest, value) : smallest;
    }
    return smallest;
}

/* Records max(sign * value, floor) for the scaled output `value`. */
static dn_value record_magnitude(dn_compact_model *c, int output, double sign, dn_value value) {
    dn_graph *g = &c->graph;
    return dn_record_max(
        g, dn_record_mul_constant(g, sign, value),
        dn_record_constant(g, FLOOR_FRACTION * find_smallest_magnitude(c, output, sign)));
}

/* An argument of the compact model, which is the voltage of a port divided by `scale`. */
typedef struct {
    dn_value value;
    double scale;
} port_voltage;

static port_voltage get_port_voltage(const dn_compact_model *c, int output) {
    if (output == 0 && dn_lacks_drain_input(&c->pins))
        return (port_voltage){c->drain_voltage, c->drain_bias != 0 ? c->drain_bias : 1};
    const int input = output == 0 ? c->pins.drain_input : 0;
    return (port_voltage){dn_value_get_element(c->inputs, input), c->input_scales[input]};
}

static dn_status select_drain_bias(dn_compact_model *c, const dn_export_options *options,
                                   dn_error *err) {
    if (!dn_lacks_drain_input(&c->pins))
        return options->drain_bias == 0
                   ? DN_OK
                   : dn_fail(err, DN_ERR_ARG,
                             "options.drain_bias=%g requires a transistor without a drain-voltage "
                             "input",
                             options->drain_bias);
    c->drain_bias = options->drain_bias != 0 ? options->drain_bias : c->model->info.drain_bias;
    if (c->pins.quantities[0] != DN_PORT_CURRENT) {
        c->drain_bias = c->drain_bias != 0 ? c->drain_bias : NOMINAL_DRAIN_BIAS;
        return DN_OK;
    }
    double mean = 0;
    for (size_t k = 0; k < c->trajectory.sample_count; k++)
        mean += get_output_sample(c, k, 0) / (double)c->trajectory.sample_count;
    if (mean * c->drain_bias < 0)
        return dn_fail(err, DN_ERR_DATA,
                       "the mean drain current, %.3g A, opposes the drain bias of %g V, so the "
                       "channel would deliver power; set options.drain_bias=%g",
                       mean, c->drain_bias, -c->drain_bias);
    return DN_OK;
}

typedef struct {
    dn_value current, charge;
} port_equation;

/* `port` holds the scaled output as its current. Updates output_scales[i]. */
static dn_status convert_output(dn_compact_model *c, int i, const dn_export_options *options,
                                port_equation *port, dn_error *err) {
    dn_graph *g = &c->graph;
    const port_voltage voltage = get_port_voltage(c, i);
    const dn_value output = port->current, zero = dn_record_constant(g, 0);
    const dn_value signed_voltage =
        dn_record_mul_constant(g, copysign(1, voltage.scale), voltage.value);
    double *scale = &c->output_scales[i];
    switch (c->pins.quantities[i]) {
    case DN_PORT_VOLTAGE:
        break;
    case DN_PORT_CURRENT:
        if (i > 0 || c->drain_bias == 0)
            break;
        port->current = dn_record_mul(g, signed_voltage,
                                      record_magnitude(c, i, copysign(1, c->drain_bias), output));
        port->charge = dn_record_mul(g, voltage.value, port->charge);
        break;
    case DN_PORT_CONDUCTANCE:
        port->current = dn_record_mul(g, signed_voltage, record_magnitude(c, i, 1, output));
        *scale *= fabs(voltage.scale);
        break;
    case DN_PORT_RESISTANCE: {
        const double smallest = find_smallest_magnitude(c, i, 1);
        port->current = dn_record_div(g, dn_record_mul_constant(g, smallest, signed_voltage),
                                      record_magnitude(c, i, 1, output));
        *scale = fabs(voltage.scale) / (smallest * *scale);
        break;
    }
    case DN_PORT_CAPACITANCE:
        DN_TRY(
            dn_record_capacitor_charge(c, i, options->capacitance_definition, &port->charge, err));
        port->current = zero;
        *scale *= voltage.scale / c->time_unit;
        break;
    case DN_PORT_CHARGE:
        *port = (port_equation){zero, output};
        *scale /= c->time_unit;
        break;
    }
    *scale *= c->pins.output_factors[i];
    return DN_OK;
}

/* The noise of the training data, taken as white up to their Nyquist frequency. */
static double estimate_noise_density(const dn_compact_model *c) {
    const dn_model_info *info = &c->model->info;
    const double rms = info->outputs[0].noise_rms * c->pins.output_factors[0];
    const double density = 2 * rms * rms * info->min_sample_interval;
    const bool has_bandwidth = !info->is_speed_assumed && info->state_count > 0;
    return c->pins.quantities[0] == DN_PORT_CURRENT && info->provenance.sample_count &&
                   has_bandwidth && isfinite(density)
               ? density
               : 0;
}

dn_status dn_record_port_equations(dn_compact_model *c, const dn_export_options *options,
                                   dn_error *err) {
    dn_graph *g = &c->graph;
    DN_TRY(select_drain_bias(c, options, err));
    dn_value currents = {0}, charges = {0};
    bool has_charge = false;
    for (int i = 0; i < c->resistive_output.width; i++) {
        port_equation port = {dn_value_get_element(c->resistive_output, i),
                              dn_has_fitted_charge(c, i) ? c->charge : dn_record_constant(g, 0)};
        DN_TRY(convert_output(c, i, options, &port, err));
        currents = dn_record_concat_pair(g, currents, port.current);
        charges = dn_record_concat_pair(g, charges, port.charge);
        has_charge |= dn_has_charge(c, i);
    }
    c->resistive_output = currents;
    c->charge = has_charge ? charges : (dn_value){0};
    if (c->pins.terminals == DN_SIGNAL_BLOCK)
        return DN_OK;
    const port_voltage voltage = get_port_voltage(c, 0);
    c->conductance = dn_record_mul_constant(
        g, copysign(1, voltage.scale),
        dn_record_jacobian(g, dn_value_get_element(currents, 0), voltage.value));
    c->conductance_scale = c->output_scales[0] / fabs(voltage.scale);
    c->fitted_noise_density = estimate_noise_density(c);
    return DN_OK;
}
