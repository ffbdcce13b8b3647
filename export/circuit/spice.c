/* spice.c: a model as a subcircuit: its inputs, states, outputs, noise and probes. */
#include "dynode/error.h"
#include "export/circuit/branches.h"
#include "export/circuit/interface_comment.h"
#include "export/circuit/spice_netlist.h"
#include "export/circuit/spice_parameters.h"
#include "export/circuit/writers.h"
#include "export/compact/retention.h"
#include "export/instance_parameters.h"

#include <math.h>

enum { NAME_SIZE = 32 };
static const double NOMINAL_TEMPERATURE = 300;

typedef struct {
    dn_netlist netlist;
    const dn_export_context *context;
    const dn_compact_model *compact;
    dn_graph graph;
    /* Inputs of the tape beside those of the compact model; each is a node. */
    dn_value initial_state;
    dn_value is_released;   /* 1 or 0: for the volatile states, then the non-volatile ones */
    dn_value derivative;    /* time_unit * d state / dt, of a state with a time constant */
    dn_value noise_voltage; /* the thermal noise of 1 ohm */
    dn_value noise_factor;  /* gain * fitted_noise */
    dn_value temperature;   /* over NOMINAL_TEMPERATURE */
    /* Results. The derivative is 0 at DC, so the time constant in reactive_terms does not enter the
     * operating-point equations, residuals = reactive_terms. */
    dn_value residuals, reactive_terms, noise;
} subcircuit_writer;

static void free_writer(subcircuit_writer *w) {
    dn_netlist_free(&w->netlist);
    dn_graph_free(&w->graph);
}

static void record_state_equations(subcircuit_writer *w) {
    const dn_compact_model *c = w->compact;
    dn_graph *g = &w->graph;
    for (int i = 0; i < c->state.width; i++) {
        const dn_value is_released = dn_record_add_constant(
            g, dn_value_get_element(w->is_released, c->states[i].is_non_volatile), -0.5);
        const dn_value held_residual = dn_record_sub(g, dn_value_get_element(w->initial_state, i),
                                                     dn_value_get_element(c->state, i));
        const dn_value residual =
            dn_is_constant_drawn_state(c->model, i)
                ? dn_record_constant(g, 0)
                : dn_record_select(g, is_released, dn_value_get_element(c->state_residual, i),
                                   held_residual);
        w->residuals = dn_record_concat_pair(g, w->residuals, residual);
        dn_value reactive_term = dn_record_constant(g, 0);
        if (dn_has_time_constant(c, i))
            reactive_term = dn_record_mul(
                g, dn_value_get_element(w->derivative, i),
                dn_record_unary(g, DN_OP_EXP, dn_value_get_element(c->log_time_constant, i)));
        w->reactive_terms = dn_record_concat_pair(g, w->reactive_terms, reactive_term);
    }
}

/* A resistor is the only noise source that every simulator has. The result, times
 * sqrt(conductance_scale * gain), is the noise current. */
static dn_value record_noise(subcircuit_writer *w) {
    const dn_compact_model *c = w->compact;
    dn_graph *g = &w->graph;
    const double thermal_density =
        4 * DN_BOLTZMANN_CONSTANT * NOMINAL_TEMPERATURE * c->conductance_scale;
    const dn_value magnitude = dn_record_select(g, c->conductance, c->conductance,
                                                dn_record_mul_constant(g, -1, c->conductance));
    const dn_value excess = dn_record_div(
        g, dn_record_mul_constant(g, c->fitted_noise_density / thermal_density, w->noise_factor),
        dn_record_max(g, w->temperature, dn_record_constant(g, 1e-6)));
    return dn_record_mul(g, w->noise_voltage,
                         dn_record_unary(g, DN_OP_SQRT, dn_record_add(g, magnitude, excess)));
}

