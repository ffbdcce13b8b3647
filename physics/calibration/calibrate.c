/* calibrate.c: the stages of a calibration: multi-start search, refinement on all data, selection
 * of the step size, standard errors and finalisation. */
#include "dynode/calibrate.h"

#include "base/cpu.h"
#include "dynode/util/text.h"
#include "physics/calibration/hybrid.h"
#include "physics/calibration/multistart.h"
#include "physics/calibration/problem.h"
#include "physics/calibration/statistics.h"
#include "physics/equation_text.h"
#include "training/finalize.h"
#include "training/holdout.h"
#include "training/preprocessing.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { SEARCH_SAMPLES = 2500, SCREENING_SAMPLES = 1000, SEARCH_SEGMENTS = 2 };
enum { MAX_REFINEMENT_ITERATIONS = 100, MAX_SUBSTEPS = 32 };
static const size_t STATE_BYTES = DN_MAX_CALIBRATION_STATES * sizeof(double);
/* At normal effort, of one search, of one refinement on all data and of training a correction. */
static const double SEARCH_COST = 2.4, REFINEMENT_COST = 0.3, CORRECTION_COST = 3;
/* Below this effort factor, the search uses SCREENING_SAMPLES. */
static const double SCREENING_EFFORT = 0.15;
/* A series resistor is kept if it divides the error by more than this. */
static const double RESISTOR_PENALTY = 1.03;
/* Below this NRMSE the residual is mainly noise. */
static const double ACCURATE_NRMSE = 0.03;
/* The step is accepted if halving it changes the error by less than this fraction. */
static const double STEP_TOLERANCE = 2e-3;

static bool may_add_resistor(const dn_calibration_problem *problem) {
    const dn_physics_config *config = &problem->initial_config;
    const size_t index = config->parameter_count;
    return !problem->is_fixed[index] && config->values[index] == 0 &&
           strcmp(config->statuses[index], "set") != 0 && dn_is_resistive_config(config);
}

/* `previous` may be NULL. */
static dn_status search_parameters(const dn_calibration_problem *problem,
                                   const dn_parameter_estimate *previous, dn_arena *arena,
                                   dn_parameter_estimate *best, dn_error *err) {
    dn_multistart_options options = {
        dn_subsample_segments(problem->data,
                              problem->effort_factor < SCREENING_EFFORT ? SCREENING_SAMPLES
                                                                        : SEARCH_SAMPLES,
                              SEARCH_SEGMENTS, arena),
        SEARCH_COST * problem->effort_factor, previous,
        .adds_resistor = previous && may_add_resistor(problem) &&
                         previous->config.values[previous->config.parameter_count] > 0};
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    DN_TRY(dn_run_multistart(problem, &options, arena, best, err));
    if (!isfinite(best->errors.training))
        return dn_fail(err, problem->budget->is_interrupted ? DN_ERR_CANCELLED : DN_ERR_DIVERGED,
                       "%s: %s diverged from every start; check the sign and units of the data",
                       problem->data->info.provenance.source_names,
                       problem->initial_config.definition->name);
    if (dn_is_search_complete(problem, best) || problem->budget->is_interrupted || previous ||
        !may_add_resistor(problem))
        return DN_OK;
    dn_parameter_estimate with_resistor;
    options.cost_limit += fmax(options.cost_limit - best->cost, 0) / 2;
    options.previous = best;
    options.adds_resistor = true;
    DN_TRY(dn_run_multistart(problem, &options, arena, &with_resistor, err));
    if (RESISTOR_PENALTY * with_resistor.errors.training < best->errors.training)
        *best = with_resistor;
    return DN_OK;
}

