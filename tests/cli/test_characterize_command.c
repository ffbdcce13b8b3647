/* test_characterize_command.c: measuring traces, alone and beside a model. */
#include "tests/support/command.h"

#include <criterion/criterion.h>

static void simulate_sweeps(void) {
    run_checked("dynode simulate pedot:k3=600 --wave triangle:5.5,0.2,cycles=3 -o sweeps.csv");
}
TestSuite(characterize_command, .init = simulate_sweeps);

static double get_median(const json_t *result, const char *feature) {
    return get_json_number(json_object_get(json_object_get(result, "features"), feature), "median");
}

Test(characterize_command, a_trace_and_its_model_have_the_same_features) {
    const json_t *result =
        run_dynode_json("characterize sweeps.csv pedot:k3=600 -o tables --report r.html");
    cr_expect_eq(json_array_size(json_object_get(result, "cycles")), 3);
    cr_expect_float_eq(get_median(result, "off_resistance"), 15.2e3, 10);
    cr_expect_float_eq(get_median(json_object_get(result, "model"), "set_voltage"),
                       get_median(result, "set_voltage"), 0.02);
    cr_expect_str_eq(run_checked("cut -d, -f1,4 tables/model_cycles.csv | head -1"),
                     "cycle,set voltage (V)\n");
    run_checked("grep -q 'distribution of the set voltage' r.html");
}

Test(characterize_command, sizes_take_units_and_misuse_is_rejected) {
    const char *arguments = "characterize sweeps.csv --cycles ferroelectric";
    const json_t *result = run_dynode_json("%s --area 100um2 --thickness 10nm", arguments);
    cr_expect_float_eq(get_median(result, "remanent_charge") /
                           get_median(result, "remanent_polarization"),
                       1e-10, 1e-16);
    cr_expect_float_eq(
        get_median(result, "coercive_voltage") / get_median(result, "coercive_field"), 1e-8, 1e-14);
    expect_dynode_error("characterize sweeps.csv --area 100um", 2, "--area takes");
    expect_dynode_error("characterize sweeps.csv --tau 1", 2, "--tau applies to a device");
    expect_dynode_error("characterize wox pedot", 2, "second device");
    run_checked("head -20 sweeps.csv >part.csv");
    expect_dynode_error("characterize part.csv --cycles resistive", 1,
                        "part.csv*no complete cycle");
}

Test(characterize_command, the_voltage_and_current_of_one_terminal_need_no_units) {
    static const char *const headings[] = {"AV,AI", "Vex,Iex", "Anode Voltage,Anode Current"};
    for (size_t i = 0; i < sizeof headings / sizeof *headings; i++) {
        run_checked("sed '1s/.*/time,%s/' sweeps.csv >named.csv", headings[i]);
        cr_expect_float_eq(get_median(run_dynode_json("characterize named.csv"), "off_resistance"),
                           15.2e3, 10, "%s", headings[i]);
    }
    run_checked("dynode characterize named.csv 2>&1 | grep -q 'SI units are assumed'");
    run_checked("sed '1s/.*/time,VC,IC/' sweeps.csv >named.csv");
    run_checked("dynode characterize named.csv | grep -q \"type 'transfer'\"");
}

Test(characterize_command, an_error_names_the_command_that_has_the_option) {
    run_checked("printf 't,V,I\\n0,0,0\\n2,1,1\\n1,2,2\\n3,1,1\\n' >unordered.csv");
    expect_dynode_error("characterize unordered.csv", 1, "dynode convert --keep-order");
}
