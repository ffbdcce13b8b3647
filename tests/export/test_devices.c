/* test_devices.c: what a circuit designer does with each kind of device, against closed forms. Each
 * test runs as a subcircuit, and as an OSDI device if the tools for that are installed. */
#include "tests/export/circuit_fixture.h"
#include "tests/export/device_models.h"

#define EXPECT_NEAR(actual, expected, tolerance)                                                   \
    cr_expect_float_eq((actual) / (expected), 1, tolerance, "got %g; expected %g", actual, expected)

static const double BOLTZMANN = 1.380649e-23;

/* The current of one device at `voltage` in an operating point. */
static double read_current(circuit_fixture *fixture, double voltage, const char *parameters) {
    const char *circuit = format_text("V1 a 0 %g\nVs b 0 0\n%s", voltage,
                                      format_instance(fixture, "1", "a", "b", parameters));
    return run_ngspice(fixture, circuit, "op\nwrdata table I(Vs)", 1).columns[1][0];
}

CIRCUIT_TEST(every_static_analysis_reads_the_stored_state) {
    EXPORTED_FIXTURE(fixture, create_cell("A", 1e-9), target);
    const double expected = compute_cell_conductance(0.4);
    const dn_result_table t =
        run_ngspice(&fixture,
                    format_text("V1 a 0 DC 1.2 AC 1\nVs b 0 0\n%s",
                                format_instance(&fixture, "1", "a", "b", "s0=0.4")),
                    "op\nwrdata table I(Vs)/V(a)\nac lin 1 1 1\nwrdata table real(I(Vs))\n"
                    "dc V1 -1.4 1.5 0.4\nwrdata table I(Vs)/V(a)",
                    1);
    cr_assert_eq(t.row_count, 10);
    for (size_t k = 0; k < t.row_count; k++)
        EXPECT_NEAR(t.columns[1][k], expected, 1e-6);
}

/* This model drifts at any voltage other than 0, so its steady state is always a bound. */
CIRCUIT_TEST(r0_sets_the_resistance) {
    EXPORTED_FIXTURE(fixture, open_device("threshold"), target);
    EXPECT_NEAR(0.1 / read_current(&fixture, 0.1, "s0=0.5"), 5337.5, 1e-6);
    for (int k = 0; k < 5; k++) {
        const double resistance = 700 + 2300 * k;
        EXPECT_NEAR(0.1 / read_current(&fixture, 0.1, format_text("r0=%g", resistance)), resistance,
                    5e-4);
    }
    EXPECT_NEAR(0.1 / read_current(&fixture, 0.1, "r0=5k m=2"), 2500.0, 5e-4);
}

CIRCUIT_TEST(a_written_state_survives_a_long_rest) {
    EXPORTED_FIXTURE(fixture, create_cell("A", 1e-9), target);
    const dn_result_table t = run_ngspice(
        &fixture,
        format_text("V1 a 0 DC 0 PWL(0 0 1 0.9 2 0.9 3 0 1e5 0 1.1e5 0.2)\nVs b 0 0\n%s",
                    format_instance(&fixture, "1", "a", "b", "")),
        format_text("save all %s\ntran 1 2e5 0 1e3\nwrdata table I(Vs) %s",
                    format_probe(&fixture, "state0"), format_probe(&fixture, "state0")),
        2);
    size_t written = 0;
    while (t.columns[0][written] < 3)
        written++;
    const double state = t.columns[2][t.row_count - 1];
    cr_expect_float_eq(state, t.columns[2][written], 1e-7);
    cr_expect_float_eq(state, compute_cell_envelope(0.9), 0.02);
    EXPECT_NEAR(t.columns[1][t.row_count - 1], 0.2 * compute_cell_conductance(state), 1e-5);
}

