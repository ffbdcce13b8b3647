/* test_spice.c: the subcircuit in a real ngspice. */
#include "tests/export/circuit_fixture.h"

static const dn_export_options SPICE = {.target = DN_EXPORT_SPICE};

Test(spice, a_conductance_works_in_circuits) {
    CIRCUIT_FIXTURE(fixture, fit_state_model(DN_READOUT_CONDUCTANCE), DN_EXPORT_SPICE);
    expect_usable_in_circuits(&fixture, 4000);
    expect_zero_current_at_zero_bias(&fixture);
    expect_crossbar(&fixture, 3, 500);
}

Test(spice, a_charge_with_leakage_works_in_circuits) {
    CIRCUIT_FIXTURE(fixture, fit_state_model(DN_READOUT_CHARGE), DN_EXPORT_SPICE);
    expect_operating_points(&fixture);
    expect_small_signal(&fixture);
    expect_multiplier(&fixture);
    expect_instance_parameters(&fixture, 4000);
}

Test(spice, warns_of_a_negative_capacitance) {
    dn_model *model = open_device("memcapacitor:output=current");
    ASSERT_OK(dn_model_save(model, get_temporary_path("positive.h5"), &err));
    model->output_scalings[0].scale *= -1;
    ASSERT_OK(dn_model_save(model, get_temporary_path("negative.h5"), &err));
    cr_expect_str_eq(run_shell("dynode export positive.h5 --to spice -o dev").err, "");
    cr_expect(strstr(run_shell("dynode export negative.h5 --to spice -o dev").err, "falls to -"));
}

Test(spice, a_memcapacitor_works_in_circuits) {
    CIRCUIT_FIXTURE(fixture, open_device("memcapacitor"), DN_EXPORT_SPICE);
    cr_expect_eq(fixture.context.result.capacitance_definition, DN_CAPACITANCE_CHORD);
    expect_usable_in_circuits(&fixture, 4000);
}

Test(spice, delays_support_multiplier_and_time_scale) {
    CIRCUIT_FIXTURE(fixture, fit_tiny_model(), DN_EXPORT_SPICE);
    expect_operating_points(&fixture);
    expect_multiplier(&fixture);
    expect_instance_parameters(&fixture, 4000);
}

/* The bisection of jart is a chain of discontinuous nodes, on which a transient fails. */
Test(spice, every_physics_model_but_jart_agrees) {
    for (size_t i = 0; dn_get_physics_model_name(i); i++)
        if (strcmp(dn_get_physics_model_name(i), "jart") != 0)
            expect_agreement(open_physics_model(i), SPICE);
    expect_agreement(open_device("memcapacitor:output=current,preset=fourfold"), SPICE);
    expect_agreement(open_device("pedot:R_s=500"), SPICE);
}

Test(spice, a_transistor_draws_no_gate_current) {
    CIRCUIT_FIXTURE(fixture, open_device("sefet"), DN_EXPORT_SPICE);
    cr_expect_str_eq(fixture.context.result.pins, "d g s");
    const dn_result_table t = run_ngspice(&fixture, "Vg g 0 2\nVd d 0 0.5\nX1 d g 0 dev\n",
                                          "op\nwrdata table I(Vg) I(Vd)", 2);
    cr_expect_eq(t.columns[1][0], 0);
    cr_expect_lt(t.columns[2][0], -1e-5);
}

/* I = (G_off + (G_on - G_off) x) v, and the noise is that of it in parallel with 1 kOhm. */
Test(spice, hold_keeps_a_volatile_state_and_its_noise_is_thermal) {
    CIRCUIT_FIXTURE(fixture, open_device("colloid"), DN_EXPORT_SPICE);
    const dn_result_table t =
        run_ngspice(&fixture, "V1 a 0 DC 5 AC 1\nR1 a b 1k\nX1 b 0 dev hold=1 s0=0.5\n",
                    "op\nwrdata table V(b)\nnoise V(b) V1 lin 2 1 2\nsetplot noise1\nwrdata table "
                    "onoise_spectrum",
                    1);
    const double divider = 1 / (1 + 1e3 * 5.5e-4), thermal = sqrt(4 * 1.380649e-23 * 300.15 * 1e3);
    cr_expect_float_eq(t.columns[1][0], 5 * divider, 1e-6);
    cr_expect_float_eq(t.columns[1][1], thermal * sqrt(divider), 1e-4 * thermal);
}

Test(spice, ac_analysis_measures_the_static_capacitance) {
    CIRCUIT_FIXTURE(fixture, fit_varactor_model(), DN_EXPORT_SPICE);
    cr_expect_eq(fixture.context.result.capacitance_definition, DN_CAPACITANCE_DIFFERENTIAL);
    for (int k = -2; k <= 2; k++) {
        const dn_result_table t =
            run_ngspice(&fixture, format_text("V1 a 0 DC %g AC 1\nX1 a 0 dev\n", 0.7 * k),
                        "ac lin 1 1e6 1e6\nwrdata table imag(I(V1))", 1);
        cr_expect_float_eq(-t.columns[1][0] / (2e6 * M_PI), compute_varactor_capacitance(0.7 * k),
                           2e-14);
    }
}

