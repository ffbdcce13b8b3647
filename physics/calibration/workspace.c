/* workspace.c: building, compiling and caching the model of an estimate. */
#include "physics/calibration/workspace.h"

#include "physics/correction.h"

#include <math.h>
#include <string.h>

static const double PERIODICITY_WEIGHT = 3; /* of the final state minus the initial state */

static bool is_signed(const dn_workspace *w, size_t index) {
    return index < w->definition->parameter_count &&
           w->definition->parameters[index].sign == DN_SIGN_ANY;
}

double dn_workspace_get_value(const dn_workspace *w, size_t index, double unknown) {
    return w->scales[index] * (is_signed(w, index) ? sinh(unknown) : exp(unknown));
}

double dn_workspace_get_unknown(const dn_workspace *w, size_t index, double value) {
    return is_signed(w, index) ? asinh(value / w->scales[index]) : log(value / w->scales[index]);
}

double dn_workspace_get_derivative(const dn_workspace *w, size_t index, double unknown) {
    return is_signed(w, index) ? w->scales[index] * cosh(unknown) : exp(unknown);
}

static dn_value record_parameter_transform(const void *context, dn_graph *graph, size_t index,
                                           dn_value unknown) {
    const dn_workspace *w = context;
    return dn_record_mul_constant(
        graph, w->scales[index],
        dn_record_unary(graph, is_signed(w, index) ? DN_OP_SINH : DN_OP_EXP, unknown));
}

/* Sets only the members that identify a structure. */
static dn_workspace describe_structure(const dn_physics_config *config) {
    dn_workspace w = {.is_reversed = config->is_reversed,

                      .definition = config->definition};
    for (size_t i = 0; i < dn_physics_config_count_parameters(config); i++) {
        const dn_parameter_definition *parameter = dn_physics_config_get_parameter(config, i);
        double magnitude = fmax(fabs(config->values[i]), parameter->typical_magnitude);
        magnitude = magnitude > 0 ? magnitude : fabs(parameter->default_value);
        w.scales[i] = is_signed(&w, i)                      ? pow(10, round(log10(magnitude)))
                      : parameter->sign == DN_SIGN_NEGATIVE ? -1
                                                            : 1;
    }
    return w;
}

dn_status dn_build_training_model(const dn_calibration_problem *problem,
                                  const dn_parameter_estimate *estimate,
                                  dn_parameter_transform *transform, const void *context,
                                  dn_model **out, dn_error *err) {
    const dn_training_data *data = problem->data;
    DN_TRY(dn_build_physics_model(&estimate->config, transform, context, out, err));
    dn_model *model = *out;
    if (model->system.stepper != DN_STEPPER_EXPONENTIAL && model->info.state_count > 0 &&
        model->info.state_count == estimate->config.state_count)
        model->system.stepper = problem->is_stiff ? DN_STEPPER_STIFF : DN_STEPPER_RK38;
    model->info.input_interpolation = estimate->input_interpolation;
    model->info.setup = data->info.setup;
    model->timing.substep_count = estimate->substep_count;
    model->timing.min_step = data->short_interval / estimate->substep_count;
    model->timing.max_step = dn_system_is_linear(&model->system)
                                 ? INFINITY
                                 : data->long_interval * 1.5 / estimate->substep_count;
    /* Limits the rows of the step table that one long sample interval adds. */
    if (transform)
        model->timing.max_step = fmax(model->timing.max_step, data->info.max_sample_interval / 1e4);
    return DN_OK;
}

dn_status dn_build_estimate_model(const dn_calibration_problem *problem,
                                  const dn_parameter_estimate *estimate, dn_model **out,
                                  dn_error *err) {
    return dn_build_training_model(problem, estimate, NULL, NULL, out, err);
}

double dn_compute_calibration_iteration_cost(const dn_model *model, size_t row_count) {
    static const double evaluation_counts[DN_STEPPER_COUNT] = {
        [DN_STEPPER_RK38] = 4, [DN_STEPPER_EXPONENTIAL] = 2, [DN_STEPPER_STIFF] = 12};
    return 4e-9 * evaluation_counts[model->system.stepper] * model->system.graph.slot_count *
           (double)row_count;
}