/* In each step the envelope recedes by less than the simulator's tolerance. */
CIRCUIT_TEST(a_fast_state_does_not_follow_a_receding_drive) {
    EXPORTED_FIXTURE(fixture, create_cell("A", 1e-9), target);
    const char *probe = format_probe(&fixture, "state0");
    const dn_result_table t = run_ngspice(
        &fixture,
        format_text("V1 a 0 DC 0 SIN(0 1.1 1)\n%s", format_instance(&fixture, "1", "a", "0", "")),
        format_text("save all %s\ntran 0.2m 0.5\nwrdata table %s", probe, probe), 1);
    cr_expect_float_eq(t.columns[1][t.row_count - 1], compute_cell_envelope(1.1), 1e-3);
}

CIRCUIT_TEST(switching_cells_pass_every_circuit) {
    const double time_constants[] = {1e-9, 3e-4};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(time_constants); i++) {
        const dn_export_verification verification =
            expect_agreement(create_cell("A", time_constants[i]), (dn_export_options){target});
        cr_expect_eq(verification.run_count, 6);
        cr_expect_eq(verification.bias_points[0].behaviour, DN_DC_STORED);
        cr_expect_eq(
            expect_agreement(create_cell("C", time_constants[i]), (dn_export_options){target})
                .run_count,
            4);
    }
}

CIRCUIT_TEST(conductance_and_resistance_outputs_have_two_terminals) {
    const char *const units[] = {"S", "Ohm"};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(units); i++) {
        CIRCUIT_FIXTURE(fixture, create_cell(units[i], 3e-4), target);
        cr_expect_str_eq(fixture.context.result.pins, "p n");
        EXPECT_NEAR(read_current(&fixture, -0.2, "s0=0.3"), -0.2 * compute_cell_conductance(0.3),
                    1e-6);
        EXPECT_NEAR(read_current(&fixture, 0.1, "r0=5k"), 2e-5, 5e-4);
    }
}

/* The first pulse switches the polarisation from -0.9 to the envelope, and the second nothing. */
CIRCUIT_TEST(a_polarisation_switches_its_remanent_charge_once) {
    circuit_fixture fixture = {0};
    circuit_fixture_init(&fixture, create_cell("C/m2", 1e-6),
                         (dn_export_options){target, .area = 50}, false);
    dn_result_table t = run_ngspice(
        &fixture,
        format_text(
            ".options method=gear\nV1 a 0 DC 0 PWL(0 0 1m 1.5 2m 0 3m 1.5 4m 0)\nVs b 0 0\n%s",
            format_instance(&fixture, "1", "a", "b", "")),
        "tran 1u 4m 0 1u\nwrdata table I(Vs)", 1);
    dn_integrate_column(&t, 1);
    size_t cursor = 0;
    const double expected = 50e-9 * (compute_cell_envelope(1.5) + 0.9);
    EXPECT_NEAR(dn_interpolate_linear(t.columns[0], t.columns[1], t.row_count, 2e-3, &cursor),
                expected, 2e-3);
    EXPECT_NEAR(t.columns[1][t.row_count - 1], expected, 2e-3);
    circuit_fixture_free(&fixture);
}

CIRCUIT_TEST(the_range_probe_is_zero_only_inside_the_trained_range) {
    EXPORTED_FIXTURE(fixture, create_cell("A", 3e-4), target);
    const char *probe = format_probe(&fixture, "outside");
    const dn_result_table t = run_ngspice(
        &fixture, format_text("V1 a 0 0\n%s", format_instance(&fixture, "1", "a", "0", "")),
        format_text("save all %s\ndc V1 -3 3 1.5\nwrdata table %s", probe, probe), 1);
    const double expected[] = {0.48, 0, 0, 0, 0.48};
    cr_assert_eq(t.row_count, DN_ARRAY_LENGTH(expected));
    for (size_t k = 0; k < t.row_count; k++)
        cr_expect_float_eq(t.columns[1][k], expected[k], 1e-9);
}

