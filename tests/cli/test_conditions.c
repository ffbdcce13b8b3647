/* test_conditions.c: a gate voltage or a temperature is an input exactly when it varies. */
#include "dynode/trace_io.h"
#include "tests/support/command.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#define STATIC_FIT "--form state --states 1 --hidden 4 --iterations 30 --threads 1 -o m.h5"

/* Writes a simulated drain sweep during which the temperature drifts by 0.4 K. */
static void write_sweep(const char *name, double gate, double temperature) {
    const char *text = "t (s),Vd (V),Vg (V),T (K),Id (A)\n";
    for (int k = 0; k < 80; k++) {
        const double drain = 1 - cos(k / 6.0);
        text = format_text("%s%d,%g,%g,%g,%g\n", text, k, drain, gate, temperature + k / 200.0,
                           1e-6 * gate * drain * temperature / 300);
    }
    write_temporary_file(name, text);
}

static void write_sweeps(void) {
    write_sweep("a.csv", 1, 300);
    write_sweep("gate.csv", 3, 300.5);
    write_sweep("between.csv", 2, 300);
    write_sweep("hot.csv", 1, 350);
}
TestSuite(conditions, .init = write_sweeps);

static void expect_inputs(const char *command, const char *inputs) {
    const char *output = run_checked("dynode %s", command);
    cr_expect(strstr(output, format_text("Input: %s. Output", inputs)), "%s", output);
}

Test(conditions, a_stepped_gate_becomes_an_input) {
    expect_inputs("fit a.csv gate.csv between.csv " STATIC_FIT, "Vg (V), Vd (V)");
    cr_expect_lt(get_json_number(run_dynode_json("eval m.h5 a.csv gate.csv"), "nrmse"), 0.1);
    expect_inputs("simulate m.h5 --drive between.csv -o out.csv", "Vg (V), Vd (V)");
}

Test(conditions, a_drain_named_after_the_gates_level_gets_the_drains_pin) {
    run_checked(
        "sed -i '1s/Vd/GATE = 2VDRAIN Voltage/; 1s/Vg/GATE = 2VGATE Voltage/' a.csv gate.csv");
    expect_inputs("fit a.csv gate.csv " STATIC_FIT,
                  "GATE = 2VGATE Voltage (V), GATE = 2VDRAIN Voltage (V)");
    run_checked("dynode export m.h5 --to spice -o m.sub && grep -F 'Input 1 is V(d,s)' m.sub");
}

Test(conditions, model_and_trace_files_are_not_interchangeable) {
    run_checked("dynode fit a.csv " STATIC_FIT);
    expect_dynode_error("fit m.h5 -o n.h5", 1, "m.h5: holds a trained model");
    expect_dynode_error("eval a.csv m.h5", 1, "a.csv: *a device is a model file");
}

Test(conditions, only_those_that_vary_are_inputs) {
    expect_inputs("fit a.csv hot.csv " STATIC_FIT, "Vd (V), T (K)");
    expect_inputs("eval m.h5 hot.csv", "Vd (V), T (K)");
    expect_inputs("fit a.csv a.csv " STATIC_FIT, "Vd (V)");
    run_checked("cut -d, -f1,2,5 gate.csv >bare.csv");
    expect_inputs("fit a.csv bare.csv " STATIC_FIT, "Vd (V)");
}

/* Expects the same error from the command and the C API, with c.csv at each position. */
static void expect_missing_column(const char *other, const char *column) {
    const char *const names[] = {"c.csv", "a.csv", other};
    const char *expected = format_text("c.csv: there is no column '%s'", column);
    for (size_t first = 0; first < 3; first++) {
        const char *paths[3], *arguments = "";
        for (size_t i = 0; i < 3; i++) {
            paths[i] = get_temporary_path(names[(first + i) % 3]);
            arguments = format_text("%s %s", arguments, names[(first + i) % 3]);
        }
        expect_dynode_error(format_text("fit%s " STATIC_FIT, arguments), 1, expected);
        DN_SCOPED_TRACES(set);
        dn_error err = {0};
        cr_expect_eq(dn_traces_read_all(paths, 3, NULL, &set, &err), DN_ERR_DATA);
        cr_expect(strstr(err.message, expected), "%s", err.message);
    }
}

Test(conditions, a_file_without_a_varying_condition_is_an_error) {
    run_checked("cut -d, -f1,2,4,5 between.csv >c.csv");
    expect_missing_column("gate.csv", "Vg");
    run_checked("cut -d, -f1,2,3,5 a.csv >c.csv");
    expect_missing_column("hot.csv", "T");
    expect_inputs("convert c.csv a.csv hot.csv --input Vd -o all.csv", "Vd (V)");
}

Test(conditions, a_file_without_a_gate_that_another_file_steps_is_an_error) {
    run_checked("dynode convert a.csv gate.csv -o steps.csv && cut -d, -f1,2,5 a.csv >c.csv");
    expect_missing_column("steps.csv", "Vg");
}

Test(conditions, a_missing_constant_column_does_not_remove_the_others) {
    run_checked("cut -d, -f1,2,3,5 between.csv >c.csv");
    expect_inputs("convert a.csv gate.csv c.csv -o all.csv", "Vd (V), Vg (V)");
    expect_inputs("convert c.csv a.csv gate.csv -o all.csv", "Vd (V), Vg (V)");
    const char *warnings = run_shell("dynode convert c.csv a.csv -o all.csv").err;
    cr_expect(strstr(warnings, "c.csv: there is no column 'T'"), "%s", warnings);
}

Test(conditions, are_preserved_by_convert) {
    expect_inputs("convert a.csv gate.csv hot.csv -o all.csv", "Vd (V), Vg (V), T (K)");
    expect_inputs("fit all.csv " STATIC_FIT, "Vg (V), Vd (V), T (K)");
    expect_inputs("fit all.csv --traces 0,2 " STATIC_FIT, "Vd (V), T (K)");
}
