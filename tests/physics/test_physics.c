/* test_physics.c: derived values, overrides, the series resistor and the solvers' hard cases. */
#include "autodiff/reverse.h"
#include "dynode/util/memory.h"
#include "physics/configuration.h"

#include "tests/support/physics.h"

#include <math.h>
#include <string.h>

static dn_trace *simulate_response(const char *specification, const char *waveform, double step) {
    return simulate_waveform(create_physics_model(specification), waveform, step,
                             (dn_solve_options){.include_states = true, .tolerance = 1e-10})
        ->traces;
}

static double compute_initial_output(const dn_model *model, double state, double voltage) {
    dn_runner *runner;
    double output;
    ASSERT_OK(dn_runner_create(model, NULL, &runner, &err));
    dn_runner_start(runner, &state, &voltage, &output);
    dn_runner_destroy(runner);
    return output;
}

Test(memcapacitor, has_the_steady_state_and_the_pull_in_voltage_of_the_quintic) {
    const dn_model *smooth = create_physics_model("memcapacitor:v_phi=150mV"),
                   *fourfold = create_physics_model("memcapacitor:preset=fourfold,v_phi=150mV");
    cr_expect_float_eq(smooth->states[0].initial, 1.1819, 5e-5);
    cr_expect_float_eq(smooth->states[1].initial, 0.9940, 5e-5);
    cr_expect(strstr(smooth->info.description, "360.2 mV"), "%s", smooth->info.description);
    cr_expect_float_eq(fourfold->states[0].initial, 1.4007, 5e-5);
    cr_expect_eq(fourfold->states[1].initial, 0.5);
    cr_expect(strstr(fourfold->info.description, "126.1 mV"), "%s", fourfold->info.description);
}

Test(memcapacitor, every_composition_starts_at_rest_under_its_offset) {
    for (int i = -5; i <= 6; i++) {
        const int driven = i == 6  ? 100
                           : i < 0 ? -20 * i
                                   : 0,
                  grounded = i == 6  ? 100
                             : i > 0 ? 20 * i
                                     : 0;
        const dn_model *model =
            create_physics_model(format_text("memcapacitor:lipids=%d-%d", driven, grounded));
        cr_expect_float_eq(model->info.parameters[6].value, i == 6 ? 0 : 0.0276 * i, 1e-12);
        const double *c =
            simulate_waveform(model, "constant:0,10s", 10, (dn_solve_options){.tolerance = 1e-11})
                ->traces->outputs[0];
        cr_expect_float_eq(c[1] / c[0], 1, 1e-9);
    }
}

Test(memcapacitor, its_current_is_the_change_of_its_charge) {
    const dn_trace *c = simulate_response("memcapacitor:v_phi=50mV", "sine:0.2,1,1", 1e-3);
    const dn_trace *i =
        simulate_response("memcapacitor:v_phi=50mV,output=current", "sine:0.2,1,1", 1e-3);
    double expected[998];
    for (size_t k = 0; k < DN_ARRAY_LENGTH(expected); k++)
        expected[k] = (c->outputs[2][k + 2] * (c->inputs[0][k + 2] + 0.05) -
                       c->outputs[2][k] * (c->inputs[0][k] + 0.05)) /
                      2e-3;
    cr_expect_lt(compute_max_relative_error(expected, i->outputs[2] + 1, DN_ARRAY_LENGTH(expected)),
                 1e-4);
}

Test(overrides, errors_list_the_valid_values) {
    static const char *const cases[][2] = {
        {"nanowire", "memcapacitor, wox, alamethicin"},
        {"wox:tua=1", "tau, lambda, eta"},
        {"wox:tau=-1", "tau (decay time) must be above 0"},
        {"wox:tau=3V", "a number in s"},
        {"wox:tau", "NAME=VALUE"},
        {"pedot:V_reset=1", "below 0"},
        {"pedot:x=2", "x=2 is outside [0, 1]"},
        {"threshold:R_min=20k", "between 0 and R_max"},
        {"memcapacitor:lipids=50-0", "0-0, 0-20"},
        {"sefet:R_s=1k", "two-terminal"},
    };
    for (size_t i = 0; i < DN_ARRAY_LENGTH(cases); i++) {
        dn_model *model;
        dn_error err = {0};
        cr_expect_eq(dn_physics_create(cases[i][0], NULL, 0, &model, &err), DN_ERR_ARG, "%s",
                     cases[i][0]);
        cr_expect(strstr(err.message, cases[i][1]), "%s", err.message);
    }
}