CIRCUIT_TEST(noise_is_thermal_plus_fitted) {
    dn_model *model = create_cell("A", 3e-4);
    model->info.outputs[0].noise_rms = 2e-10;
    EXPORTED_FIXTURE(fixture, model, target);
    const double thermal = 4 * BOLTZMANN * 350 * compute_cell_conductance(0.4),
                 fitted = 2 * 4e-20 * 5e-5;
    const struct {
        double bias;
        const char *parameters;
        double density;
    } cases[] = {{0, "", thermal + fitted},
                 {0.2, "fitted_noise=0", thermal},
                 {-0.2, "gain=2 m=3", 6 * thermal + 12 * fitted}};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(cases); i++) {
        const dn_result_table t = run_ngspice(
            &fixture,
            format_text(".temp 76.85\nV1 a 0 DC %g AC 1\nVs b 0 0\nH1 out 0 Vs 1\n%s",
                        cases[i].bias,
                        format_instance(&fixture, "1", "a", "b",
                                        format_text("s0=0.4 %s", cases[i].parameters))),
            "noise V(out) V1 lin 2 1 2\nsetplot noise1\nwrdata table onoise_spectrum", 1);
        EXPECT_NEAR(t.columns[1][0], sqrt(cases[i].density), 1e-4);
    }
}

CIRCUIT_TEST(a_temperature_input_follows_the_simulator) {
    for (int is_kelvin = 0; is_kelvin < 2; is_kelvin++) {
        CIRCUIT_FIXTURE(fixture, create_thermistor(is_kelvin ? "K" : "degC"), target);
        cr_expect_str_eq(fixture.context.result.pins, "p n");
        const dn_result_table t = run_ngspice(
            &fixture,
            format_text("V1 a 0 1\nVs b 0 0\n%s", format_instance(&fixture, "1", "a", "b", "")),
            "dc temp 25 75 50\nwrdata table I(Vs)", 1);
        cr_assert_eq(t.row_count, 2);
        for (size_t k = 0; k < t.row_count; k++)
            EXPECT_NEAR(t.columns[1][k], 1e-4 * exp(0.01 * (t.columns[0][k] + is_kelvin * 273.15)),
                        1e-5);
    }
}

static const char *format_transistor(const circuit_fixture *fixture) {
    return fixture->context.options.target == DN_EXPORT_OSDI ? "N1 d g 0 mine\n" : "X1 d g 0 dev\n";
}

CIRCUIT_TEST(a_transistor_is_passive_and_has_its_fitted_current_at_its_bias) {
    CIRCUIT_FIXTURE(fixture, create_transistor(), target);
    cr_expect_str_eq(fixture.context.result.pins, "d g s");
    dn_result_table t =
        run_ngspice(&fixture, format_text("Vg g 0 -0.5\nVd d 0 0\n%s", format_transistor(&fixture)),
                    "dc Vd -0.6 0.7 0.6\nwrdata table I(Vd)", 1);
    EXPECT_NEAR(t.columns[1][0], 1e-5 * M_E, 1e-6);
    cr_expect_float_eq(t.columns[1][1], 0, 1e-18);
    cr_expect_lt(t.columns[1][2], 0);
    t = run_ngspice(
        &fixture,
        format_text("Vg g 0 0\nVdd vdd 0 -0.6\nR1 vdd d 100k\n%s", format_transistor(&fixture)),
        "dc Vg -3 3 0.25\nwrdata table V(d)", 1);
    for (size_t k = 0; k < t.row_count; k++)
        cr_expect(t.columns[1][k] >= -0.6 && t.columns[1][k] <= 0, "V(d)=%g", t.columns[1][k]);
    cr_expect_gt(t.columns[1][0] - t.columns[1][t.row_count - 1], 0.55);
}

CIRCUIT_TEST(a_transistor_has_its_gate_current_and_charge) {
    EXPORTED_FIXTURE(fixture, create_transistor(), target);
    const dn_result_table t = run_ngspice(
        &fixture, format_text("Vg g 0 DC 0.5 AC 1\nVd d 0 -0.6\n%s", format_transistor(&fixture)),
        "ac lin 1 1k 1k\nwrdata table real(I(Vg)) imag(I(Vg))", 2);
    EXPECT_NEAR(t.columns[1][0], -1e-9, 1e-6);
    EXPECT_NEAR(t.columns[2][0], -2e3 * M_PI * 1e-12, 1e-6);
}

