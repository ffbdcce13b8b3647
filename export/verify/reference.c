/* reference.c: simulating a model with the runner, and converting its outputs to port currents and
 * charges without the compact model's equations. */
#include "export/verify/reference.h"

#include "dynode/error.h"
#include "runtime/sample_loop.h"

#include <assert.h>
#include <math.h>
#include <string.h>

enum { REFINEMENT_FACTOR = 32, CHARGE_INTERVAL_COUNT = 64, SUBDIVISION_COUNT = 32 };
static const double REFINED_STEP_TOLERANCE = 1e-6;

dn_result_table dn_create_result_table(size_t row_count, size_t output_count, dn_arena *arena) {
    assert(output_count > 0);
    dn_result_table table = {row_count, output_count, {NULL}};
    for (size_t i = 0; i <= output_count; i++)
        table.columns[i] = DN_NEW(arena, double, row_count);
    return table;
}

void dn_integrate_column(dn_result_table *table, size_t column) {
    const double *time = table->columns[0];
    double *values = table->columns[column], previous = values[0];
    values[0] = 0;
    for (size_t k = 1; k < table->row_count; k++) {
        const double current = values[k];
        values[k] = values[k - 1] + (time[k] - time[k - 1]) * (previous + current) / 2;
        previous = current;
    }
}

static bool share_port(const dn_pins *pins, size_t first, size_t second) {
    return pins->outputs[first].plus == pins->outputs[second].plus;
}

bool dn_is_compared_by_charge(const dn_export_context *context, size_t output) {
    const dn_compact_model *c = &context->compact;
    for (int i = 0; dn_is_circuit_target(context->options.target) && i < c->charge.width; i++)
        if (dn_has_charge(c, i) && share_port(&c->pins, i, output))
            return true;
    return false;
}

double dn_compute_resistive_output(const dn_compact_model *c, size_t output, double value,
                                   const double *inputs, double drain_voltage) {
    const bool is_channel = output == 0 && dn_lacks_drain_input(&c->pins);
    const double voltage = is_channel ? drain_voltage : inputs[output ? 0 : c->pins.drain_input];
    value *= c->pins.output_factors[output];
    switch (c->pins.quantities[output]) {
    case DN_PORT_VOLTAGE:
        return value;
    case DN_PORT_CURRENT:
        return is_channel && c->drain_bias != 0 ? fmax(value / c->drain_bias, 0) * voltage : value;
    case DN_PORT_CONDUCTANCE:
        return fmax(value, 0) * voltage;
    case DN_PORT_RESISTANCE:
        return voltage / value;
    default:
        return 0;
    }
}

dn_status dn_copy_output_part(const dn_model *model, dn_output_part part, dn_model **out,
                              dn_error *err) {
    DN_TRY(dn_model_copy(model, out, err));
    if (!model->charge.width)
        return DN_OK;
    dn_model *copy = *out;
    dn_system *system = &copy->system;
    const dn_value value = part == DN_CHARGE_PART ? model->charge : model->conduction;
    system->output = dn_record_concat_pair(
        &system->graph, value.width ? value : dn_record_constant(&system->graph, 0),
        dn_value_slice(system->output, 1, system->output.width - 1));
    if (part == DN_CHARGE_PART)
        copy->output_scalings[0] =
            (dn_scaling){0, model->output_scalings[0].scale * model->time_unit};
    copy->charge = copy->conduction = (dn_value){0};
    return system->graph.failed ? dn_fail_out_of_memory(err) : DN_OK;
}

typedef struct {
    const dn_comparison *comparison;
    dn_runner *runner, *charge_runner;
    double *state; /* [state], workspace */
    dn_result_table outputs, charges;
} reference_recorder;

/* Uses Simpson's rule, to be independent of the exported file's quadrature. */
static double integrate_capacitance(const reference_recorder *r, size_t output,
                                    const double *inputs) {
    double u[DN_MAX_SIGNALS], y[DN_MAX_SIGNALS], sum = 0;
    memcpy(u, inputs, r->comparison->model->info.signals.input_count * sizeof *u);
    for (int k = 0; k <= CHARGE_INTERVAL_COUNT; k++) {
        u[0] = inputs[0] * k / CHARGE_INTERVAL_COUNT;
        dn_runner_start(r->charge_runner, r->state, u, y);
        sum += y[output] * (k % CHARGE_INTERVAL_COUNT == 0 ? 1 : k % 2 ? 4 : 2);
    }
    return inputs[0] * sum / (3 * CHARGE_INTERVAL_COUNT);
}

static double compute_charge(const reference_recorder *r, size_t output, const double *inputs,
                             double value, double drain_voltage) {
    const dn_compact_model *c = &r->comparison->context->compact;
    dn_runner_get_state(r->runner, r->state);
    if (dn_has_fitted_charge(c, output)) {
        double y[DN_MAX_SIGNALS];
        dn_runner_start(r->charge_runner, r->state, inputs, y);
        return c->drain_bias != 0 ? y[0] * drain_voltage / c->drain_bias : y[0];
    }
    if (c->pins.quantities[output] == DN_PORT_CHARGE)
        return value;
    return c->capacitance_definition == DN_CAPACITANCE_CHORD
               ? value * inputs[0]
               : integrate_capacitance(r, output, inputs);
}