static dn_status build_netlist(subcircuit_writer *w, dn_error *err) {
    const dn_compact_model *c = w->compact;
    dn_netlist *n = &w->netlist;
    dn_graph *g = &w->graph;
    *g = dn_graph_copy(&c->graph);
    w->initial_state = dn_record_input(g, c->state.width);
    w->is_released = dn_record_input(g, 2);
    w->derivative = dn_record_input(g, c->state.width);
    w->noise_voltage = dn_record_input(g, 1);
    w->noise_factor = dn_record_input(g, 1);
    w->temperature = dn_record_input(g, 1);
    record_state_equations(w);
    if (c->conductance.width)
        w->noise = record_noise(w);
    const dn_value monitors = dn_record_convergence_monitors(g, c->distances);
    const dn_value results[] = {monitors,  w->residuals, w->reactive_terms, c->resistive_output,
                                c->charge, w->noise,     c->range_excess};
    DN_TRY(dn_netlist_init(n, c, g, dn_record_concat(g, results, DN_ARRAY_LENGTH(results)), err));

    for (int i = 0; i < c->inputs.width; i++)
        dn_netlist_name_input(n, c->inputs, i, "u%d", i);
    for (int i = 0; i < monitors.width; i++)
        dn_netlist_set_min_scale(n, dn_value_get_element(monitors, i), DN_MONITOR_SCALE);
    if (c->drain_voltage.width)
        dn_netlist_name_input(n, c->drain_voltage, 0, "drain");
    for (int i = 0; i < c->state.width; i++) {
        dn_netlist_name_input(n, c->state, i, "x%d", i);
        dn_netlist_name_input(n, w->initial_state, i, "start%d", i);
        dn_netlist_name_input(n, w->derivative, i, "rate%d", i);
        /* A high rate amplifies rounding error, which must stay below the voltage tolerance. */
        dn_netlist_set_min_scale(n, dn_value_get_element(w->residuals, i), c->states[i].max_rate);
    }
    dn_netlist_name_input(n, w->is_released, 0, "free");
    dn_netlist_name_input(n, w->is_released, 1, "running");
    dn_netlist_name_input(n, w->noise_voltage, 0, "johnson");
    dn_netlist_name_input(n, w->noise_factor, 0, "excess");
    dn_netlist_name_input(n, w->temperature, 0, "kelvin");
    return DN_OK;
}

static void write_subckt_line(const subcircuit_writer *w) {
    const dn_export_context *context = w->context;
    const dn_dialect_info *dialect = w->netlist.dialect;
    FILE *stream = w->netlist.stream;
    fprintf(stream, "* %s: a subcircuit for %s.\n", context->result.name, dialect->name);
    dn_print_interface_comment(stream, "* ", context);
    fprintf(stream, "%s.subckt %s %s%s%s", dialect->preamble, context->result.name,
            context->result.pins, dialect->parameter_keyword,
            dialect->declares_multiplier ? " m=1" : "");
    for (int i = 0; i < dn_count_circuit_parameters(w->compact); i++) {
        const dn_instance_parameter_info parameter = dn_get_circuit_parameter(w->compact, i);
        fprintf(stream, "%s%s=%.17g", i < DN_INSTANCE_FIRST_STATE ? " " : "\n+ ", parameter.name,
                parameter.default_value);
    }
    fputs("\nVone one 0 1\n", stream);
}

/* Writes the line "`element` VALUE`suffix`". */
static void write_element(const dn_netlist *n, const char *element, double number,
                          const char *factor, const char *suffix) {
    fprintf(n->stream, "%s ", element);
    dn_netlist_print_value(n, number, factor);
    fprintf(n->stream, "%s\n", suffix);
}

/* V(node) = (the simulator's temperature in kelvins - offset) / scale */
static void write_temperature(const dn_netlist *n, const char *node, double offset, double scale) {
    const dn_dialect_info *d = n->dialect;
    fprintf(n->stream, "%s%s %s 0 %s(%s%+.10g)*%.16e%s\n", d->source, node, node, d->source_open,
            d->temperature, DN_ZERO_CELSIUS - offset, 1 / scale, d->source_close);
}

/* A source that is 0 until time 0 of a transient, and `value` afterwards. It has `dc_value` in all
 * other analyses. The variable `time` cannot tell these apart, because .dc sweeps it, and
 * the corner of a PWL source would force a step as short as its edge. */