Test(overrides, a_saved_model_keeps_its_choices_under_new_overrides) {
    dn_model *opened;
    ASSERT_OK(
        dn_model_save(create_physics_model("wox:clamp=off,lambda=1u,polarity=reversed,R_s=100"),
                      get_temporary_path("m.h5"), &err));
    ASSERT_OK(dn_device_open(get_temporary_path("m.h5"), (const char *[]){"tau=20ms"}, 1, NULL,
                             &opened, &err));
    const dn_trace *actual =
        simulate_waveform(retain_model(opened), "sine:1.3,5", 0, (dn_solve_options){0})->traces;
    const dn_trace *mirrored =
        simulate_response("wox:clamp=off,lambda=1u,R_s=100,tau=20ms", "sine:-1.3,5", 0);
    for (size_t k = 0; k < actual->length; k++)
        mirrored->outputs[1][k] *= -1;
    cr_expect_lt(
        compute_max_relative_error(mirrored->outputs[1], actual->outputs[0], actual->length), 1e-5);
}

Test(wox, is_passive_unless_the_clamp_is_off) {
    for (int is_clamped = 0; is_clamped < 2; is_clamped++) {
        const dn_trace *t =
            simulate_response(is_clamped ? "wox" : "wox:clamp=off", "sine:1.3,5", 0);
        double min_power = 0;
        for (size_t k = 0; k < t->length; k++)
            min_power = fmin(min_power, t->inputs[0][k] * t->outputs[1][k]);
        cr_expect(is_clamped ? min_power == 0 : min_power < -1e-4, "%g W", min_power);
    }
}

Test(wox, a_calibration_of_format_1_stays_unclamped_under_overrides) {
    dn_model *opened;
    ASSERT_OK(dn_device_open(DN_SOURCE_DIR "/tests/stored/format1/physics.h5",
                             (const char *[]){"tau=20ms"}, 1, NULL, &opened, &err));
    cr_expect_eq(retain_model(opened)->system.lower_bound.width, 0);
    cr_expect_eq(opened->info.parameters[0].value, 0.02);
    cr_expect(isfinite(opened->info.parameters[2].standard_error));
}

Test(circuit, conductance_is_current_over_voltage_and_has_a_limit_at_zero) {
    const dn_model *conductance = create_physics_model("wox:output=conductance");
    cr_expect_float_eq(compute_initial_output(conductance, 0.3, 0.7) * 0.7 /
                           compute_initial_output(create_physics_model("wox"), 0.3, 0.7),
                       1, 1e-12);
    cr_expect_float_eq(compute_initial_output(conductance, 0.3, 0) /
                           (0.7 * 1e-8 * 0.5 + 0.3 * 1e-5 * 4),
                       1, 1e-12);
}

Test(circuit, the_newton_solve_obeys_kirchhoff_far_into_an_exponential) {
    const dn_model *without_resistor = create_physics_model("wox");
    for (int decade = 0; decade <= 8; decade += 2) {
        const double resistance = pow(10, decade);
        const dn_model *with_resistor = create_physics_model(format_text("wox:R_s=%g", resistance));
        for (int voltage = -9; voltage <= 9; voltage += 3) {
            const double current = compute_initial_output(with_resistor, 0.5, voltage);
            cr_expect_float_eq(
                compute_initial_output(without_resistor, 0.5, voltage - resistance * current),
                current, 1e-6 * fabs(current), "%d V, %g Ohm", voltage, resistance);
        }
    }
}

Test(circuit, derivatives_through_the_newton_solve_match_finite_differences) {
    dn_model *model = (dn_model *)create_physics_model("wox:R_s=5k");
    dn_system *system = &model->system;
    const dn_value slope = dn_record_jacobian(&system->graph, system->output, system->state);
    const double difference =
        (compute_initial_output(model, 0.5001, 1.5) - compute_initial_output(model, 0.4999, 1.5)) /
        2e-4;
    system->output = slope;
    cr_expect_float_eq(compute_initial_output(model, 0.5, 1.5) / difference, 1, 1e-6);
}

Test(circuit, a_surrogate_accepts_a_series_resistor) {
    const dn_traces *data = simulate_waveform(create_physics_model("colloid"), "triangle:5,0.1,1",
                                              0, (dn_solve_options){0});
    const dn_model *without_resistor =
        fit_model(data, (dn_fit_options){DN_STRUCTURE_STATE, .readout = DN_READOUT_CONDUCTANCE,
                                         .state_count = 1, .hidden_widths = {3},
                                         .iteration_count = 10, .thread_count = 1});
    dn_model *with_resistor;
    ASSERT_OK(dn_model_add_series_resistor(without_resistor, 2000, &with_resistor, &err));
    const double current = compute_initial_output(retain_model(with_resistor), 0.2, 4);
    cr_expect_float_eq(compute_initial_output(without_resistor, 0.2, 4 - 2000 * current) / current,
                       1, 1e-8);
}