/* Continues a completed calibration from its parameters, stepping and stored initial states. */
static dn_status load_estimate(const dn_calibration_problem *problem, const dn_model *stored,
                               dn_parameter_estimate *estimate, dn_error *err) {
    const dn_input_interpolation requested = problem->budget->options->input_interpolation;
    estimate->config = problem->initial_config;
    estimate->input_interpolation = requested ? requested : stored->info.input_interpolation;
    estimate->substep_count = (int)fmin(stored->timing.substep_count, MAX_SUBSTEPS);
    estimate->segments = problem->data->segments;
    estimate->errors.training = stored->info.scores.training;
    DN_SCOPED_MODEL model = NULL;
    DN_TRY(dn_build_estimate_model(problem, estimate, &model, err));
    const size_t state_count = model->info.state_count;
    const bool has_all_states = stored->training_initial_state_count == estimate->segments.count;
    for (size_t k = 0; k < estimate->segments.count; k++)
        for (size_t i = 0; i < state_count && i < stored->info.state_count; i++)
            estimate->initial_states[k * state_count + i] =
                has_all_states ? stored->states[i].training_initial_values[k]
                               : stored->states[i].initial;
    return DN_OK;
}

/* Gives the estimate a buffer for the initial states of all data. */
static dn_status reserve_initial_states(const dn_calibration_problem *problem, dn_arena *arena,
                                        dn_parameter_estimate *estimate, dn_error *err) {
    const double *states = estimate->initial_states;
    estimate->initial_states = dn_arena_allocate(
        arena, problem->data->segments.count + estimate->segments.count, STATE_BYTES);
    if (!estimate->initial_states)
        return dn_fail_out_of_memory(err);
    if (states)
        memcpy(estimate->initial_states, states,
               estimate->segments.count * (estimate->config.state_count + 1) * sizeof(double));
    return DN_OK;
}

static dn_status compute_iteration_budget(const dn_calibration_problem *problem,
                                          const dn_parameter_estimate *estimate,
                                          double *iteration_budget, dn_error *err) {
    double iteration_cost;
    DN_TRY(dn_compute_estimate_iteration_cost(problem, estimate, &iteration_cost, err));
    *iteration_budget = REFINEMENT_COST * problem->effort_factor / iteration_cost;
    return DN_OK;
}

/* Restores the previous parameters if the refined ones are invalid or diverge. */
static dn_status refine_within_budget(const dn_calibration_problem *problem,
                                      dn_parameter_estimate *estimate,
                                      dn_refinement_options options, dn_error *err) {
    double iteration_budget;
    DN_TRY(compute_iteration_budget(problem, estimate, &iteration_budget, err));
    const dn_physics_config previous = estimate->config;
    /* Near the noise floor, a few more iterations make the parameters much more accurate. */
    const double min_iterations = estimate->errors.training < ACCURATE_NRMSE ? 12 : 3;
    options.max_iterations =
        (size_t)fmin(fmax(iteration_budget, min_iterations), MAX_REFINEMENT_ITERATIONS);
    DN_TRY(dn_refine_estimate(problem, estimate, &options, err));
    if (isfinite(estimate->errors.training))
        return DN_OK;
    estimate->config = previous;
    options.max_iterations = 0;
    return dn_refine_estimate(problem, estimate, &options, err);
}

/* The parameters would compensate for the discretisation error, so the step is halved until that
 * error is small relative to the fit's. Requires options.max_iterations == 0. */
static dn_status reduce_step_size(const dn_calibration_problem *problem,
                                  dn_parameter_estimate *estimate, dn_refinement_options options,
                                  dn_error *err) {
    double iteration_budget = INFINITY;
    while (estimate->substep_count < MAX_SUBSTEPS && estimate->config.state_count > 0 &&
           (iteration_budget > 6 || estimate->errors.training < ACCURATE_NRMSE)) {
        dn_parameter_estimate finer = *estimate;
        finer.substep_count = (int)fmin(2 * finer.substep_count, MAX_SUBSTEPS);
        DN_TRY(dn_refine_estimate(problem, &finer, &options, err));
        /* Biased parameters can have equal errors at both steps, so one halving is always tried. */
        const bool may_be_biased = estimate->substep_count == 1 &&
                                   estimate->errors.training < ACCURATE_NRMSE &&
                                   !dn_is_at_noise_floor(estimate);
        if (fabs(finer.errors.training / estimate->errors.training - 1) < STEP_TOLERANCE &&
            !may_be_biased)
            break;
        *estimate = finer;
        DN_TRY(refine_within_budget(problem, estimate, options, err));
        DN_TRY(compute_iteration_budget(problem, estimate, &iteration_budget, err));
    }
    return DN_OK;
}

