/* test_calibrate.c: recovering known parameters from simulated traces. */
#include "dynode/calibrate.h"
#include "dynode/evaluate.h"
#include "dynode/util/memory.h"
#include "physics/calibration/problem.h"
#include "physics/request.h"
#include "tests/support/physics.h"
#include "training/preprocessing.h"

#include <math.h>
#include <string.h>

static const dn_model *calibrate_model(const dn_traces *data, const char *specification,
                                       const char *overrides, const char *fixed) {
    const dn_calibration_options calibration = {specification, &overrides, 1, &fixed, 1};
    dn_model *model;
    ASSERT_OK(dn_calibrate(data, &calibration,
                           &(dn_fit_options){.effort = DN_EFFORT_QUICK, .thread_count = 1}, &model,
                           NULL, &err));
    return retain_model(model);
}

static const dn_traces *simulate_noisy_traces(const char *specification, const char *waveform) {
    dn_traces *data =
        simulate_waveform(create_physics_model(specification), waveform, 0, (dn_solve_options){0});
    dn_traces_add_noise(data, 1, 0.005, 1);
    return data;
}

static const dn_parameter *find_parameter(const dn_model *model, const char *name) {
    for (size_t i = 0; i < model->info.parameter_count; i++)
        if (strcmp(model->info.parameters[i].name, name) == 0)
            return &model->info.parameters[i];
    cr_assert_fail("%s has no %s", model->info.structure_name, name);
    return NULL;
}

/* Every parameter starts ten times too large or too small. Those in `identifiable` must be
 * recovered within 5 %, and all with status "fitted" within five standard errors plus 1 %. */
static const dn_model *expect_recovery(const char *specification, const char *waveform,
                                       const char *identifiable) {
    dn_physics_config truth;
    DN_SCOPED_ARENA(arena);
    ASSERT_OK(dn_parse_physics_config(&(dn_physics_request){.specification = specification}, &arena,
                                      &truth, &err));
    const char *start = "";
    for (size_t i = 0; i < truth.parameter_count; i++)
        if (!dn_physics_config_get_parameter(&truth, i)->is_fixed)
            start = format_text("%s,%s=%g", start, dn_physics_config_get_parameter(&truth, i)->name,
                                truth.values[i] * (i % 2 ? 10 : 0.1));
    const dn_model *model = calibrate_model(simulate_noisy_traces(specification, waveform),
                                            truth.definition->name, start, "");
    cr_expect_lt(model->info.scores.held_out, 0.01, "%s: %g", specification,
                 model->info.scores.held_out);
    cr_assert_eq(model->info.parameter_count, truth.parameter_count);
    for (size_t i = 0; i < truth.parameter_count; i++) {
        const dn_parameter *parameter = &model->info.parameters[i];
        const double error = fabs(parameter->value - truth.values[i]),
                     magnitude = fabs(truth.values[i]);
        cr_log_info("%s %s: off by %.2g %%, %s", specification, parameter->name,
                    100 * error / magnitude, parameter->status);
        if (strstr(format_text(" %s ", identifiable), format_text(" %s ", parameter->name)))
            cr_expect(error < 0.05 * magnitude && strcmp(parameter->status, "fitted") == 0,
                      "%s is %g", parameter->name, parameter->value);
        if (strcmp(parameter->status, "fitted") == 0)
            cr_expect_lt(error, 5 * parameter->standard_error + 0.01 * magnitude, "%s",
                         parameter->name);
    }
    return model;
}

Test(calibrate, memcapacitor) {
    expect_recovery("memcapacitor:v_phi=55mV", "training:-0.3,0.25,0.2,1.5",
                    "k_ew k_ec zeta_ew zeta_ec R0 v_phi");
}

/* While w is small and the Schottky current negligible, only lambda * gamma is identifiable. */
Test(calibrate, wox) {
    const dn_model *model = expect_recovery("wox", "random:0.6,1.3,20ms,150", "tau eta delta");
    cr_expect_str_eq(find_parameter(model, "alpha")->status, "undetermined");
    cr_expect_float_eq(find_parameter(model, "lambda")->value *
                           find_parameter(model, "gamma")->value / 1e-8,
                       1, 0.05);
    cr_expect_eq(model->info.input_interpolation, DN_INTERPOLATION_HOLD);
}

Test(calibrate, alamethicin) {
    expect_recovery("alamethicin", "random:0.12,0.16,10ms,400", "tau0 v_tau v_e N0");
}