static void write_analysis_flag(const dn_netlist *n, const char *node, const char *dc_value,
                                const char *value) {
    const char *open = n->dialect->open, *close = n->dialect->close;
    fprintf(n->stream, "V%s %s 0 DC %s%s%s EXP(0 %s%s%s 1e-30 1e-18 1e30 1)\n", node, node, open,
            dc_value, close, open, value, close);
}

/* An all-pass section, the second-order Pade approximant of a delay: the input minus the voltage
 * that it drives into a parallel resonator. */
static void write_all_pass(dn_netlist *n, const char *input, const char *output, double delay) {
    char resonator[NAME_SIZE + 1], element[3 * sizeof resonator];
    snprintf(resonator, sizeof resonator, "%sr", output);
    dn_netlist_write_vccs(n, "0", resonator, input, 1, "");
    dn_netlist_write_vccs(n, resonator, "0", resonator, 0.5, "");
    snprintf(element, sizeof element, "L%s %s 0", resonator, resonator);
    write_element(n, element, delay, "time_scale", n->dialect->inductor_options);
    element[0] = 'C';
    write_element(n, element, delay / 12, "time_scale", "");
    fprintf(n->stream, "E%s %s 0 %s %s 1\n", output, output, input, resonator);
}

/* Takes tap `tap` from its line in a transient, and otherwise from a filter on the previous tap. */
static void write_small_signal_delay(dn_netlist *n, int previous_tap, int tap, double interval) {
    char input[NAME_SIZE], middle[NAME_SIZE], output[NAME_SIZE];
    snprintf(input, sizeof input, "u%d", previous_tap);
    snprintf(middle, sizeof middle, "half%d", tap);
    snprintf(output, sizeof output, "pade%d", tap);
    write_all_pass(n, input, middle, interval / 2);
    write_all_pass(n, middle, output, interval / 2);
    fprintf(n->stream, "%su%d u%d 0 %sif(V(transient)>0.5,V(line%d),V(%s))%s\n", n->dialect->source,
            tap, tap, n->dialect->source_open, tap, output, n->dialect->source_close);
}

/* A matched transmission line. It is terminated by a controlled source, because m= would scale a
 * resistor but not the line. In ngspice only the lossy line (LTRA) limits the time step to its
 * delay. */
static void write_line(const dn_netlist *n, int input, int tap, double delay) {
    const char *end = n->dialect->lacks_ac_delay ? "line" : "u";
    fprintf(n->stream, "Vt%d %s%d t%d 0\nHt%d t%d 0 Vt%d 1\n", tap, end, tap, tap, tap, tap, tap);
    if (n->dialect == dn_get_dialect_info(DN_DIALECT_NGSPICE)) {
        fprintf(n->stream, "O%d u%d 0 u%d 0 line%d\n", tap, input, tap, tap);
        fprintf(n->stream,
                ".model line%d ltra r=0 g=0 len=1 l={%.17g*time_scale} c={%.17g*time_scale}\n", tap,
                delay, delay);
    } else {
        fprintf(n->stream, "T%d u%d 0 %s%d 0 Z0=1 TD=", tap, input, end, tap);
        dn_netlist_print_value(n, delay, "time_scale");
        fputc('\n', n->stream);
    }
}

static void write_delays(subcircuit_writer *w) {
    dn_netlist *n = &w->netlist;
    const dn_model *model = w->compact->model;
    const int input_count = (int)model->info.signals.input_count;
    const double interval = model->timing.tap_stride * model->timing.grid_interval;
    fprintf(n->stream, "* Delays: keep the time step below %.4g s.\n", interval);
    if (n->dialect->lacks_ac_delay)
        write_analysis_flag(n, "transient", "0", "1");
    for (int tap = 1; tap < model->timing.tap_count; tap++)
        for (int i = 0; i < input_count; i++) {
            const int index = tap * input_count + i;
            write_line(n, i, index, tap * interval);
            if (n->dialect->lacks_ac_delay)
                write_small_signal_delay(n, index - input_count, index, interval);
        }
}