/* The parameters and their standard errors are those of the equations alone, also in a hybrid. */
static dn_status refine_hybrid_parameters(const dn_calibration_problem *problem,
                                          dn_parameter_estimate *estimate,
                                          dn_refinement_options options, dn_arena *arena,
                                          dn_error *err) {
    dn_parameter_estimate equations = *estimate;
    equations.config.correction = equations.correction = NULL;
    equations.initial_states = dn_arena_copy(
        arena, estimate->initial_states,
        estimate->segments.count * (estimate->config.state_count + 1), sizeof(double));
    if (!equations.initial_states)
        return dn_fail_out_of_memory(err);
    DN_TRY(refine_within_budget(problem, &equations, options, err));
    memcpy(estimate->config.values, equations.config.values, sizeof equations.config.values);
    return DN_OK;
}

/* Combines the description of the data with that of the physics model. */
static void merge_data_info(const dn_calibration_problem *problem, dn_model_info *info) {
    const dn_model_info physics = *info;
    *info = problem->data->info;
    memcpy(info->structure_name, physics.structure_name, sizeof physics.structure_name);
    memcpy(info->description, physics.description, sizeof physics.description);
    info->input_interpolation = physics.input_interpolation;
    info->state_count = physics.state_count;
    info->parameter_count = physics.parameter_count;
    info->parameters = physics.parameters;
    info->outputs[0].asinh_scale = 0;
    info->drain_bias = physics.drain_bias;
    info->drain_bias_evidence = physics.drain_bias_evidence;
    if (!problem->budget->options->has_terminals && info->terminals == DN_SIGNAL_BLOCK &&
        *info->signals.outputs[0].unit)
        info->terminals = physics.terminals;
}

static void store_standard_errors(const dn_calibration_problem *problem,
                                  const dn_estimate_statistics *statistics, dn_model_info *info) {
    char undetermined_names[DN_TEXT_SIZE] = "";
    for (size_t i = 0; i < info->parameter_count; i++) {
        dn_parameter *parameter = (dn_parameter *)&info->parameters[i];
        if (problem->is_fixed[i])
            continue;
        const bool is_determined =
            statistics->relative_errors[i] <= DN_MAX_DETERMINED_RELATIVE_ERROR;
        parameter->standard_error = statistics->absolute_errors[i];
        snprintf(parameter->status, sizeof parameter->status,
                 is_determined ? "fitted" : "undetermined");
        if (!is_determined)
            dn_append(undetermined_names, ", ", "%s", parameter->name);
    }
    if (*undetermined_names)
        dn_log_warning(&problem->budget->options->logger,
                       "the data do not determine %s: the standard error exceeds %g %% of the "
                       "value. Measure over a wider range of voltages and rates, or give known "
                       "values with options.overrides and options.fixed_parameters",
                       undetermined_names, 100 * DN_MAX_DETERMINED_RELATIVE_ERROR);
}

/* The model is rebuilt for the selected substep count, from which its step limits derive. */
static dn_status finalize_estimate(const dn_calibration_problem *problem,
                                   dn_parameter_estimate *estimate,
                                   const dn_estimate_statistics *statistics, dn_model **out,
                                   dn_error *err) {
    DN_SCOPED_MODEL test_model = NULL;
    DN_SCOPED_MODEL model = NULL;
    DN_TRY(dn_build_estimate_model(problem, estimate, &test_model, err));
    dn_trained_model trained = {test_model,
                                estimate->segments,
                                estimate->initial_states,
                                estimate->errors,
                                DN_OPTIMIZER_LM,
                                .iteration_count = estimate->iteration_count,
                                .planned_iteration_count =
                                    estimate->iteration_count + problem->budget->is_interrupted};
    DN_TRY(dn_select_substep_count(problem->data, &trained, err));
    estimate->substep_count = test_model->timing.substep_count;
    if (!trained.is_step_converged)
        dn_log_warning(&problem->budget->options->logger,
                       "the fitted %s is not resolved by %d substeps per sample, so its rate "
                       "parameters are uncertain",
                       estimate->config.definition->name, estimate->substep_count);
    DN_TRY(dn_build_estimate_model(problem, estimate, &model, err));
    merge_data_info(problem, &model->info);
    store_standard_errors(problem, statistics, &model->info);
    model->info.correction_fraction = statistics->correction_fraction;
    dn_determined_combination combinations[DN_MAX_DETERMINED_COMBINATIONS];
    const size_t combination_count =
        dn_find_determined_combinations(&estimate->config, statistics, combinations);
    DN_TRY(dn_store_equation_text(&estimate->config, combinations, combination_count, model, err));
    trained.model = model;
    trained.has_substep_count = true;
    DN_TRY(dn_finalize_fit(problem->data, &trained, 1, err));
    *out = dn_model_move(&model);
    return DN_OK;
}

