/* starts.c: start ranges from the parameters' units and the ranges of the data. */
#include "physics/calibration/starts.h"

#include "physics/scales.h"
#include "physics/system.h"

#include <math.h>
#include <string.h>

/* Of the logarithm of a parameter. Each start takes one; the last is a factor of ten. */
static const double LOG_DEVIATIONS[] = {0.4, 1, M_LN10};
static const double LEVEL_REDRAW_PROBABILITY = 0.4;
enum { RANGE_DRAW_COUNT = 128 };
/* A range extends over this many standard deviations on each side. */
static const double RANGE_DEVIATIONS = 1.5, RANGE_PENALTY_WEIGHT = 0.02;

static double draw_log_normal(dn_random *random, double log_deviation) {
    return exp(log_deviation * dn_random_draw_normal(random));
}

static double get_peak_magnitude(const dn_moments *moments) {
    return fmax(fabs(moments->minimum), fabs(moments->maximum));
}

/* 1 for a parameter in the unit of input 0, -1 for one in its reciprocal, and otherwise 0. */
static int get_level_power(const dn_physics_config *config, size_t index) {
    const char *unit = config->definition->parameters[index].unit,
               *input_unit = config->definition->inputs[0].label.unit;
    if (!*input_unit)
        return 0;
    return strcmp(unit, input_unit) == 0                                      ? 1
           : strncmp(unit, "1/", 2) == 0 && strcmp(unit + 2, input_unit) == 0 ? -1
                                                                              : 0;
}

/* A threshold that the data never reach has no gradient, so it is always drawn within their range.
 * The draws favour small fractions slightly, for widths and e-fold voltages. */
static void redraw_levels(const dn_calibration_problem *problem, double probability,
                          dn_physics_config *config, dn_random *random) {
    const double peak = get_peak_magnitude(&problem->data->input_moments[0]);
    for (size_t i = 0; i < config->parameter_count && peak > 0; i++) {
        const int power = get_level_power(config, i);
        const double level = pow(fabs(config->values[i]), power);
        if (power == 0 || problem->is_fixed[i] ||
            dn_random_draw_uniform(random) >=
                (level > peak ? fmax(probability, 0.85) : probability))
            continue;
        const double fraction = pow(0.05 + 0.93 * dn_random_draw_uniform(random), 1.2);
        config->values[i] = copysign(pow(peak * fraction, power), config->values[i]);
    }
}

static void restore_upper_bounds(const dn_calibration_problem *problem, dn_physics_config *config,
                                 dn_random *random) {
    for (size_t i = 0; i < config->parameter_count; i++) {
        const double bound = dn_physics_config_get_upper_bound(config, i);
        if (!problem->is_fixed[i] && config->values[i] >= bound && bound > 0)
            config->values[i] = bound * (0.02 + 0.9 * dn_random_draw_uniform(random));
    }
}

static bool is_pure_number(const dn_parameter_definition *parameter) {
    return !*parameter->unit && parameter->scaling_exponents.input == 0 &&
           parameter->scaling_exponents.output == 0;
}

/* A signed parameter also moves additively, so that it can leave 0 and change its sign. */
static void perturb_parameters(const dn_calibration_problem *problem, double fraction,
                               dn_physics_config *config, dn_random *random) {
    const double log_deviation =
        LOG_DEVIATIONS[dn_random_draw_index(random, DN_ARRAY_LENGTH(LOG_DEVIATIONS))];
    for (size_t i = 0; i < dn_physics_config_count_parameters(config); i++) {
        const dn_parameter_definition *parameter = dn_physics_config_get_parameter(config, i);
        if (problem->is_fixed[i] || dn_random_draw_uniform(random) >= fraction)
            continue;
        /* Exponents and other pure numbers vary less than dimensional parameters. */

        config->values[i] *=
            draw_log_normal(random, log_deviation * (is_pure_number(parameter) ? 0.5 : 1));
        if (parameter->sign != DN_SIGN_ANY)
            continue;
        if (config->values[i] == 0)
            config->values[i] = parameter->typical_magnitude * dn_random_draw_normal(random);
        else if (dn_random_draw_index(random, 4) == 0)
            config->values[i] *= -1;
    }
}

dn_physics_config dn_draw_local_start(const dn_calibration_problem *problem,
                                      const dn_physics_config *centre, dn_random *random) {
    dn_physics_config config = *centre;
    perturb_parameters(problem, dn_random_draw_index(random, 2) ? 1 : 0.4, &config, random);
    redraw_levels(problem, LEVEL_REDRAW_PROBABILITY / 2, &config, random);
    restore_upper_bounds(problem, &config, random);
    return config;
}

/* Log-uniform between the sample interval and the duration. */
static double draw_time(const dn_training_data *data, dn_random *random) {
    const double ratio = fmin(data->max_duration, 1e4 * data->long_interval) / data->short_interval;
    return data->short_interval * pow(fmax(ratio, 1), 0.1 + 0.8 * dn_random_draw_uniform(random));
}

/* Scales the rates so that the device responds in a time that the data resolve. A rate that is
 * exponential in a redrawn parameter changes by many decades, so it is measured. */