/* The state responds to the program voltage minus the erase voltage. */
Test(devices, a_cell_with_program_and_erase_inputs_has_its_whole_resistance_range) {
    dn_model *model =
        begin_model((dn_signals){2, 1, {{"program", "V"}, {"erase", "V"}}, {{"conductance", "S"}}},
                    DN_TWO_TERMINAL, 1);
    dn_system *system = &model->system;
    dn_graph *g = &system->graph;
    const dn_value drive = dn_record_sub(g, dn_value_get_element(system->inputs, 0),
                                         dn_value_get_element(system->inputs, 1));
    record_switching_state(model, drive, 1e-6);
    system->output = record_exponential(g, 1e-4, 1.5, system->state);
    model->info.inputs[0] = (dn_input_info){0, 0.6, INFINITY};
    model->info.inputs[1] = (dn_input_info){0, 1.5, INFINITY};
    const dn_export_result result =
        export_model(end_model(model), (dn_export_options){DN_EXPORT_SPICE});
    cr_expect_str_eq(result.pins, "p n in1");
    EXPECT_NEAR(result.min_resistance, 1 / compute_cell_conductance(1), 1e-6);
    EXPECT_NEAR(result.max_resistance, 1 / compute_cell_conductance(-1), 1e-6);
}

Test(devices, the_command_explains_and_checks_the_device_options) {
    ASSERT_OK(dn_model_save(create_transistor(), get_temporary_path("fet.h5"), &err));
    ASSERT_OK(dn_model_save(create_cell("C/m2", 1e-6), get_temporary_path("film.h5"), &err));
    cr_expect(
        strstr(run_checked("dynode export fet.h5 --to spice -o a"), "drain dependence is assumed"));
    cr_expect(strstr(read_text_file(get_temporary_path("a")), "drain dependence is assumed"));
    expect_dynode_error("export fet.h5 --to spice -o a --drain-bias 0.6", 1,
                        "deliver power*--drain-bias=-0.6");
    expect_dynode_error("export film.h5 --to spice -o a", 2, "C/m2*--area");
    expect_dynode_error("export fet.h5 --to spice -o a --area 1e-8", 2, "per square metre");
    expect_dynode_error("export wox --to spice -o a --drain-bias 1", 2, "requires a transistor");
    run_checked(
        "dynode export film.h5 --to spice -o a --area 100um2 && grep -q 'area of 1e-10 m2' a");
}

Test(external_devices, every_kind_passes_in_verilog_a) {
    require_external_tools();
    const dn_model *const models[] = {create_cell("A", 1e-9), create_cell("Ohm", 3e-4),
                                      create_cell("C", 3e-4), create_transistor(),
                                      create_thermistor("K")};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(models); i++)
        cr_expect_eq(
            expect_agreement(models[i], (dn_export_options){DN_EXPORT_VERILOG_A}).run_count, 2);
}

Test(external_devices, osdi_rejects_parameters_out_of_range) {
    require_external_tools();
    export_model(create_cell("A", 3e-4), (dn_export_options){DN_EXPORT_OSDI});
    const char *const settings[] = {"time_scale=-1", "hold=2", "gain=-1", "r0=1", "r0=1meg"};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(settings); i++)
        for (int position = 0; position < 3; position++) {
            const char *lines[3] = {"", "", ""};
            lines[position] = settings[i];
            write_temporary_file("test.cir",
                                 format_text("* test\n.model mine dev %s\nV1 a 0 0.1\nN1 a 0 mine "
                                             "%s\nN2 a 0 mine %s\n.control\n"
                                             "pre_osdi ./dev\nop\nprint I(V1)\nquit\n.endc\n.end\n",
                                             lines[0], lines[1], lines[2]));
            const shell_result result = run_shell("\"$DYNODE_NGSPICE\" -n -b test.cir 2>&1");
            cr_expect(result.status < 128 && strstr(result.out, "out of bounds") &&
                          !strstr(result.out, "i(v1) ="),
                      "%s on line %d: %s", settings[i], position, result.out);
        }
}