/* A millivolt hardly moves the membrane, so this is a plain RC circuit. */
Test(circuit, a_capacitor_charges_through_the_resistor) {
    const dn_model *model = create_physics_model("memcapacitor:output=current,R_s=1M");
    for (dn_solver solver = DN_SOLVER_FIXED; solver <= DN_SOLVER_RUNTIME; solver++) {
        const dn_trace *t = simulate_waveform(model, "constant:1mV,40us", 2e-6,
                                              (dn_solve_options){.solver = solver})
                                ->traces;
        for (size_t k = 0; k < t->length; k++)
            cr_expect_float_eq(t->outputs[0][k], 1e-9 * exp(-t->time[k] / 12.749115e-6), 1e-14);
    }
}

Test(solvers, a_stiff_circuit_follows_its_slow_part_in_long_steps) {
    const dn_trace *without_resistor = simulate_response("memcapacitor", "sine:0.2,0.5,1", 0);
    for (dn_solver solver = DN_SOLVER_ADAPTIVE; solver <= DN_SOLVER_RUNTIME; solver++) {
        const dn_trace *t =
            simulate_waveform(create_physics_model("memcapacitor:R_s=1k"), "sine:0.2,0.5,1", 0,
                              (dn_solve_options){.solver = solver})
                ->traces;
        cr_expect_lt(
            compute_max_relative_error(without_resistor->outputs[2], t->outputs[0], t->length),
            2e-5);
    }
}

/* One Runge-Kutta step of x' = -x^2 from 1 over 1 s; the exact solution is 1/2. */
Test(solvers, only_the_fixed_solver_lacks_error_control) {
    const dn_model *model = create_physics_model(write_temporary_file(
        "decay.eq",
        "input u\noutput y\nparam k = 1\nstate x = 1\nx' = u - k*x^2\ny = x\ntime_step = 1\n"));
    const double k1 = -1, k2 = -pow(1 + k1 / 3, 2), k3 = -pow(1 - k1 / 3 + k2, 2),
                 k4 = -pow(1 + k1 - k2 + k3, 2);
    for (dn_solver solver = DN_SOLVER_AUTO; solver <= DN_SOLVER_RUNTIME; solver++)
        cr_expect_float_eq(
            simulate_waveform(model, "constant:0,1s", 1, (dn_solve_options){.solver = solver})
                ->traces->outputs[0][1],
            solver == DN_SOLVER_FIXED ? 1 + (k1 + 3 * k2 + 3 * k3 + k4) / 8 : 0.5, 2e-4,
            "solver %d", solver);
}

Test(solvers, edges_between_samples_are_not_stepped_over) {
    const double peak_state = 1e-3 * 0.05 * sinh(8.0) * -expm1(-0.003 / 0.05),
                 expected = peak_state * exp(-0.072 / 0.05);
    for (dn_solver solver = DN_SOLVER_FIXED; solver <= DN_SOLVER_RUNTIME; solver++) {
        const dn_solve_options options = {.solver = solver, .include_states = true};
        const dn_trace *t = simulate_waveform(create_physics_model("wox"),
                                              "pulses:1,3ms,1s,1,delay=25ms", 0.1, options)
                                ->traces;
        cr_expect_float_eq(t->outputs[0][1] / expected, 1, 1e-6);
    }
}

Test(solvers, an_instance_with_another_time_scale_is_a_slower_device) {
    const dn_instance_parameters slow = {2, 1, 0};
    const dn_trace *nominal = simulate_response("sefet", "pulses:2,90ms", 0);
    const dn_trace *slower =
        simulate_waveform(create_physics_model("sefet"), "pulses:2,180ms", 0,
                          (dn_solve_options){.simulation.instance_parameters = &slow})
            ->traces;
    cr_expect_lt(
        compute_max_relative_error(nominal->outputs[2], slower->outputs[0], nominal->length), 1e-7);
}

static void store_warning(void *context, const char *message) {
    *(const char **)context = format_text("%s", message);
}

Test(overrides, a_series_resistor_reports_that_it_selects_another_ensemble_member) {
    const dn_traces *data = simulate_waveform(create_physics_model("colloid"), "triangle:5,0.1,1",
                                              0, (dn_solve_options){0});
    dn_model *delay = fit_model(data, get_tiny_fit_options()), *opened;
    const char *path = get_temporary_path("m.h5"), *warning = "";
    delay->next_member =
        fit_model(data, (dn_fit_options){DN_STRUCTURE_STATE, .readout = DN_READOUT_CONDUCTANCE,
                                         .state_count = 1, .hidden_widths = {3},
                                         .iteration_count = 10, .thread_count = 1});
    ASSERT_OK(dn_model_save(delay, path, &err));
    ASSERT_OK(dn_device_open(path, (const char *[]){"R_s=500"}, 1,
                             &(dn_logger){store_warning, &warning}, &opened, &err));
    cr_expect_str_eq(retain_model(opened)->info.structure_name, "state");
    cr_expect(strstr(warning, "R_s=500") && strstr(warning, "member 1"), "%s", warning);
}