/* Brings an estimate to all data and to a sufficiently fine step. A loaded one has no cost yet. */
static dn_status complete_estimate(const dn_calibration_problem *problem,
                                   dn_refinement_options refinement,
                                   dn_parameter_estimate *estimate, dn_error *err) {
    if (estimate->segments.items != refinement.segments.items || estimate->cost == 0)
        DN_TRY(refine_within_budget(problem, estimate, refinement, err));
    return reduce_step_size(problem, estimate, refinement, err);
}

/* Searches again from `best`, and replaces it by a better result. */
static dn_status repeat_search(const dn_calibration_problem *problem,
                               dn_refinement_options refinement, dn_arena *arena,
                               dn_parameter_estimate *best, dn_error *err) {
    dn_parameter_estimate estimate;
    DN_TRY(search_parameters(problem, best, arena, &estimate, err));
    DN_TRY(reserve_initial_states(problem, arena, &estimate, err));
    DN_TRY(complete_estimate(problem, refinement, &estimate, err));
    if (estimate.errors.training < best->errors.training) {
        estimate.iteration_count += best->iteration_count;
        *best = estimate;
    }
    return DN_OK;
}

/* An interrupted calibration repeats the search, with its stored estimate among the starts. So does
 * one whose search ended at a noise floor that all data, or a finer step, do not confirm. */
static dn_status find_estimate(const dn_calibration_problem *problem,
                               dn_refinement_options refinement, dn_arena *arena,
                               dn_parameter_estimate *estimate, dn_error *err) {
    const dn_model *stored = problem->budget->options->resume_model;
    const dn_provenance *provenance = stored ? &stored->info.provenance : NULL;
    const bool needs_search =
        !stored || provenance->iteration_count < provenance->planned_iteration_count;
    *estimate = (dn_parameter_estimate){0};
    if (needs_search)
        DN_TRY(search_parameters(problem, NULL, arena, estimate, err));
    estimate->iteration_count += stored ? provenance->iteration_count : 0;
    DN_TRY(reserve_initial_states(problem, arena, estimate, err));
    if (!needs_search)
        DN_TRY(load_estimate(problem, stored, estimate, err));
    const bool has_ended_early = needs_search && dn_is_at_noise_floor(estimate);
    DN_TRY(complete_estimate(problem, refinement, estimate, err));
    if (!has_ended_early || dn_is_at_noise_floor(estimate) || problem->budget->is_interrupted)
        return DN_OK;
    dn_calibration_problem exhaustive = *problem;
    exhaustive.is_search_exhaustive = true;
    return repeat_search(&exhaustive, refinement, arena, estimate, err);
}

/* Held-out samples can contain every switching event of one kind. The other samples then leave its
 * parameters open, and a refinement cannot move an abrupt event, so the search is repeated. */