static dn_status store_sample(void *recorder, size_t index, const double *inputs, double *outputs,
                              dn_error *err) {
    (void)err;
    const reference_recorder *r = recorder;
    const dn_export_context *context = r->comparison->context;
    const dn_compact_model *c = &context->compact;
    const bool is_circuit = dn_is_circuit_target(context->options.target);
    const double drain_voltage =
        r->comparison->drain_voltages ? r->comparison->drain_voltages[index] : c->drain_bias;
    for (size_t i = 0; i < r->outputs.output_count; i++) {
        r->outputs.columns[1 + i][index] =
            is_circuit ? dn_compute_resistive_output(c, i, outputs[i], inputs, drain_voltage)
                       : outputs[i];
        if (is_circuit && dn_has_charge(c, i))
            r->charges.columns[1 + i][index] =
                c->pins.output_factors[i] * compute_charge(r, i, inputs, outputs[i], drain_voltage);
    }
    return DN_OK;
}

/* Each output of a port that has a charge becomes the total charge through it since time 0. */
static void accumulate_charges(reference_recorder *r) {
    const dn_export_context *context = r->comparison->context;
    dn_result_table *outputs = &r->outputs;
    for (size_t i = 0; i < outputs->output_count; i++) {
        if (!dn_is_compared_by_charge(context, i))
            continue;
        dn_integrate_column(outputs, 1 + i);
        for (size_t k = 0; k < outputs->row_count; k++)
            outputs->columns[1 + i][k] +=
                r->charges.columns[1 + i][k] - r->charges.columns[1 + i][0];
        for (size_t j = 0; j < i; j++)
            for (size_t k = 0; share_port(&context->compact.pins, i, j) && k < outputs->row_count;
                 k++)
                outputs->columns[1 + j][k] = outputs->columns[1 + i][k] +=
                    outputs->columns[1 + j][k];
    }
}

static double *subdivide(const double *values, size_t length, dn_arena *arena) {
    double *result = DN_NEW(arena, double, length *SUBDIVISION_COUNT);
    for (size_t k = 0; result && k <= (length - 1) * SUBDIVISION_COUNT; k++) {
        const double *from = values + k / SUBDIVISION_COUNT;
        const double fraction = (double)(k % SUBDIVISION_COUNT) / SUBDIVISION_COUNT;
        result[k] = fraction > 0 ? from[0] + fraction * (from[1] - from[0]) : from[0];
    }
    return result;
}

/* The refined reference of a circuit has more points, which resolve a switching event and the
 * integral of a current within a sample interval. */
static dn_trace select_stimulus(const dn_comparison *comparison, bool is_refined, dn_arena *arena) {
    const dn_export_context *context = comparison->context;
    const dn_trace *original = comparison->stimulus;
    dn_trace stimulus = *original;
    if (!is_refined || comparison->is_replay || !dn_is_circuit_target(context->options.target) ||
        comparison->model->timing.tap_count > 1)
        return stimulus;
    stimulus.length = (original->length - 1) * SUBDIVISION_COUNT + 1;
    stimulus.time = subdivide(original->time, original->length, arena);
    for (size_t i = 0; i < comparison->model->info.signals.input_count; i++)
        stimulus.inputs[i] = subdivide(original->inputs[i], original->length, arena);
    return stimulus;
}

static void keep_original_samples(dn_result_table *table) {
    table->row_count = (table->row_count - 1) / SUBDIVISION_COUNT + 1;
    for (size_t i = 0; i <= table->output_count; i++)
        for (size_t k = 0; k < table->row_count; k++)
            table->columns[i][k] = table->columns[i][k * SUBDIVISION_COUNT];
}

static dn_runner_options get_runner_options(dn_export_target target, bool is_refined) {
    return (dn_runner_options){.input_interpolation =
                                   target == DN_EXPORT_C     ? DN_INTERPOLATION_DEFAULT
                                   : target == DN_EXPORT_FMU ? DN_INTERPOLATION_HOLD
                                                             : DN_INTERPOLATION_LINEAR,
                               .step_tolerance = is_refined ? REFINED_STEP_TOLERANCE : 0};
}

dn_status dn_simulate_reference(const dn_comparison *comparison, bool is_refined, dn_arena *arena,
                                dn_result_table *out, dn_error *err) {
    const dn_export_target target = comparison->context->options.target;
    DN_SCOPED_MODEL model = NULL;
    DN_SCOPED_MODEL charge_model = NULL;
    DN_TRY(dn_is_circuit_target(target)
               ? dn_copy_output_part(comparison->model, DN_CONDUCTION_PART, &model, err)
               : dn_model_copy(comparison->model, &model, err));
    DN_TRY(dn_copy_output_part(comparison->model, DN_CHARGE_PART, &charge_model, err));
    if (is_refined) { /* for a model with fixed steps */
        model->timing.substep_count *= REFINEMENT_FACTOR;
        model->timing.min_step = 0;
        model->timing.max_step /= REFINEMENT_FACTOR;
    }
    const dn_trace stimulus = select_stimulus(comparison, is_refined, arena);
    const size_t output_count = model->info.signals.output_count;
    reference_recorder recorder = {
        comparison, .state = DN_NEW(arena, double, model->info.state_count),
        .outputs = dn_create_result_table(stimulus.length, output_count, arena),
        .charges = dn_create_result_table(stimulus.length, output_count, arena)};
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    recorder.outputs.columns[0] = stimulus.time;
    const dn_runner_options options = get_runner_options(target, is_refined);
    DN_TRY(dn_runner_create(model, &options, &recorder.runner, err));
    const dn_sample_loop loop = {
        .runner = recorder.runner, .consume = store_sample, .context = &recorder};
    dn_status status = dn_runner_create(charge_model, NULL, &recorder.charge_runner, err);
    if (status == DN_OK)
        status = dn_run_sample_loop(&loop, &stimulus, err);
    dn_runner_destroy(recorder.charge_runner);
    dn_runner_destroy(recorder.runner);
    accumulate_charges(&recorder);
    if (stimulus.length != comparison->stimulus->length)
        keep_original_samples(&recorder.outputs);
    *out = recorder.outputs;
    return status;
}