static void write_inputs(subcircuit_writer *w) {
    const dn_compact_model *c = w->compact;
    const dn_netlist *n = &w->netlist;
    fputs("* Inputs\n", n->stream);
    write_element(n, "Voffset shift 0", 1 / c->input_scales[0], "offset", "");
    for (size_t i = 0; i < c->model->info.signals.input_count; i++) {
        char node[NAME_SIZE];
        snprintf(node, sizeof node, "u%zu", i);
        if (dn_is_temperature_input(&c->pins, i))
            write_temperature(n, node, c->pins.temperature_offset, c->input_scales[i]);
        else
            fprintf(n->stream, "E%s %s %s %s %s %.17g\n", node, node, i ? "0" : "shift",
                    dn_get_pin_name(&c->pins, c->pins.inputs[i].plus),
                    dn_get_pin_name(&c->pins, c->pins.inputs[i].minus), 1 / c->input_scales[i]);
    }
    if (c->drain_bias != 0)
        fprintf(n->stream, "Edrain drain 0 d s %.17g\n", 1 / c->drain_bias);
    if (c->model->timing.tap_count > 1)
        write_delays(w);
}

/* A constant state is its initial value. */
static void write_initial_state(const subcircuit_writer *w, int i) {
    const dn_compact_model *c = w->compact;
    const char *open = w->netlist.dialect->open, *close = w->netlist.dialect->close;
    const bool is_constant = dn_is_constant_drawn_state(c->model, i);
    FILE *stream = w->netlist.stream;
    fprintf(stream, "Vstart%d %s%d 0 %sx%d_start%s\n", i, is_constant ? "x" : "start", i, open, i,
            close);
    if (!is_constant && (c->states[i].is_non_volatile || !w->netlist.dialect->enforces_ic_at_dc))
        fprintf(stream, ".ic V(x%d)=%sx%d_start%s\n", i, open, i, close);
}

static void write_state(subcircuit_writer *w, int i) {
    const dn_compact_model *c = w->compact;
    dn_netlist *n = &w->netlist;
    char state[NAME_SIZE], derivative[NAME_SIZE], capacitor[3 * NAME_SIZE];
    snprintf(state, sizeof state, "x%d", i);
    snprintf(derivative, sizeof derivative, "rate%d", i);
    snprintf(capacitor, sizeof capacitor, "C%s %s 0", state, state);
    write_initial_state(w, i);
    if (dn_is_constant_drawn_state(c->model, i))
        return;
    write_element(n, capacitor, c->time_unit, "time_scale", "");
    if (dn_has_time_constant(c, i)) {
        dn_netlist_write_vccs(n, "0", state, derivative, 1, "");
        dn_netlist_write_current(n, derivative, "0", dn_value_get_element(w->reactive_terms, i), 1,
                                 "");
    }
    dn_netlist_write_current(n, "0", dn_has_time_constant(c, i) ? derivative : state,
                             dn_value_get_element(w->residuals, i), 1, "");
}

static void write_states(subcircuit_writer *w) {
    const dn_compact_model *c = w->compact;
    const dn_netlist *n = &w->netlist;
    fputs("* States\n", n->stream);
    if (dn_has_non_volatile_state(c) || c->model->variation.info.has_seed_state)
        write_analysis_flag(n, "running", "0", "1-hold");
    if (dn_has_volatile_state(c) && n->dialect->enforces_ic_at_dc)
        write_analysis_flag(n, "free", "1-hold", "1-hold");
    else if (dn_has_volatile_state(c))
        write_element(n, "Vfree free 0", 1, "(1-hold)", "");

    for (int i = 0; i < c->state.width; i++)
        write_state(w, i);
}

