/* scales.c: evaluates the rates, their Jacobian and the outputs over the range of the states. */
#include "physics/scales.h"

#include "dynode/util/text.h"
#include "model/transforms.h"
#include "physics/system.h"
#include "solvers/adaptive_step.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { MAX_STATES = DN_MAX_PHYSICS_STATES };
/* A state whose magnitude is within this factor of 1 keeps the unit of the equations. */
static const double MAX_UNSCALED_MAGNITUDE = 100;

typedef struct {
    const dn_model *model;
    size_t state_count;
    dn_executor executor;
    dn_value jacobian;
    double lower_bounds[MAX_STATES], upper_bounds[MAX_STATES];
    double rates[MAX_STATES]; /* at the latest point */
    dn_dynamic_scales *scales;
} scale_probe;

static void update_maximum(double *maximum, double value) {
    *maximum = isfinite(value) ? fmax(*maximum, fabs(value)) : *maximum;
}

/* Infinite unless the state has both bounds. */
static double get_state_span(const scale_probe *p, size_t index) {
    const double span = p->upper_bounds[index] - p->lower_bounds[index];
    return span < DN_NO_STATE_LIMIT / 2 ? span : INFINITY;
}

/* Returns the smallest nonzero magnitude of an eigenvalue, or 0. */
static double measure_eigenvalues(scale_probe *p) {
    const int n = (int)p->state_count;
    double matrix[MAX_STATES * MAX_STATES], real[MAX_STATES], imaginary[MAX_STATES];
    dn_executor_get_lane(&p->executor, p->jacobian, 0, matrix);
    bool is_valid = n > 0;
    for (int i = 0; i < n * n; i++)
        is_valid = is_valid && isfinite(matrix[i]);
    if (!is_valid ||
        LAPACKE_dgeev(LAPACK_COL_MAJOR, 'N', 'N', n, matrix, n, real, imaginary, NULL, 1, NULL, 1))
        return 0;
    double largest = 0, smallest = INFINITY;
    for (int i = 0; i < n; i++)
        update_maximum(&largest, real[i] = hypot(real[i], imaginary[i]));
    for (int i = 0; i < n; i++)
        smallest = real[i] > 1e-12 * largest ? fmin(smallest, real[i]) : smallest;
    update_maximum(&p->scales->max_eigenvalue, largest);
    return isfinite(smallest) ? smallest : 0;
}

/* Returns the rate (1/s) at which the state responds at this point. */
static double evaluate_point(scale_probe *p, const double *state) {
    const dn_system *system = &p->model->system;
    double outputs[DN_MAX_SIGNALS] = {0}, drift_rate = 0;
    dn_executor_set_lane(&p->executor, system->state, 0, state);
    dn_executor_run(&p->executor, DN_SECTION_FORWARD);
    dn_executor_get_lane(&p->executor, system->derivative, 0, p->rates);
    dn_executor_get_lane(&p->executor, system->output, 0, outputs);
    for (int i = 0; i < system->output.width; i++)
        update_maximum(&p->scales->output_magnitudes[i],
                       outputs[i] * p->model->output_scalings[i].scale);
    for (size_t i = 0; i < p->state_count; i++) {
        const double span = get_state_span(p, i);
        update_maximum(&p->scales->state_magnitudes[i], state[i]);
        update_maximum(&drift_rate, p->rates[i] / (isfinite(span)  ? span
                                                   : state[i] != 0 ? state[i]
                                                                   : 1));
    }
    const double relaxation_rate = measure_eigenvalues(p);
    return relaxation_rate > 0 ? relaxation_rate : drift_rate;
}

/* A bounded state is sampled across its range, and any other along its initial rate. */
static double evaluate_polarity(scale_probe *p, const dn_physics_config *config,
                                const double *levels, double sign) {
    const dn_active_signals signals = dn_physics_config_get_signals(config);
    double inputs[DN_MAX_SIGNALS], state[MAX_STATES] = {0}, displacements[MAX_STATES] = {0};
    for (size_t i = 0; i < signals.input_count; i++)
        inputs[i] = sign * (levels ? levels[i] : signals.inputs[i]->typical_magnitude);
    dn_executor_set_lane(&p->executor, p->model->system.inputs, 0, inputs);
    for (size_t i = 0; i < p->state_count; i++)
        state[i] = dn_physics_config_get_initial_state(config, i);
    double max_rate = evaluate_point(p, state);
    for (size_t i = 0; i < p->state_count; i++)
        displacements[i] = max_rate > 0 ? p->rates[i] / max_rate : 0;
    for (int k = 0; k < 3; k++) {
        const double fraction = 0.05 + 0.45 * k;
        for (size_t i = 0; i < p->state_count; i++) {
            const double span = get_state_span(p, i);
            state[i] = isfinite(span) ? p->lower_bounds[i] + fraction * span
                                      : dn_physics_config_get_initial_state(config, i) +
                                            fraction * displacements[i];
            state[i] = fmin(fmax(state[i], p->lower_bounds[i]), p->upper_bounds[i]);
        }
        update_maximum(&max_rate, evaluate_point(p, state));
    }
    return max_rate;
}