static dn_status draw_response_time(const dn_calibration_problem *problem, const dn_model *device,
                                    dn_physics_config *config, dn_random *random, dn_error *err) {
    double levels[DN_MAX_SIGNALS];
    const double fraction = 1 - 0.4 * pow(dn_random_draw_uniform(random), 2);
    for (size_t i = 0; i < problem->data->info.signals.input_count; i++)
        levels[i] = fraction * get_peak_magnitude(&problem->data->input_moments[i]);
    dn_dynamic_scales scales;
    DN_TRY(dn_measure_dynamic_scales(config, device, levels, &scales, err));
    const double ratio =
        fmin(fmax(draw_time(problem->data, random) / scales.response_time, 1e-30), 1e30);
    for (size_t i = 0; i < config->parameter_count; i++)
        if (!problem->is_fixed[i])
            config->values[i] *=
                pow(ratio, config->definition->parameters[i].scaling_exponents.time);
    return DN_OK;
}

/* An exponent that is ten times off saturates its term, so pure numbers are also drawn near 1. */
static void redraw_pure_numbers(const dn_calibration_problem *problem, double probability,
                                dn_physics_config *config, dn_random *random) {
    for (size_t i = 0; i < config->parameter_count; i++)
        if (!problem->is_fixed[i] && is_pure_number(&config->definition->parameters[i]) &&
            dn_random_draw_uniform(random) < probability)
            config->values[i] = copysign(draw_log_normal(random, 0.8), config->values[i]);
}

static dn_physics_config draw_scaled_start(const dn_calibration_problem *problem,
                                           dn_random *random) {
    const dn_training_data *data = problem->data;
    dn_physics_config config = problem->initial_config;
    const dn_physics_definition *definition = config.definition;
    const double peak = get_peak_magnitude(&data->input_moments[0]);
    const double input_ratio = (peak > 0 ? peak / definition->inputs[0].typical_magnitude : 1) *
                               draw_log_normal(random, 0.4);
    const double time_ratio = draw_time(data, random) / definition->typical_time;
    for (size_t i = 0; i < config.parameter_count; i++) {
        const dn_parameter_definition *parameter = &definition->parameters[i];
        double value = parameter->default_value;
        if (parameter->typical_magnitude > 0)
            value = copysign(parameter->typical_magnitude, value) *
                    (value == 0 ? dn_random_draw_normal(random) : 1);
        if (!problem->is_fixed[i])
            config.values[i] = value * pow(input_ratio, parameter->scaling_exponents.input) *
                               pow(time_ratio, parameter->scaling_exponents.time);
    }
    perturb_parameters(problem, 1, &config, random);
    const double probability = dn_random_draw_index(random, 2) ? 1 : LEVEL_REDRAW_PROBABILITY;
    redraw_levels(problem, probability, &config, random);
    redraw_pure_numbers(problem, probability / 2, &config, random);
    restore_upper_bounds(problem, &config, random);
    return config;
}

double dn_draw_series_resistance(const dn_calibration_problem *problem, dn_random *random) {
    const dn_training_data *data = problem->data;
    const double min_resistance = (problem->initial_config.outputs_conductance
                                       ? 1
                                       : get_peak_magnitude(&data->input_moments[0])) /
                                  get_peak_magnitude(&data->output_moments[0]);
    return 0.9 * min_resistance * pow(0.02, pow(dn_random_draw_uniform(random), 2));
}

static dn_physics_config draw_parameters(const dn_calibration_problem *problem, dn_random *random) {
    return dn_random_draw_index(random, 4) > 0
               ? draw_scaled_start(problem, random)
               : dn_draw_local_start(problem, &problem->initial_config, random);
}

dn_status dn_draw_global_start(const dn_start_distribution *distribution, dn_random *random,
                               dn_physics_config *config, dn_error *err) {
    *config = draw_parameters(distribution->problem, random);
    if (config->state_count == 0 || dn_random_draw_index(random, 4) == 0)
        return DN_OK;
    return draw_response_time(distribution->problem, distribution->device, config, random, err);
}

static double get_range_coordinate(const dn_physics_config *config, size_t index, double value) {
    return dn_physics_config_get_parameter(config, index)->sign == DN_SIGN_ANY ? value
                                                                               : log(fabs(value));
}

dn_status dn_start_distribution_init(dn_start_distribution *distribution,
                                     const dn_calibration_problem *problem, bool adds_resistor,
                                     dn_random *random, dn_error *err) {
    *distribution = (dn_start_distribution){problem, .adds_resistor = adds_resistor};
    for (size_t k = 0; k < RANGE_DRAW_COUNT; k++) {
        const dn_physics_config config = draw_parameters(problem, random);
        for (size_t i = 0; i < config.parameter_count; i++)
            dn_moments_add(&distribution->ranges[i],
                           get_range_coordinate(&config, i, config.values[i]));
    }
    return dn_record_physics_system(&problem->initial_config, NULL, NULL, &distribution->device,
                                    &(dn_physics_extras){0}, err);
}

double dn_compute_range_penalty(const dn_start_distribution *distribution, const double *values) {
    const dn_physics_config *config = &distribution->problem->initial_config;
    double sum = 0;
    for (size_t i = 0; i < config->parameter_count; i++) {
        if (distribution->problem->is_fixed[i])
            continue;
        const dn_moments *range = &distribution->ranges[i];
        const double deviations = fabs(get_range_coordinate(config, i, values[i]) - range->mean) /
                                  dn_get_standard_deviation(range);
        sum += pow(fmax(deviations - RANGE_DEVIATIONS, 0), 2);
    }
    return RANGE_PENALTY_WEIGHT * sum;
}