Test(spice, verification_detects_a_modified_file) {
    const dn_model *model = open_device("wox");
    dn_export_verification verification;
    export_model(model, SPICE);
    run_checked("sed -i 's/gain=1 /gain=1.01 /' dev");
    ASSERT_OK(dn_verify_export(model, &SPICE, get_temporary_path("dev"), &verification, &err));
    cr_expect_eq(verification.runs[0].status, DN_VERIFICATION_MISMATCH);
    cr_expect_float_eq(verification.runs[0].deviation, 0.01, 1e-3);
    cr_expect_eq(verification.runs[1].status, DN_VERIFICATION_MISMATCH);
    run_checked("sed -i 's/exp(/nonsense(/' dev");
    ASSERT_OK(dn_verify_export(model, &SPICE, get_temporary_path("dev"), &verification, &err));
    cr_expect_eq(verification.runs[0].status, DN_VERIFICATION_TOOL_FAILED);
    cr_expect_eq(verification.status, DN_VERIFICATION_TOOL_FAILED);
}

/* ngspice parses most of the other dialects; these are the only runs of them. */
static void export_dialect(const dn_model *model, dn_spice_dialect dialect) {
    export_model(model, (dn_export_options){DN_EXPORT_SPICE, .dialect = dialect});
    run_checked("sed -i 's/ Rser=0$//; s/(temp+/(temper+/' dev");
}

#define IF_FUNCTION ".func if(a,b,c) {ternary_fcn(a,b,c)}\n"

Test(spice, other_dialects_give_the_same_currents_in_ngspice) {
    const char *const devices[] = {"threshold", "wox"};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(devices); i++) {
        EXPORTED_FIXTURE(fixture, open_device(devices[i]), DN_EXPORT_SPICE);
        const char *circuit =
            format_text("V1 a 0 DC 0.9 %s\nX1 a 0 dev s0=0.2\nX2 a 0 dev r0=8k\n" IF_FUNCTION,
                        format_sine(&fixture));
        const char *commands =
            format_text("op\nwrdata table I(V1)\n%s", format_transient(&fixture, 100, "I(V1)"));
        const dn_result_table expected = run_ngspice(&fixture, circuit, commands, 1);
        for (dn_spice_dialect dialect = DN_DIALECT_LTSPICE; dialect <= DN_DIALECT_HSPICE;
             dialect++) {
            export_dialect(fixture.context.model, dialect);
            const dn_result_table t = run_ngspice(&fixture, circuit, commands, 1);
            for (size_t k = 0; k < expected.row_count / 2; k += expected.row_count / 8)
                cr_expect_float_eq(t.columns[1][k], expected.columns[1][k], 1e-9,
                                   "%s, dialect %d, row %zu", devices[i], dialect, k);
        }
    }
}

Test(spice, each_dialect_avoids_its_simulators_defaults) {
    run_checked("dynode export wox --to spice --dialect xyce -o a && ! grep -q '^.ic' a");
    run_checked(
        "dynode export wox --to spice --dialect hspice -o a && grep -qx '.option parhier=local' a");
    run_checked(
        "dynode export memcapacitor --to spice --dialect ltspice -o a && grep -q '^L.* Rser=0$' a");
}

/* The lines are removed, because those of Xyce contribute nothing to .ac. */
Test(spice, xyce_delays_work_in_ac_without_transmission_lines) {
    EXPORTED_FIXTURE(fixture, fit_tiny_model(), DN_EXPORT_SPICE);
    const char *circuit = "V1 a 0 DC 0.2 AC 1\nVs b 0 0\nX1 a b dev\n" IF_FUNCTION;
    const char *commands = "ac dec 2 0.3 30\nwrdata table real(I(Vs)) imag(I(Vs))";
    const dn_result_table expected = run_ngspice(&fixture, circuit, commands, 2);
    export_dialect(fixture.context.model, DN_DIALECT_XYCE);
    run_checked(
        "sed -i '/^T[0-9]/d; s/^\\(Vt[0-9]* \\(line[0-9]*\\) .*\\)/\\1\\nR\\2 \\2 0 1/' dev");
    const dn_result_table t = run_ngspice(&fixture, circuit, commands, 2);
    for (size_t k = 0; k < expected.row_count; k++)
        cr_expect_lt(hypot(t.columns[1][k] - expected.columns[1][k],
                           t.columns[2][k] - expected.columns[2][k]),
                     1e-3 * hypot(expected.columns[1][0], expected.columns[2][0]));
}

Test(spice, a_check_that_did_not_run_fails) {
    const shell_result result =
        run_shell("DYNODE_NGSPICE=/no/such/ngspice dynode export wox --to spice -o a --check");
    cr_expect_eq(result.status, 1);
    cr_expect(strstr(result.out, "skipped") && strstr(result.err, "has not passed"));
    cr_expect_eq(run_shell("DYNODE_NGSPICE=true dynode export wox --to spice -o a --check").status,
                 1);
    cr_expect_eq(
        run_shell("DYNODE_PYTHON=/no/such/python dynode export wox --to fmu -o a --check").status,
        1);
    cr_expect_eq(run_shell("CC=no-such-compiler dynode export wox --to c -o a --check").status, 1);
    cr_expect_eq(run_shell("dynode export wox --to spice --dialect xyce -o a --check").status, 1);
}