Test(calibrate, threshold) {
    expect_recovery("threshold:alpha=2e4,V_T=1", "training:-2,2,10ms,50ms",
                    "R_min R_max alpha beta V_T");
}

Test(calibrate, sefet) {
    expect_recovery("sefet", "training:-1,3,1,15", "r V0 kappa tau_x tau_s g V_th");
}

Test(calibrate, pedot) {
    expect_recovery("pedot", "training:-5,5,0.4,4", "k2 k3 R_H R_L V_reset V_f");
}

Test(calibrate, colloid) {
    expect_recovery("colloid", "training:-5,5,1.5,10", "k tau V_p V_n G_off G_on");
}

Test(calibrate, identifies_scales_polarity_and_series_resistance) {
    const char *specification =
        "pedot:polarity=reversed,R_s=50k,R_H=1M,R_L=60k,V_set=0.6,V_f=0.84,V_w=0."
        "04,V_reset=-0.8,k1=10,k2=75k,k3=150k";
    const dn_model *model = calibrate_model(
        simulate_noisy_traces(specification, "triangle:2,100 + sine:0.4,370,11"), "pedot", "", "");
    cr_expect_lt(model->info.scores.training, 0.01);
    cr_expect(strstr(model->info.description, "reversed"));
    cr_expect_float_eq(find_parameter(model, "R_s")->value / 50e3, 1, 0.1);
}

Test(calibrate, a_fixed_parameter_keeps_its_value) {
    const dn_model *model = calibrate_model(simulate_noisy_traces("colloid", "triangle:5,0.05"),
                                            "colloid", "n=0.12", "n,R_s");
    cr_expect_eq(find_parameter(model, "n")->value, 0.12);
    cr_expect_str_eq(find_parameter(model, "n")->status, "set");
}

static bool stop_immediately(void *context, const dn_progress *progress) {
    (void)context, (void)progress;
    return false;
}

Test(calibrate, resuming_an_interrupted_calibration_repeats_the_search) {
    const dn_traces *data = simulate_noisy_traces("colloid:tau=2s,G_on=4m", "triangle:5,0.05");
    dn_fit_options options = {
        .effort = DN_EFFORT_QUICK, .thread_count = 1, .progress = {.update = stop_immediately}};
    dn_model *interrupted, *resumed;
    dn_fit_report report;
    ASSERT_OK(dn_calibrate(data, &(dn_calibration_options){.model_name = "colloid"}, &options,
                           &interrupted, &report, &err));
    cr_assert(report.was_interrupted);
    options.progress = (dn_progress_monitor){0};
    options.resume_model = retain_model(interrupted);
    ASSERT_OK(dn_calibrate(data, &(dn_calibration_options){0}, &options, &resumed, NULL, &err));
    const dn_model_info *info = dn_model_describe(retain_model(resumed));
    cr_expect_lt(info->scores.held_out, 0.01);
    cr_expect_eq(info->provenance.iteration_count, info->provenance.planned_iteration_count);
    cr_expect_float_eq(find_parameter(resumed, "tau")->value, 2, 0.1);
    for (size_t i = 0; i < info->parameter_count; i++)
        cr_expect_eq(info->parameters[i].value, resumed->params[i]);
}

Test(calibrate, overriding_a_parameter_keeps_the_conductance_output) {
    const char *path = get_temporary_path("m.h5");
    dn_model *opened;
    ASSERT_OK(dn_model_save(create_physics_model("wox:output=conductance"), path, &err));
    ASSERT_OK(dn_device_open(path, (const char *[]){"tau=20ms"}, 1, NULL, &opened, &err));
    cr_expect_str_eq(retain_model(opened)->info.signals.outputs[0].unit, "S");
}

#define FILAMENT                                                                                   \
    "input v V\noutput I A\nparam tau = 0.1 s\nparam V0 = 0.5 V\nparam G = 1e-4 S\nstate x = 0\n"  \
    "I = G*x*v\n"

static const dn_traces *simulate_equations(const char *text, const char *waveform) {
    return simulate_noisy_traces(write_temporary_file("truth.eq", text), waveform);
}

static const dn_model *calibrate_equations(const dn_traces *data, const char *text,
                                           bool is_hybrid) {
    dn_model *model;
    ASSERT_OK(dn_calibrate(data,
                           &(dn_calibration_options){.equation_text = text,
                                                     .is_hybrid = is_hybrid,
                                                     .fixed_parameters = (const char *[]){"R_s"},
                                                     .fixed_parameter_count = 1},
                           &(dn_fit_options){.effort = DN_EFFORT_QUICK, .thread_count = 1}, &model,
                           NULL, &err));
    return retain_model(model);
}

