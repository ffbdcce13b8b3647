/* test_real_tools.c: every target in its real tool. tests/export/real_tools.sh runs these. */
#include "tests/export/circuit_fixture.h"

#include <unistd.h>

TestSuite(external_tools, .init = require_external_tools);

/* One test for each target, so that they run side by side.
 *
 * The checks cannot follow the thermal runaway of jart. In OSDI, replaying the device voltage of a
 * test circuit deviates by 0.44 to 0.92 (tolerance 0.01); jart_in_osdi_behind_a_resistor tests it
 * in closed loop. In Verilog-A the check's integrator, which has no error control, deviates by
 * 0.033 (tolerance 0.001). */
static void expect_physics_models(dn_export_target target) {
    for (size_t i = 0; dn_get_physics_model_name(i); i++) {
        if (target != DN_EXPORT_C && strcmp(dn_get_physics_model_name(i), "jart") == 0)
            continue;
        const dn_model *model = open_physics_model(i);
        const size_t flash_bytes = expect_agreement(model, (dn_export_options){target}).flash_bytes;
        cr_expect_eq(flash_bytes > 0, target == DN_EXPORT_C);
    }
}

Test(external_tools, every_physics_model_in_osdi) { expect_physics_models(DN_EXPORT_OSDI); }
Test(external_tools, every_physics_model_in_verilog_a) {
    expect_physics_models(DN_EXPORT_VERILOG_A);
}
Test(external_tools, every_physics_model_on_a_cortex_m4) { expect_physics_models(DN_EXPORT_C); }

Test(external_tools, jart_in_osdi_behind_a_resistor) {
    EXPORTED_FIXTURE(fixture, open_device("jart"), DN_EXPORT_OSDI);
    const dn_result_table actual = run_ngspice(
        &fixture, "V1 a 0 SIN(0 1.5 1)\nR1 a b 300\nVs b p 0\nN1 p 0 mine\n.options trtol=0.07\n",
        "tran 1m 2 0 1m\nwrdata table I(Vs)", 1);
    const char *text =
        run_checked("dynode simulate jart --set R_s=300 --wave sine:1.5V,1Hz,cycles=2 "
                    "-o expected.csv >&2 && tr , ' ' <expected.csv");
    dn_result_table expected;
    ASSERT_OK(dn_parse_result_table(text, 2, &fixture.arena, &expected, &err));
    cr_assert_gt(expected.row_count, 100);
    double peak = 0, max_error = 0;
    for (size_t k = 0, cursor = 0; k < expected.row_count; k++) {
        const double current =
            dn_interpolate_linear(actual.columns[0], actual.columns[1], actual.row_count,
                                  expected.columns[0][k], &cursor);
        peak = fmax(peak, fabs(expected.columns[2][k]));
        max_error = fmax(max_error, fabs(current - expected.columns[2][k]));
    }
    cr_expect_lt(max_error, 1e-3 * peak);
}

Test(external_tools, a_fitted_osdi_device_works_in_circuits) {
    CIRCUIT_FIXTURE(fixture, fit_state_model(DN_READOUT_CONDUCTANCE), DN_EXPORT_OSDI);
    expect_usable_in_circuits(&fixture, 4000);
    expect_zero_current_at_zero_bias(&fixture);
    expect_crossbar(&fixture, 8, 500);
}

Test(external_tools, a_fitted_charge_in_every_target) {
    const dn_model *model = fit_state_model(DN_READOUT_CHARGE);
    for (dn_export_target target = DN_EXPORT_C; target <= DN_EXPORT_FMU; target++)
        expect_agreement(model, (dn_export_options){.target = target});
}

/* The check's integrator does not define analysis(), so it rejects any module that calls it. */
Test(external_tools, verilog_a_does_without_the_analysis_function) {
    const dn_model *model = open_device("wox");
    const dn_export_options options = {DN_EXPORT_VERILOG_A};
    dn_export_verification verification;
    export_model(model, options);
    run_checked("! grep -q 'analysis *(' dev && sed -i 's/(preset > 0.5/(analysis(\"tran\")/' dev");
    ASSERT_OK(dn_verify_export(model, &options, get_temporary_path("dev"), &verification, &err));
    cr_expect_eq(verification.status, DN_VERIFICATION_TOOL_FAILED);
}

Test(external_tools, an_fmu_follows_the_standard) {
    for (dn_fmi_version fmi = DN_FMI_2; fmi <= DN_FMI_3; fmi++) {
        expect_agreement(open_device("threshold"),
                         (dn_export_options){DN_EXPORT_FMU, .fmi_version = fmi});
        run_checked("\"$DYNODE_PYTHON\" '" DN_SOURCE_DIR "/tests/export/check_fmu.py' dev");
    }
}

Test(external_tools, a_model_without_states_in_every_target) {
    const dn_model *model = fit_varactor_model();
    for (dn_export_target target = DN_EXPORT_C; target <= DN_EXPORT_FMU; target++)
        expect_agreement(model, (dn_export_options){.target = target});
}

Test(external_tools, an_fmu_keeps_delays_in_co_simulation) {
    dn_model *model = fit_tiny_model();
    for (dn_fmi_version fmi = DN_FMI_2; fmi <= DN_FMI_3; fmi++) {
        const dn_export_options options = {DN_EXPORT_FMU, .fmi_version = fmi};
        model->next_member = NULL;
        cr_expect_eq(expect_agreement(model, options).run_count, 1);
        model->next_member = fit_state_model(DN_READOUT_FREE);
        cr_expect_eq(expect_agreement(model, options).run_count, 2);
    }
}

Test(external_tools, an_fmu_takes_parameters_and_restores_snapshots) {
    run_checked("printf 'time,voltage\\n0,1\\n0.02,1\\n' >drive.csv && dynode simulate wox --drive "
                "drive.csv -o out.csv --gain 2 --time-scale 3 --offset 0.1 --state 0.4");
    const double expected = strtod(run_checked("tail -1 out.csv | cut -d, -f3"), NULL);
    write_temporary_file(
        "use.py",
        "import fmpy, fmpy.simulation\n"
        "values = dict(voltage=1, gain=2, time_scale=3, offset=0.1, s0=0.4)\n"
        "for kind in 'CoSimulation', 'ModelExchange':\n"
        "    print(fmpy.simulate_fmu('dev', stop_time=0.02, output_interval=0.01,\n"
        "        fmi_type=kind, start_values=values)['current'][-1])\n"
        "def step_and_restore(time, recorder):\n"
        "    fmu, word = recorder.fmu, 'FMUstate' if hasattr(recorder.fmu, 'getFMUstate') "
        "else 'FMUState'\n"
        "    snapshot = getattr(fmu, 'get' + word)()\n"
        "    fmu.doStep(time, 1.0)\n"
        "    getattr(fmu, 'set' + word)(snapshot)\n"
        "    return True\n"
        "print(fmpy.simulate_fmu('dev', stop_time=0.02, output_interval=0.01,\n"
        "    fmi_type='CoSimulation', start_values=values, "
        "step_finished=step_and_restore)['current'][-1])\n");
    for (dn_fmi_version fmi = DN_FMI_2; fmi <= DN_FMI_3; fmi++) {
        export_model(open_device("wox"), (dn_export_options){DN_EXPORT_FMU, .fmi_version = fmi});
        char *cursor = (char *)run_checked("\"$DYNODE_PYTHON\" use.py");
        for (int run = 0; run < 3; run++) {
            const double current = strtod(cursor, &cursor);
            cr_expect_float_eq(current / expected, 1, 1e-4, "run %d", run);
        }
    }
}
