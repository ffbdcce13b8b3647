/* test_targets.c: what all targets share: names, labels, the choice of model, and the command. */
#include "tests/export/export_fixture.h"

/* Two inputs and two outputs, whose labels contain comment and string delimiters. */
static dn_model *fit_model_with_unsafe_labels(void) {
    DN_SCOPED_TRACES(traces);
    DN_SCOPED_TRACES(other);
    dn_trace *trace;
    append_device_trace(&other, (trace_options){0});
    append_device_trace(&other, (trace_options){.wave = 5});
    traces.signals = (dn_signals){2,
                                  2,
                                  {{"\"/> */\n.end\n`include \"x\" \\", "<&>"}, {"time", "%s%n"}},
                                  {{"time", "\xce\xa9"}, {"s0", "\xc2\xb5"}}};
    ASSERT_OK(
        dn_traces_append(&traces, other.traces->length, "*/ \"\"\"\n#error \\", &trace, &err));
    for (size_t k = 0; k < trace->length; k++)
        for (size_t i = 0; i < 2; i++) {
            trace->time[k] = other.traces->time[k];
            trace->inputs[i][k] = 300.0 * (double)i + other.traces[i].inputs[0][k];
            trace->outputs[i][k] = other.traces[i].outputs[0][k] * (i ? 1e9 : 1);
        }
    return fit_model(&traces, (dn_fit_options){.structure = DN_STRUCTURE_STATE,
                                               .state_count = 2,
                                               .hidden_widths = {3},
                                               .iteration_count = 10,
                                               .thread_count = 1});
}

Test(targets, unsafe_labels_are_sanitized_in_spice) {
    const dn_model *model = fit_model_with_unsafe_labels();
    const dn_export_options spice = {.target = DN_EXPORT_SPICE};
    cr_expect_str_eq(export_model(model, spice).pins, "in0 in1 out0 out1");
    expect_agreement(model, spice);
    export_model(model, (dn_export_options){.target = DN_EXPORT_VERILOG_A});
    cr_expect_str_eq(run_checked("grep -c '`' dev"), "1\n");
}

Test(external_targets, unsafe_labels_are_sanitized_in_every_target) {
    require_external_tools();
    const dn_model *model = fit_model_with_unsafe_labels();
    for (dn_export_target target = DN_EXPORT_C; target <= DN_EXPORT_FMU; target++)
        expect_agreement(model, (dn_export_options){.target = target});
    expect_agreement(model, (dn_export_options){DN_EXPORT_FMU, .fmi_version = DN_FMI_3});
}

Test(targets, a_drain_voltage_is_taken_from_the_drain) {
    dn_model *model = fit_model_with_unsafe_labels();
    model->info.signals =
        (dn_signals){2, 2, {{"Vg", "V"}, {"Vds", "V"}}, {{"Id", "A"}, {"light", "W"}}};
    model->info.terminals = DN_TRANSISTOR;
    const dn_export_options spice = {.target = DN_EXPORT_SPICE};
    cr_expect_str_eq(export_model(model, spice).pins, "d g s out1");
    expect_agreement(model, spice);
}

Test(targets, a_delay_model_falls_back_to_a_state_model_or_is_rejected) {
    dn_model *delay = fit_tiny_model();
    ASSERT_OK(dn_model_save(delay, get_temporary_path("alone.h5"), &err));
    delay->next_member = fit_state_model(DN_READOUT_FREE);
    delay->info.scores.held_out = 0.0123;
    delay->next_member->info.scores.held_out = 0.0456;
    ASSERT_OK(dn_model_save(delay, get_temporary_path("both.h5"), &err));
    expect_dynode_error("export alone.h5 --to verilog-a -o dev.va", 1, "no input delays*Fit again");
    expect_dynode_error("export alone.h5 --to osdi -o dev.osdi", 1, "no input delays*Fit again");
    const shell_result result = run_shell("dynode export both.h5 --to verilog-a -o dev.va");
    cr_expect(strstr(result.err, "0.0123") && strstr(result.err, "0.0456"), "%s", result.err);
    cr_expect(strstr(read_text_file(get_temporary_path("dev.va")), "NRMSE: 0.0456"));
    cr_expect_str_eq(
        get_json_string(run_dynode_json("export both.h5 --to spice -o dev.sub"), "form"), "delay");
}

Test(targets, reserved_words_are_never_names) {
    cr_expect_str_eq(
        get_json_string(run_dynode_json("export wox --to verilog-a -o module.va"), "name"),
        "module_model");
    cr_expect_str_eq(get_json_string(run_dynode_json("export wox --to spice -o GND.sub"), "name"),
                     "GND_model");
    expect_dynode_error("export wox --to verilog-a -o a.va --name analog", 2, "reserved*my_analog");
    expect_dynode_error("export wox --to osdi -o a.osdi --name nmos", 2, "reserved");
}