Test(calibrate, finds_thresholds_that_start_outside_the_data) {
    static const char equations[] =
        "input v V\noutput I A\nparam k = %g 1/(V s)\nparam V_p = %g V\nparam V_n = %g V\n"
        "param G = %g S\nstate x = 0.1\nx' = k*(max(v - V_p, 0)*(1 - x) + min(v - V_n, 0)*x)\n"
        "x_min = 0\nx_max = 1\nI = G*(0.1 + x)*v\n";
    const dn_traces *data = simulate_equations(format_text(equations, 30.0, 0.6, -0.4, 1e-3),
                                               "triangle:1,1,2 + sine:0.1,3.3");
    const dn_model *model =
        calibrate_equations(data, format_text(equations, 3.0, 6.0, -4.0, 1e-2), false);
    cr_expect_float_eq(find_parameter(model, "V_p")->value, 0.6, 0.01);
    cr_expect_float_eq(find_parameter(model, "V_n")->value, -0.4, 0.01);
    cr_expect_float_eq(find_parameter(model, "k")->value, 30, 1);
}

/* The file has the wrong values, so that no start knows the right ones. */
static const dn_model *calibrate_from_wrong_file(const char *name, const dn_traces *data) {
    dn_physics_config truth;
    DN_SCOPED_ARENA(arena);
    ASSERT_OK(dn_parse_physics_config(&(dn_physics_request){.specification = name}, &arena, &truth,
                                      &err));
    const char *text = truth.definition->text;
    for (size_t i = 0; i < truth.parameter_count; i++) {
        const dn_parameter_definition *parameter = dn_physics_config_get_parameter(&truth, i);
        const char *prefix = format_text("param %s = ", parameter->name),
                   *value = strstr(text, prefix) + strlen(prefix);
        if (!parameter->is_fixed)
            text = format_text("%.*s%g%s", (int)(value - text), text,
                               truth.values[i] * (i % 2 ? 10 : 0.1), value + strcspn(value, " ,"));
    }
    dn_model *model;
    const dn_calibration_options calibration = {.equation_text = text,
                                                .fixed_parameters = (const char *[]){"R_s"},
                                                .fixed_parameter_count = 1};
    ASSERT_OK(
        dn_calibrate(data, &calibration, &(dn_fit_options){.thread_count = 1}, &model, NULL, &err));
    return retain_model(model);
}

static double compute_test_nrmse(const dn_model *model, const dn_traces *test) {
    dn_evaluation score;
    ASSERT_OK(dn_evaluate(model, test, &(dn_evaluate_options){.skip_baselines = true}, &score, NULL,
                          &err));
    return score.nrmse;
}

static void expect_noise_floor(const char *name, const char *waveform, double step) {
    const dn_model *truth = create_physics_model(name);
    dn_traces *data = simulate_waveform(truth, waveform, step, (dn_solve_options){0});
    dn_traces_add_noise(data, 1, 0.005, 1);
    dn_evaluation expected, actual;
    const dn_evaluate_options options = {.is_warmup_specified = true, .skip_baselines = true};
    ASSERT_OK(dn_evaluate(truth, data, &options, &expected, NULL, &err));
    ASSERT_OK(
        dn_evaluate(calibrate_from_wrong_file(name, data), data, &options, &actual, NULL, &err));
    cr_expect_lt(actual.nrmse, 1.15 * expected.nrmse, "%s: %g", name, actual.nrmse);
}

/* Each of the three set events lies in a held-out block. */
Test(calibrate, fits_switching_events_that_only_held_out_samples_show) {
    expect_noise_floor("vteam", "triangle:0.3,100k,3", 3e-8);
}

Test(calibrate, fits_abrupt_switching_beyond_a_threshold) {
    expect_noise_floor("stanford", "triangle:1.6,100k,2", 6e-8);
}

Test(calibrate, names_the_combination_that_is_determined) {
    static const char equations[] = FILAMENT "param a = 2\nx' = (a^2*sinh(abs(v)/V0) - x)/tau\n";
    const dn_model *model =
        calibrate_equations(simulate_equations(equations, "sine:1,2,3"), equations, false);
    dn_physics_info info;
    cr_assert(dn_get_physics_info(model, &info));
    cr_assert_eq(info.combination_count, 1);
    cr_expect_str_eq(info.combinations[0].expression, "G*a^2");
    cr_expect_float_eq(info.combinations[0].value, 4e-4, 5 * info.combinations[0].standard_error);
    cr_expect_lt(info.combinations[0].standard_error, 2e-5);
    cr_expect_str_eq(find_parameter(model, "a")->status, "undetermined");
}