dn_status dn_compute_estimate_iteration_cost(const dn_calibration_problem *problem,
                                             const dn_parameter_estimate *estimate, double *cost,
                                             dn_error *err) {
    DN_SCOPED_MODEL model = NULL;
    const dn_workspace structure = describe_structure(&estimate->config);
    DN_TRY(dn_build_training_model(problem, estimate, record_parameter_transform, &structure,
                                   &model, err));
    *cost = dn_compute_calibration_iteration_cost(model, problem->data->sample_count *
                                                             estimate->substep_count);
    return DN_OK;
}

static void free_workspace(dn_workspace *w) {
    dn_training_context_free(&w->training);
    dn_model_destroy(w->model);
    *w = (dn_workspace){0};
}

void dn_workspace_cache_free(dn_workspace_cache *cache) {
    for (size_t i = 0; i < DN_WORKSPACE_CACHE_SIZE; i++)
        free_workspace(&cache->items[i]);
}

static dn_status compile_workspace(dn_workspace *w, const dn_calibration_problem *problem,
                                   const dn_parameter_estimate *estimate,
                                   const dn_refinement_options *options, dn_error *err) {
    DN_TRY(
        dn_build_training_model(problem, estimate, record_parameter_transform, w, &w->model, err));

    return dn_training_context_init(&w->training, w->model, options->segments,
                                    problem->uses_held_out, err);
}

dn_status dn_workspace_compile_solver(dn_workspace *w, const dn_calibration_problem *problem,
                                      const dn_refinement_options *options, dn_error *err) {
    if (w->lm.sensitivity)
        return DN_OK;

    const bool is_periodic =
        problem->data->is_periodic && options->segments.items == problem->data->segments.items;
    const dn_sensitivity_options sensitivity_options = {
        w->training.step_table.windows, w->training.step_table.window_count,
        .periodicity_weight = is_periodic ? PERIODICITY_WEIGHT : 0,
        .thread_count = options->thread_count};
    return dn_lm_init(&w->lm, &w->training.loss_system, w->model->params, &sensitivity_options,
                      &w->training.arena, err);
}

static bool has_structure(const dn_workspace *w, const dn_workspace *structure,
                          const dn_parameter_estimate *estimate) {
    bool is_equal = w->model && w->is_reversed == structure->is_reversed &&

                    w->model->info.input_interpolation == estimate->input_interpolation &&
                    w->model->timing.substep_count == estimate->substep_count;
    for (size_t i = 0; i < DN_MAX_CALIBRATION_PARAMETERS; i++)
        is_equal &= w->scales[i] == structure->scales[i];
    return is_equal;
}

static void load_estimate(dn_workspace *w, const dn_parameter_estimate *estimate) {
    const dn_physics_config *config = &estimate->config;
    dn_model *model = w->model;
    const size_t named_count = dn_physics_config_count_parameters(config);
    for (size_t i = 0; i < named_count; i++)
        model->params[i] = dn_workspace_get_unknown(w, i, config->values[i]);
    if (estimate->correction)
        memcpy(model->params + named_count,
               estimate->correction + 2 * dn_get_correction_layout(config).feature_count,
               (model->info.parameter_count - named_count) * sizeof(double));
    for (size_t i = 0; i < config->state_count; i++)
        model->states[i].initial = dn_physics_config_get_initial_state(config, i);
    for (size_t k = 0; k < w->training.segments.count; k++)
        for (size_t i = 0; i < model->info.state_count; i++)
            w->training.initial_states[k * model->info.state_count + i] = model->states[i].initial;
}

dn_status dn_acquire_workspace(dn_workspace_cache *cache, const dn_calibration_problem *problem,
                               const dn_parameter_estimate *estimate,
                               const dn_refinement_options *options, dn_workspace **out,
                               dn_error *err) {
    const dn_workspace structure = describe_structure(&estimate->config);
    dn_workspace *w = NULL, *oldest = cache->items;
    for (dn_workspace *item = cache->items; item < cache->items + DN_WORKSPACE_CACHE_SIZE; item++) {
        w = has_structure(item, &structure, estimate) ? item : w;
        oldest = item->last_use < oldest->last_use ? item : oldest;
    }
    if (!w) {
        free_workspace(w = oldest);
        *w = structure;
        const dn_status status = compile_workspace(w, problem, estimate, options, err);
        if (status != DN_OK) {
            free_workspace(w);
            return status;
        }
    }
    w->last_use = ++cache->use_count;
    load_estimate(*out = w, estimate);
    return DN_OK;
}
