/* build.c: completes a recorded system into a model: circuit, description, state and time step. */
#include "dynode/quantity.h"
#include "dynode/util/text.h"
#include "model/transforms.h"
#include "physics/equation_text.h"
#include "physics/scales.h"
#include "physics/system.h"
#include "solvers/adaptive_step.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The substep limit per sample interval for the exponential stepper. */
enum { MAX_RAMP_SUBSTEPS = 256 };
/* A derived step resolves the response time, and keeps an explicit stepper accurate. */
static const double STEPS_PER_RESPONSE_TIME = 50, MAX_EIGENVALUE_STEP = 0.2;
/* Beyond this ratio of the fastest mode to the response, an explicit stepper is too slow. */
static const double MAX_EXPLICIT_STIFFNESS = 1e3;
static const double SETTLING_TIME_COUNT = 1e3; /* typical times in which a state reaches rest */

static void format_description(const dn_physics_config *config, double reported_value,
                               dn_model_info *info) {
    const dn_physics_definition *definition = config->definition;
    const dn_label *reported = &definition->reported_quantity.label;
    char choices[DN_TEXT_SIZE] = "";
    dn_format_selected_choices(config, choices, sizeof choices);
    dn_append(info->description, "", "%s", definition->summary);
    if (isfinite(reported_value))
        dn_append(info->description, "; ", "%s %s", reported->name,
                  dn_format_quantity(reported_value, reported->unit).text);
    if (config->correction)
        dn_append(info->description, "; ", "with a neural correction");
    if (*choices)
        dn_append(info->description, " ", "[%s]", choices);
}

static dn_status store_parameters(const dn_physics_config *config, dn_model *model, dn_error *err) {
    dn_parameter *parameters = DN_NEW(&model->arena, dn_parameter, model->info.parameter_count);
    if (!(model->info.parameters = parameters))
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < dn_physics_config_count_parameters(config); i++) {
        const dn_parameter_definition *parameter = dn_physics_config_get_parameter(config, i);
        parameters[i] = (dn_parameter){.value = config->values[i], .standard_error = NAN};
        snprintf(parameters[i].name, DN_IDENTIFIER_SIZE, "%s", parameter->name);
        snprintf(parameters[i].unit, DN_UNIT_SIZE, "%s", parameter->unit);
        snprintf(parameters[i].status, DN_IDENTIFIER_SIZE, "%s", config->statuses[i]);
        model->params[i] = config->values[i];
    }
    const int bias_index = dn_physics_config_find_parameter(config, "V_ds");
    if (bias_index >= 0 && dn_model_has_fixed_drain_bias(model)) {
        model->info.drain_bias = config->values[bias_index];
        model->info.drain_bias_evidence = strcmp(config->statuses[bias_index], "set") == 0
                                              ? DN_EVIDENCE_USER
                                              : DN_EVIDENCE_ASSUMED;
    }
    return DN_OK;
}

static void get_zero_inputs(const void *context, double time, double *inputs) {
    (void)time;
    memset(inputs, 0, ((const dn_system *)context)->inputs.width * sizeof(double));
}

/* Replaces state[state_count] by the state that it relaxes to under zero inputs. */
static dn_status relax_to_rest(const dn_physics_config *config, const dn_system *system,
                               double *state, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    dn_adaptive_solver solver;
    const double span = SETTLING_TIME_COUNT * config->definition->typical_time;
    DN_TRY(dn_adaptive_solver_init(&solver, system, config->values, 1e-10, &arena, err));
    memcpy(solver.state, state, config->state_count * sizeof(double));
    solver.is_stiff = true;
    if (dn_adaptive_solver_advance(&solver, span, get_zero_inputs, system) < span)
        return dn_fail(err, DN_ERR_DIVERGED, "%s: the state '%s' does not come to rest",
                       config->definition->origin,
                       config->definition->states[solver.limiting_state_index].name);
    memcpy(state, solver.state, config->state_count * sizeof(double));
    return DN_OK;
}