Test(calibrate, the_current_limit_is_not_fitted_into_the_device) {
    dn_traces *data = simulate_waveform(create_physics_model("mms"), "triangle:0.6,100,3", 0,
                                        (dn_solve_options){0});
    for (size_t k = 0; k < data->traces->length; k++)
        data->traces->outputs[0][k] = fmin(data->traces->outputs[0][k], 0.7e-3);
    dn_traces_add_noise(data, 1, 0.002, 1);
    const dn_model *model = calibrate_model(data, "mms", "R_on=1k,tau=1ms", "");
    cr_expect_float_eq(model->info.setup.max_current, 0.7e-3, 1e-5);
    cr_expect_float_eq(find_parameter(model, "R_on")->value, 500, 5);
}

Test(calibrate, a_hybrid_reduces_the_error_of_an_incorrect_term) {
    static const char *const truths[] = {FILAMENT "x' = (sinh(abs(v)/V0)*(1 - x) - 6*x^3)/tau\n",
                                         FILAMENT "x' = ((exp(v/V0) - 1)^2*(1 - x) - x)/tau\n"};
    static const char equations[] = FILAMENT "x' = (sinh(abs(v)/V0)*(1 - x) - x)/tau\n";
    for (size_t i = 0; i < DN_ARRAY_LENGTH(truths); i++) {
        const dn_traces *data = simulate_equations(truths[i], "sine:0.8,0.7,4 + sine:0.5,3.1"),
                        *test = simulate_equations(truths[i], "triangle:0.9,1.1,3 + sine:0.3,4.3");
        const dn_model *hybrid = calibrate_equations(data, equations, true);
        const double error = compute_test_nrmse(calibrate_equations(data, equations, false), test);
        cr_log_info("NRMSE %.3g, hybrid %.3g", error, compute_test_nrmse(hybrid, test));
        cr_expect_lt(compute_test_nrmse(hybrid, test), 0.4 * error);
        cr_expect(hybrid->info.correction_fraction > error / 2 &&
                  hybrid->info.correction_fraction < 2 * error);

        /* Far outside the data, the state stays in [0, 1] and the device stays passive. */
        const dn_trace *t =
            simulate_waveform(hybrid, "sine:4,5,2", 0, (dn_solve_options){.include_states = true})
                ->traces;
        for (size_t k = 0; k < t->length; k++)
            cr_assert(t->outputs[0][k] > -1e-6 && t->outputs[0][k] < 1 + 1e-6 &&
                      t->inputs[0][k] * t->outputs[1][k] >= -1e-12);

        dn_model *opened;
        ASSERT_OK(dn_model_save(hybrid, get_temporary_path("m.h5"), &err));
        ASSERT_OK(dn_device_open(get_temporary_path("m.h5"), (const char *[]){"x=0"}, 1, NULL,
                                 &opened, &err));
        cr_expect_lt(compute_test_nrmse(retain_model(opened), test), 0.4 * error);
    }
}

Test(calibrate, correct_equations_get_no_correction) {
    static const char equations[] = FILAMENT "x' = (sinh(abs(v)/V0)*(1 - x) - x)/tau\n";
    const dn_traces *data = simulate_equations(equations, "sine:0.8,0.7,4 + sine:0.5,3.1");
    cr_expect_eq(calibrate_equations(data, equations, true)->info.correction_fraction, 0);
}

Test(calibrate, only_models_of_the_measured_kind_are_suitable) {
    static const char *const cases[][3] = {
        {"ferroelectric", "triangle:3,10kHz,2", " memcapacitor ferroelectric diode"},
        {"sefet", "triangle:3,1,2", " sefet bernards"},
        {"mms", "sine:0.5,100,2",
         " wox alamethicin threshold pedot colloid vteam yakopcic ion-drift stanford memdiode mms "
         "diode"}};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(cases); i++) {
        dn_training_data data;
        ASSERT_OK(dn_prepare_training_data(&data, simulate_noisy_traces(cases[i][0], cases[i][1]),
                                           &(dn_fit_options){0}, &err));
        const char *names = "";
        for (size_t k = 0; dn_get_physics_model_name(k); k++)
            if (dn_is_suitable_physics_model(dn_get_physics_model_name(k), &data))
                names = format_text("%s %s", names, dn_get_physics_model_name(k));
        cr_expect_str_eq(names, cases[i][2]);
        dn_arena_free(&data.arena);
    }
}