static void write_output(subcircuit_writer *w, int i) {
    const dn_compact_model *c = w->compact;
    dn_netlist *n = &w->netlist;
    const char *plus = dn_get_pin_name(&c->pins, c->pins.outputs[i].plus);
    const char *from = plus, *to = dn_get_pin_name(&c->pins, c->pins.outputs[i].minus);
    char node[NAME_SIZE], charge_node[NAME_SIZE], element[4 * NAME_SIZE];
    const bool is_current = dn_is_current_output(&c->pins, i);
    if (!is_current) {
        snprintf(node, sizeof node, "y%d", i);
        dn_netlist_write_unit_load(n, node);
        snprintf(element, sizeof element, "E%s %s 0 %s 0", node, plus, node);
        write_element(n, element, c->output_scales[i], "gain", "");
        from = "0", to = node;
    }
    const double scale = is_current ? c->output_scales[i] : 1;
    const char *factor = !is_current ? "" : n->dialect->declares_multiplier ? "gain*m" : "gain";
    dn_netlist_write_current(n, from, to, dn_value_get_element(c->resistive_output, i), scale,
                             factor);
    if (!dn_has_charge(c, i))
        return;
    /* An inductor differentiates the charge, with the simulator's own integration rule. */
    snprintf(charge_node, sizeof charge_node, "dq%d", i);
    dn_netlist_write_current(n, "0", charge_node, dn_value_get_element(c->charge, i), 1, "");
    snprintf(element, sizeof element, "L%s %s 0", charge_node, charge_node);
    write_element(n, element, c->time_unit, dn_has_fitted_charge(c, i) ? "time_scale" : "",
                  n->dialect->inductor_options);
    dn_netlist_write_vccs(n, from, to, charge_node, scale, factor);
}

static void write_noise(subcircuit_writer *w) {
    const dn_compact_model *c = w->compact;
    dn_netlist *n = &w->netlist;
    fputs("* Noise\nRjohnson johnson 0 1\n", n->stream);
    if (c->fitted_noise_density > 0) {
        write_element(n, "Vexcess excess 0", 1, "gain*fitted_noise", "");
        write_temperature(n, "kelvin", 0, NOMINAL_TEMPERATURE);
    }
    dn_netlist_write_current(
        n, dn_get_pin_name(&c->pins, c->pins.outputs[0].plus),
        dn_get_pin_name(&c->pins, c->pins.outputs[0].minus), w->noise, sqrt(c->conductance_scale),
        n->dialect->declares_multiplier ? "sqrt(abs(gain*m))" : "sqrt(abs(gain))");
}

static void write_probes(subcircuit_writer *w) {
    const dn_compact_model *c = w->compact;
    dn_netlist *n = &w->netlist;
    fputs("* Probes\n", n->stream);
    for (int i = 0; i <= c->state.width; i++) {
        const dn_probe_info probe = dn_get_probe(c, i);
        dn_netlist_write_unit_load(n, probe.name);
        if (i == c->state.width) {
            dn_netlist_write_current(n, "0", probe.name, c->range_excess, 1, "");
        } else {
            dn_netlist_write_current(n, "0", probe.name, dn_value_get_element(c->state, i),
                                     c->states[i].scale, "");
            dn_netlist_write_vccs(n, "0", probe.name, "one", c->model->states[i].initial, "");
        }
    }
}

static dn_status write_subcircuit(FILE *stream, const void *user_data, dn_error *err) {
    enum { SLOW_SOURCE_COUNT = 5000 };
    const dn_export_context *context = user_data;
    __attribute__((cleanup(free_writer))) subcircuit_writer w = {
        {stream, dn_get_dialect_info(context->options.dialect)}, context, &context->compact};
    DN_TRY(build_netlist(&w, err));
    write_subckt_line(&w);
    DN_TRY(dn_write_initial_state_parameters(stream, w.netlist.dialect, w.compact, err));
    write_inputs(&w);
    fputs("* Equations\n", stream);
    dn_netlist_write_expressions(&w.netlist);
    write_states(&w);
    fputs("* Outputs\n", stream);
    for (int i = 0; i < w.compact->resistive_output.width; i++)
        write_output(&w, i);
    if (w.noise.width)
        write_noise(&w);
    write_probes(&w);
    fprintf(stream, ".ends %s\n", context->result.name);
    if (w.netlist.source_count > SLOW_SOURCE_COUNT)
        dn_log_warning(&context->options.logger,
                       "the subcircuit has %d controlled sources and will simulate slowly; "
                       "options.target=osdi is faster",
                       w.netlist.source_count);
    return DN_OK;
}

dn_status dn_export_spice(dn_export_context *context, dn_error *err) {
    return dn_write_atomically(context->path, write_subcircuit, context, err);
}