Test(targets, rejects_invalid_options) {
    expect_dynode_error("export memcapacitor --to spice -o a --terminals transistor", 1,
                        "output 'capacitance'*--terminals=signal");
    expect_dynode_error("export wox --to c -o a.h --dialect xyce", 2, "--dialect needs --to spice");
    expect_dynode_error("export wox --to spice -o a --testbench ./a", 2,
                        "--testbench would overwrite");
    expect_dynode_error("export wox --to spice -o 'a\"b' --testbench t", 2, "without quotes");
    cr_expect_str_eq(run_checked("ls"), "");
}

Test(targets, every_file_starts_with_the_physical_summary) {
    const char *const targets[] = {"c", "spice", "osdi", "verilog-a"};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(targets); i++)
        run_checked("CC=no-such-compiler dynode export pedot --to %s -o a.c && head -20 a.c | grep "
                    "-q 'Retention: non-volatile'",
                    targets[i]);
}

Test(targets, a_testbench_runs_from_another_directory) {
    run_checked(
        "mkdir lib run && dynode export wox --to spice -o 'lib/my wox.sub' --testbench run/t.cir");
    run_checked("cd run && ngspice -b t.cir && test $(wc -l <my_wox_tran.txt) -gt 400");
}

Test(targets, libraries_build_and_are_left_as_source_without_a_compiler) {
    run_checked(
        "CC=no-such-compiler dynode export wox --to osdi -o dev.osdi && test ! -e dev.osdi");
    run_checked("gcc -Wall -Wextra -Werror -shared -fPIC dev.osdi.c -o dev.osdi && "
                "nm -D dev.osdi | grep -q OSDI_DESCRIPTORS");
    run_checked(
        "CC=no-such-compiler dynode export wox --to fmu -o a.fmu && ! grep -q binaries a.fmu");
    run_checked("CC='gcc -Wall -Wextra -Werror' dynode export wox --to fmu --fmi 3 -o a.fmu && "
                "grep -q linux/a.so a.fmu");
    cr_expect_eq(run_shell("CC=false dynode export wox --to fmu -o b.fmu").status, 1);
}

/* x' = y and y' = x - x^3 - y + u, or x' = x - x^3 + u, whose well is its stored state. */
static dn_model *create_double_well(int state_count) {
    dn_model *model =
        keep_model(dn_model_create("well", &(dn_signals){1, 1, {{"u", ""}}, {{"x", ""}}}));
    dn_model_declare_inputs(model, state_count);
    dn_graph *g = &model->system.graph;
    const dn_value x = model->system.output = dn_value_get_element(model->system.state, 0);
    const dn_value y = dn_value_get_element(model->system.state, state_count - 1);
    const dn_value force = dn_record_add(
        g, dn_record_sub(g, x, dn_record_mul(g, x, dn_record_mul(g, x, x))), model->system.inputs);
    model->system.derivative =
        state_count == 1 ? force : dn_record_concat_pair(g, y, dn_record_sub(g, force, y));
    ASSERT_OK(dn_model_allocate_arrays(model, &err));
    return model;
}

Test(targets, a_bistable_state_is_non_volatile) {
    dn_model *model = create_double_well(1);
    model->states[0].initial = -1;
    model->characteristic_voltage = 3;
    cr_expect_eq(export_model(model, (dn_export_options){DN_EXPORT_SPICE}).non_volatile_state_count,
                 1);
}

/* There are three roots while |u| < 0.385, and the middle one is unstable. */
Test(targets, verification_finds_every_operating_point_of_a_double_well) {
    const dn_model *model = create_double_well(2);
    const dn_export_verification verification =
        expect_agreement(model, (dn_export_options){.target = DN_EXPORT_SPICE});
    for (const dn_bias_point *p = verification.bias_points;
         p < verification.bias_points + DN_VERIFICATION_BIAS_COUNT; p++) {
        cr_expect_eq(p->root_count, fabs(p->bias) < 0.385 ? 3 : 1, "at %g", p->bias);
        cr_expect_eq(p->behaviour, p->root_count == 3 ? DN_DC_MULTISTABLE : DN_DC_MONOSTABLE);
        for (size_t i = 0; i < p->root_count; i++) {
            const double root = p->roots[i].output;
            cr_expect_eq(p->roots[i].stability,
                         3 * root * root > 1 ? DN_STABILITY_STABLE : DN_STABILITY_UNSTABLE);
            cr_expect_float_eq(root - root * root * root + p->bias, 0, 1e-7);
            cr_expect_float_eq(p->roots[i].growth_rate,
                               (sqrt(fmax(5 - 12 * root * root, 0)) - 1) / 2, 1e-6);
        }
    }
}
