/* hybrid.c: follows the correction from a strong prior to a weak one, and selects on held-out data.
 */
#include "physics/calibration/hybrid.h"

#include "base/random.h"
#include "physics/correction.h"

#include <math.h>

enum { MIN_ITERATIONS = 12, MAX_ITERATIONS = 80 };
/* A weight of 1 must lower the logarithm of the squared error by this much. */
static const double PRECISIONS[] = {3e-2, 3e-3, 3e-4};
/* A weaker prior is accepted if it divides the held-out error by more than this. */
static const double MIN_IMPROVEMENT = 1.03;

/* Maps the training range of a feature to [-1, 1]. */
static void store_feature_scaling(const dn_moments *moments, double sign, double *offset,
                                  double *gain) {
    const double half_width = (moments->maximum - moments->minimum) / 2;
    *offset = sign * (moments->maximum + moments->minimum) / 2;
    *gain = half_width > 1e-9 * fabs(*offset) && isnormal(half_width) ? 1 / half_width : 0;
}

/* The output weights start at 0, where the hybrid equals the equations. */
static void initialize_correction(const dn_calibration_problem *problem,
                                  const dn_physics_config *config,
                                  const dn_estimate_statistics *statistics, double *values) {
    const dn_correction_layout layout = dn_get_correction_layout(config);
    const size_t input_count = layout.feature_count - config->state_count;
    for (size_t i = 0; i < layout.feature_count; i++)
        store_feature_scaling(i < input_count ? &problem->data->input_moments[i]
                                              : &statistics->state_moments[i - input_count],
                              i == 0 && config->is_reversed ? -1 : 1, values + i,
                              values + layout.feature_count + i);
    dn_random random = dn_random_create_stream(problem->budget->options->seed, 2);
    for (size_t i = 0; i < layout.hidden_weight_count; i++)
        values[2 * layout.feature_count + i] =
            1.5 * dn_random_draw_normal(&random) / sqrt((double)layout.feature_count);
}

static dn_status duplicate_buffers(dn_parameter_estimate *estimate, dn_arena *arena,
                                   dn_error *err) {
    estimate->initial_states = dn_arena_copy(
        arena, estimate->initial_states,
        estimate->segments.count * (estimate->config.state_count + 1), sizeof(double));
    estimate->config.correction = estimate->correction = dn_arena_copy(
        arena, estimate->correction, estimate->config.correction_value_count, sizeof(double));
    return arena->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

dn_status dn_train_correction(const dn_calibration_problem *problem, dn_refinement_options options,
                              double cost_limit, dn_arena *arena, dn_parameter_estimate *estimate,
                              dn_error *err) {
    const size_t value_count = dn_get_correction_layout(&estimate->config).value_count;
    double *values = DN_NEW(arena, double, value_count), iteration_cost;
    options.statistics = DN_NEW(arena, dn_estimate_statistics, 1);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    options.max_iterations = 0;
    DN_TRY(dn_refine_estimate(problem, estimate, &options, err));
    initialize_correction(problem, &estimate->config, options.statistics, values);

    dn_parameter_estimate hybrid = *estimate;
    hybrid.config.correction = hybrid.correction = values;
    hybrid.config.correction_value_count = value_count;
    DN_TRY(dn_compute_estimate_iteration_cost(problem, &hybrid, &iteration_cost, err));
    const size_t stage_count = DN_ARRAY_LENGTH(PRECISIONS);
    options.statistics = NULL;
    options.stall_tolerance = 1e-3;
    options.max_iterations = (size_t)fmin(
        fmax(cost_limit / (double)stage_count / iteration_cost, MIN_ITERATIONS), MAX_ITERATIONS);
    for (size_t i = 0; i < stage_count && !dn_is_at_noise_floor(estimate); i++) {
        DN_TRY(duplicate_buffers(&hybrid, arena, err));
        hybrid.correction_precision = PRECISIONS[i];
        DN_TRY(dn_refine_estimate(problem, &hybrid, &options, err));
        if (!isfinite(hybrid.errors.training))
            break;
        if (MIN_IMPROVEMENT * hybrid.errors.held_out < estimate->errors.held_out)
            *estimate = hybrid;
    }
    return DN_OK;
}