static dn_status include_held_out_samples(dn_calibration_problem *problem,
                                          dn_refinement_options refinement, dn_arena *arena,
                                          dn_parameter_estimate *estimate, dn_error *err) {
    const dn_fit_errors scores = estimate->errors;
    const bool was_at_noise_floor = dn_is_at_noise_floor(estimate);
    problem->uses_held_out = true;
    if (estimate->correction)
        DN_TRY(refine_hybrid_parameters(problem, estimate, refinement, arena, err));
    DN_TRY(refine_within_budget(problem, estimate, refinement, err));
    const double error = estimate->errors.training;
    if (estimate->correction || problem->budget->is_interrupted ||
        !(error > (was_at_noise_floor ? 1.1 : 2) * scores.training) ||
        dn_is_at_noise_floor(estimate))
        return DN_OK;
    dn_estimate_statistics *statistics = refinement.statistics;
    refinement.statistics = NULL;
    DN_TRY(repeat_search(problem, refinement, arena, estimate, err));
    if (2 * estimate->errors.training < scores.held_out)
        dn_log_warning(&problem->budget->options->logger,
                       "the held-out samples show behaviour that the others do not, so their NRMSE "
                       "of %.3g is pessimistic; the saved parameters are fitted to all samples, "
                       "where they score %.3g",
                       scores.held_out, estimate->errors.training);
    refinement.statistics = statistics;
    return refine_within_budget(problem, estimate, refinement, err);
}

static dn_status run_calibration(dn_calibration_problem *problem, dn_arena *arena, dn_model **out,
                                 dn_fit_report *report, dn_error *err) {
    const dn_training_data *data = problem->data;
    const dn_fit_options *options = problem->budget->options;
    if (!data->has_time_axis && problem->initial_config.state_count > 0)
        return dn_fail(err, DN_ERR_DATA,
                       "%s: has no time axis, which a model with states requires; set options.dt",
                       data->info.provenance.source_names);
    DN_TRY(dn_check_resume_data(data, options->resume_model, err));
    for (size_t i = 0; i < data->info.signals.output_count; i++)
        problem->initial_config.output_scales[i] =
            dn_get_standard_deviation(&data->output_moments[i]);
    dn_parameter_estimate estimate;
    dn_refinement_options refinement = {data->segments, .stall_tolerance = 1e-4,
                                        .thread_count = dn_get_thread_count(options->thread_count)};
    DN_TRY(find_estimate(problem, refinement, arena, &estimate, err));
    if (problem->is_hybrid)
        DN_TRY(dn_train_correction(problem, refinement, CORRECTION_COST * problem->effort_factor,
                                   arena, &estimate, err));
    if (problem->is_hybrid && !estimate.correction && !problem->budget->is_interrupted)
        dn_log_warning(
            &options->logger,
            "no neural correction lowers the held-out error of %s, so the model has none",
            estimate.config.definition->name);

    /* As for a surrogate, the scores are those from before the held-out samples are included. */
    const dn_fit_errors scores = estimate.errors;
    dn_estimate_statistics *statistics = DN_NEW(arena, dn_estimate_statistics, 1);
    if (!statistics)
        return dn_fail_out_of_memory(err);
    refinement.stall_tolerance = 1e-5;
    refinement.statistics = statistics;
    DN_TRY(include_held_out_samples(problem, refinement, arena, &estimate, err));
    estimate.errors = scores;
    report->iteration_count = estimate.iteration_count;
    return finalize_estimate(problem, &estimate, statistics, out, err);
}

dn_status dn_calibrate(const dn_traces *traces, const dn_calibration_options *calibration,
                       const dn_fit_options *options, dn_model **out, dn_fit_report *report,
                       dn_error *err) {
    *out = NULL;
    const dn_fit_options default_options = {0};
    dn_fit_report unused_report;
    options = options ? options : &default_options;
    report = report ? report : &unused_report;
    *report = (dn_fit_report){.candidate_count = 1};
    dn_training_data data;
    dn_compute_budget budget;
    dn_calibration_problem problem = {&data, .budget = &budget};
    DN_SCOPED_ARENA(arena);
    DN_TRY(dn_configure_calibration(&problem, calibration, options, traces, &arena, err));
    const double start_time = omp_get_wtime();
    dn_budget_init(&budget, options,
                   (2 * SEARCH_COST + 3 * REFINEMENT_COST + problem.is_hybrid * CORRECTION_COST) *
                       problem.effort_factor);
    dn_status status = dn_prepare_training_data(&data, traces, options, err);
    if (status == DN_OK)
        status = run_calibration(&problem, &data.arena, out, report, err);
    report->optimizer_seconds = omp_get_wtime() - start_time;
    report->was_interrupted = budget.is_interrupted;
    dn_budget_free(&budget);
    dn_arena_free(&data.arena);
    return status;
}
