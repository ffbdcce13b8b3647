/* branch_model.c: derives a resistive branch model from a fitted model. */
#include "circuits/network/branch_model.h"

#include "base/statistics.h"
#include "dynode/error.h"
#include "dynode/run.h"

#include <math.h>

enum { PERIOD_COUNT = 2, SAMPLES_PER_PERIOD = 100 };

double dn_get_fitted_nrmse(const dn_model *model) {
    const dn_scores *scores = &model->info.scores;
    return isfinite(scores->held_out) ? scores->held_out : scores->training;
}

/* Removes only the dV/dt term; the charge that the states move still contributes to the current. */
static dn_status copy_without_capacitance(const dn_model *model, dn_model **out, dn_error *err) {
    DN_TRY(dn_model_copy(model, out, err));
    dn_system *system = &(*out)->system;
    system->output =
        dn_record_system_value(&system->graph, &model->system, model->system.output,
                               (dn_system_point){.state = system->state, .inputs = system->inputs});
    (*out)->charge = (*out)->conduction = (dn_value){0};
    return system->graph.failed ? dn_fail_out_of_memory(err) : DN_OK;
}

static dn_status simulate_sine(const dn_model *model, double min_voltage, double max_voltage,
                               double frequency, double *currents, dn_error *err) {
    dn_runner *runner;
    DN_TRY(dn_runner_create(
        model, &(dn_runner_options){.input_interpolation = DN_INTERPOLATION_LINEAR}, &runner, err));
    double voltage = (min_voltage + max_voltage) / 2, outputs[DN_MAX_SIGNALS];
    dn_runner_start(runner, NULL, &voltage, outputs);
    for (int k = 0; k < PERIOD_COUNT * SAMPLES_PER_PERIOD; k++) {
        voltage = (min_voltage + max_voltage +
                   (max_voltage - min_voltage) * sin(2 * M_PI * (k + 1) / SAMPLES_PER_PERIOD)) /
                  2;
        dn_runner_step(runner, &voltage, 1 / (frequency * SAMPLES_PER_PERIOD), outputs);
        currents[k] = outputs[0];
    }
    dn_runner_destroy(runner);
    return DN_OK;
}

dn_status dn_compute_displacement_fraction(const dn_branch_device *device, double min_voltage,
                                           double max_voltage, double frequency, double *fraction,
                                           dn_error *err) {
    *fraction = 0;
    if (!device->capacitive_model ||
        !(frequency > 0 && frequency < INFINITY && max_voltage > min_voltage))
        return DN_OK;
    double total_currents[PERIOD_COUNT * SAMPLES_PER_PERIOD],
        resistive_currents[PERIOD_COUNT * SAMPLES_PER_PERIOD];
    DN_TRY(simulate_sine(device->capacitive_model, min_voltage, max_voltage, frequency,
                         total_currents, err));
    DN_TRY(
        simulate_sine(device->model, min_voltage, max_voltage, frequency, resistive_currents, err));
    dn_moments total = {0}, displacement = {0};
    for (int k = 0; k < PERIOD_COUNT * SAMPLES_PER_PERIOD; k++) {
        dn_moments_add(&total, total_currents[k]);
        dn_moments_add(&displacement, total_currents[k] - resistive_currents[k]);
    }
    *fraction = dn_get_root_mean_square(&displacement) / dn_get_standard_deviation(&total);
    return DN_OK;
}

/* Fills the models of `device`. `error` [out] is its NRMSE at the highest trained slew rate. */
static dn_status evaluate_member(const dn_model *model, dn_branch_device *device, double *error,
                                 dn_error *err) {
    if (model->charge.width) {
        DN_TRY(dn_model_copy(model, &device->capacitive_model, err));
        DN_TRY(copy_without_capacitance(model, &device->model, err));
    } else {
        DN_TRY(dn_model_copy(model, &device->model, err));
    }
    DN_TRY(dn_validate_branch_model(device->model, device->name, err));
    const dn_input_info *trained = &model->info.inputs[0];
    const double frequency =
        trained->max_slew_rate / (M_PI * (trained->maximum - trained->minimum));
    DN_TRY(dn_compute_displacement_fraction(device, trained->minimum, trained->maximum, frequency,
                                            error, err));
    *error = hypot(*error, dn_get_fitted_nrmse(model));
    return DN_OK;
}

dn_status dn_select_branch_model(dn_branch_device *device, const dn_logger *logger, dn_error *err) {
    DN_SCOPED_MODEL best_model = dn_model_move(&device->model);
    const dn_model *selected = NULL;
    dn_status best_model_status = DN_OK;
    double min_error = INFINITY;
    for (const dn_model *model = best_model; model; model = model->next_member) {
        dn_branch_device candidate = {.name = device->name};
        double error = NAN;
        const dn_status status =
            evaluate_member(model, &candidate, &error, model == best_model ? err : NULL);
        best_model_status = model == best_model ? status : best_model_status;
        if (status == DN_OK && (!selected || error < min_error)) {
            const dn_branch_device previous = *device;
            device->model = candidate.model;
            device->capacitive_model = candidate.capacitive_model;
            candidate = previous;
            selected = model;
            min_error = error;
        }
        dn_model_destroy(candidate.model);
        dn_model_destroy(candidate.capacitive_model);
        if (selected == model && !device->capacitive_model) /* the members are sorted by score */
            break;
    }
    if (selected && selected != best_model)
        dn_log_warning(logger,
                       "%s: its best model (NRMSE %.3g) has %s, so the branches use another "
                       "ensemble member (NRMSE %.3g)",
                       device->name, dn_get_fitted_nrmse(best_model),
                       best_model->charge.width ? "a capacitance"
                                                : "no instantaneous dependence on the voltage",
                       dn_get_fitted_nrmse(device->model));
    return selected ? DN_OK : best_model_status;
}