static dn_status find_initial_state(const dn_physics_config *config, const dn_system *system,
                                    double *state, dn_error *err) {
    const dn_state_definition *states = config->definition->states;
    double lower_bounds[DN_MAX_PHYSICS_STATES], upper_bounds[DN_MAX_PHYSICS_STATES];
    DN_TRY(dn_system_compute_state_bounds(system, config->values, lower_bounds, upper_bounds, err));
    bool needs_rest = false;
    for (size_t i = 0; i < config->state_count; i++) {
        const bool is_specified = !isnan(config->initial_state[i]);
        const double scale = states[i].scale, tolerance = 1e-12 * fabs(state[i]);
        needs_rest |= states[i].starts_at_rest && !is_specified;
        if (!(lower_bounds[i] <= upper_bounds[i]) ||
            (is_specified &&
             !(state[i] >= lower_bounds[i] - tolerance && state[i] <= upper_bounds[i] + tolerance)))
            return dn_fail(err, DN_ERR_ARG, "initial state %s=%g is outside [%g, %g]",
                           states[i].name, scale * state[i], scale * lower_bounds[i],
                           scale * upper_bounds[i]);
        state[i] = fmin(fmax(state[i], lower_bounds[i]), upper_bounds[i]);
    }
    double rest_state[DN_MAX_PHYSICS_STATES];
    memcpy(rest_state, state, sizeof rest_state);
    if (needs_rest)
        DN_TRY(relax_to_rest(config, system, rest_state, err));
    for (size_t i = 0; i < config->state_count; i++)
        if (states[i].starts_at_rest && isnan(config->initial_state[i]))
            state[i] = rest_state[i];
    return DN_OK;
}

/* Also selects the stiff stepper where the derived step of an explicit one would be very short. */
static dn_status derive_time_step(const dn_physics_config *config, dn_model *device,
                                  double *time_step, dn_error *err) {
    dn_dynamic_scales scales;
    DN_TRY(dn_measure_dynamic_scales(config, device, NULL, &scales, err));
    dn_system *system = &device->system;
    if (system->stepper == DN_STEPPER_RK38 &&
        scales.max_eigenvalue * scales.response_time > MAX_EXPLICIT_STIFFNESS)
        system->stepper = DN_STEPPER_STIFF;
    *time_step = config->state_count ? scales.response_time / STEPS_PER_RESPONSE_TIME : INFINITY;
    if (system->stepper == DN_STEPPER_RK38)
        *time_step = fmin(*time_step, MAX_EIGENVALUE_STEP / scales.max_eigenvalue);
    return DN_OK;
}

static void set_time_step(dn_model *model, double time_step) {
    if (dn_system_is_linear(&model->system)) {
        model->timing.substep_count = MAX_RAMP_SUBSTEPS;
        model->timing.min_step = time_step;
    } else {
        model->timing.max_step = time_step;
    }
}

dn_status dn_build_physics_model(const dn_physics_config *config, dn_parameter_transform *transform,
                                 const void *context, dn_model **out, dn_error *err) {
    *out = NULL;
    DN_SCOPED_MODEL model = NULL;
    dn_physics_extras extras;
    double state[DN_MAX_PHYSICS_STATES] = {0};
    DN_TRY(dn_record_physics_system(config, transform, context, &model, &extras, err));
    for (size_t i = 0; i < config->state_count; i++)
        state[i] = dn_physics_config_get_initial_state(config, i);
    if (!transform) {
        DN_TRY(find_initial_state(config, &model->system, state, err));
        if (!(extras.time_step > 0))
            DN_TRY(derive_time_step(config, model, &extras.time_step, err));
        DN_TRY(dn_store_equation_text(config, NULL, 0, model, err));
    }
    if (extras.series_resistance.width)
        DN_TRY(dn_record_series_resistor(model, extras.series_resistance, extras.capacitor_charge,
                                         err));
    if (config->outputs_conductance)
        DN_TRY(dn_record_conductance_output(model, err));
    DN_TRY(dn_model_allocate_arrays(model, err));
    DN_TRY(store_parameters(config, model, err));
    for (size_t i = 0; i < config->state_count; i++)
        model->states[i].initial = state[i];
    format_description(config, extras.reported_value, &model->info);
    if (!transform)
        set_time_step(model, extras.time_step);
    dn_store_characteristic_scales(config->definition, model);
    *out = dn_model_move(&model);
    return DN_OK;
}

void dn_store_characteristic_scales(const dn_physics_definition *definition, dn_model *model) {
    model->characteristic_voltage = definition->inputs[0].typical_magnitude;
    model->characteristic_time = definition->typical_time;
}

double dn_compute_physics_time_step(const dn_physics_config *config) {
    DN_SCOPED_MODEL device = NULL;
    dn_physics_extras extras;
    if (dn_record_physics_system(config, NULL, NULL, &device, &extras, NULL) != DN_OK ||
        (!(extras.time_step > 0) &&
         derive_time_step(config, device, &extras.time_step, NULL) != DN_OK))
        return NAN;
    return extras.time_step;
}