dn_status dn_measure_dynamic_scales(const dn_physics_config *config, const dn_model *device,
                                    const double *levels, dn_dynamic_scales *scales,
                                    dn_error *err) {
    DN_SCOPED_ARENA(arena);
    DN_SCOPED_GRAPH(graph);
    const dn_system *system = &device->system;
    *scales = (dn_dynamic_scales){0};
    graph = dn_graph_copy(&system->graph);
    scale_probe p = {device, config->state_count, .scales = scales,
                     .jacobian = dn_record_jacobian(&graph, system->derivative, system->state)};
    const dn_value results[] = {system->derivative, system->output, p.jacobian};
    DN_TRY(dn_executor_init(&p.executor, &graph,
                            &(dn_requested_outputs){results, .forward_count = 3},
                            &(dn_executor_options){DN_F64, .lane_count = 1}, &arena, err));
    dn_executor_set_parameters(&p.executor, config->values);
    dn_executor_set_lane(&p.executor, system->input_slope, 0, (double[DN_MAX_SIGNALS]){0});
    DN_TRY(dn_system_compute_state_bounds(system, config->values, p.lower_bounds, p.upper_bounds,
                                          err));
    for (int sign = -1; sign <= 1; sign += 2)
        update_maximum(&scales->response_time, 1 / evaluate_polarity(&p, config, levels, sign));
    scales->response_time = isnormal(scales->response_time) ? scales->response_time : 1;
    return DN_OK;
}

/* Twice the largest parameter in the input's unit, or else four e-folds of the steepest reciprocal.
 */
static double derive_input_magnitude(const dn_physics_definition *d, const char *unit) {
    double level = 0, steepness = 0;
    for (size_t i = 0; *unit && i < d->parameter_count; i++) {
        const dn_parameter_definition *parameter = &d->parameters[i];
        if (strcmp(parameter->unit, unit) == 0)
            update_maximum(&level, 2 * parameter->default_value);
        if (strncmp(parameter->unit, "1/", 2) == 0 && strcmp(parameter->unit + 2, unit) == 0)
            update_maximum(&steepness, parameter->default_value);
    }
    return isnormal(level) ? level : isnormal(4 / steepness) ? 4 / steepness : 1;
}

static void scale_state(dn_state_definition *state, double magnitude, dn_arena *arena) {
    if (!(magnitude > 1e-100 && magnitude < 1e100) ||
        fabs(log(magnitude)) <= log(MAX_UNSCALED_MAGNITUDE))
        return;
    const int exponent = (int)round(log10(magnitude));
    state->scale = pow(10, exponent);
    state->label = dn_arena_format(arena, "%s/1e%d", state->name, exponent);
}

static dn_status derive_from_equations(dn_physics_definition *d, dn_arena *arena, dn_error *err) {
    const dn_physics_config config = dn_get_default_physics_config(d);
    DN_SCOPED_MODEL device = NULL;
    dn_dynamic_scales scales;
    DN_TRY(dn_record_physics_system(&config, NULL, NULL, &device, &(dn_physics_extras){0}, err));
    DN_TRY(dn_measure_dynamic_scales(&config, device, NULL, &scales, err));
    d->typical_time = d->typical_time > 0 ? d->typical_time : scales.response_time;
    const dn_active_signals signals = dn_physics_config_get_signals(&config);
    for (size_t i = 0; i < signals.output_count; i++) {
        const double magnitude = scales.output_magnitudes[i];
        d->outputs[signals.outputs[i] - d->outputs].typical_magnitude =
            magnitude > 1e-100 && magnitude < 1e100 ? magnitude : 1;
    }
    for (size_t i = 0; i < d->state_count; i++)
        scale_state(&d->states[i], scales.state_magnitudes[i], arena);
    return arena->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

dn_status dn_derive_definition_scales(dn_physics_definition *d, dn_arena *arena, dn_error *err) {
    for (dn_signal_definition *input = d->inputs; input < d->inputs + d->input_count; input++)
        if (input->typical_magnitude == 0)
            input->typical_magnitude = derive_input_magnitude(d, input->label.unit);
    if (d->outputs[0].typical_magnitude == 0)
        DN_TRY(derive_from_equations(d, arena, err));
    for (size_t i = 0; i < d->parameter_count; i++) {
        dn_parameter_definition *parameter = &d->parameters[i];
        const dn_scaling_exponents e = parameter->scaling_exponents;
        if (parameter->default_value == 0 && parameter->typical_magnitude == 0)
            parameter->typical_magnitude = 0.1 * pow(d->inputs[0].typical_magnitude, e.input) *
                                           pow(d->typical_time, e.time) *
                                           pow(d->outputs[0].typical_magnitude, e.output);
    }
    return DN_OK;
}
