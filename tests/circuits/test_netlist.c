/* test_netlist.c: reading, generating and saving networks, and rejecting invalid ones. */
#include "tests/circuits/series.h"

static const char *simulate_to_csv(const char *network) {
    return run_checked("dynode network %s --steps 20 -o out.csv >/dev/null && cat out.csv",
                       network);
}

Test(netlist, equivalent_formats_give_equal_results) {
    const char *files[] = {
        "ground 0\ndrive 1 sine:2V,5Hz\n1 2 1.5k\n2 0 threshold V_T=0.5 alpha=1k\n",
        "# a comment\n  ground 0\ndrive 1 sine:2, 5\n\n1\t\t2\t\tresistor\t1500 # too\n"
        "2 0 v_t=500mV alpha=1e3",
        "device soft threshold alpha=1k\nGround 0\ndrive 1 sine:2,5\n1 2 r=1500\n2 0 soft V_T=.5\n",
        "\xEF\xBB\xBF"
        "From,To,Device,R (kOhm),V_T (mV),alpha\r\n1,2,resistor,1.5,,\r\n"
        "2,0,threshold,,500,1000\r\n,,,,,\r\nground,0,,,,\r\ndrive,1,\"sine:2,5\",,,\r\n",
        "ground 0\ndrive 1 sine:2,5\n,\"alpha\",\"to\",\"from\",\"r\",v_t,notes\n0,,2,1,1500,,a "
        "load\n1,1000,0,2,,0.5\n",
        "from;to;r;v_t;alpha\n1;2;1500;;\n2;0;;0,5;1000\nground;0\ndrive;1;sine:2,5\n",
    };
    const char *expected = simulate_to_csv(write_temporary_file("plain.net", files[0]));
    for (size_t i = 1; i < sizeof files / sizeof *files; i++)
        cr_expect_str_eq(simulate_to_csv(write_temporary_file("other.net", files[i])), expected,
                         "format %zu", i);
}

Test(netlist, a_saved_netlist_reproduces_the_results) {
    const char *networks[] = {"cube --duration 1", "mat:30 --variation 20% --device wox",
                              "crossbar:3x2 --wire 50 --set alpha=1k"};
    for (int i = 0; i < 3; i++) {
        const char *first = simulate_to_csv(format_text("%s --save saved.net", networks[i]));
        cr_expect_str_eq(simulate_to_csv(i ? "saved.net" : "saved.net --duration 1"), first);
    }
}

Test(netlist, generated_networks_have_the_expected_branch_counts) {
    cr_expect_eq(get_json_number(run_dynode_json("network lattice:3x3x3 --steps 2"), "links"), 54);
    cr_expect_eq(get_json_number(run_dynode_json("network lattice:4x7 --steps 2"), "links"), 45);
    cr_expect_eq(get_json_number(run_dynode_json("network crossbar:2x5 --steps 2"), "links"), 30);
    /* Sticks at a density of 10 cross 20 / pi others, fewer at the boundary. */
    const json_t *mat = run_dynode_json("network mat:3000 --method fixed --steps 1");
    cr_expect_float_eq(get_json_number(mat, "links") / get_json_number(mat, "nodes"), 10 / M_PI,
                       0.2);
}

Test(netlist, a_crossbar_sums_its_rows_onto_its_columns) {
    run_checked("dynode network crossbar:2x3 --wire 1u --drive w1=1 --drive w2=2V --duration 1 "
                "--steps 1 -o out.csv");
    cr_expect_lt(fabs(read_column("out.csv", "ib3").values[1] + 3 / 10e3), 1e-9);
}

Test(netlist, hdf5_and_csv_outputs_are_equal) {
    run_checked("dynode network cube --record v1,r1_2 -o a.h5 && "
                "dynode network cube --record v1,r1_2 -o a.csv");
    const dn_read_options options = {
        .input_columns = {"v1"}, .output_columns = {"r1_2"}, .input_count = 1, .output_count = 1};
    DN_SCOPED_TRACES(set);
    ASSERT_OK(dn_traces_read(get_temporary_path("a.h5"), &options, &set, &err));
    const series written = read_column("a.csv", "r1_2");
    cr_assert_eq(set.traces->length, written.count);
    cr_expect_arr_eq(set.traces->outputs[0], written.values, written.count * sizeof(double));
}

Test(netlist, invalid_netlist_errors_name_the_line) {
    const char *cases[][2] = {
        {"drive 1 1\n1 gnd\n\n7 8\n", "line 4: node 7 is floating"},
        {"drive 1 1\n1 2\n", "line 1*no ground"},
        {"1 gnd\n", "no node is driven"},
        {"drive 1 1\n1 gnd\ndrive 1 2\n", "line 3: node 1 has two sources*line 1"},
        {"drive 1 1\n1 2\nground 1\n", "line 3: node 1 has two sources"},
        {"drive 1 1\n1 gnd\n2 2\n", "line 3: the branch connects node 2 to itself"},
        {"drive 9 1\n1 gnd\n", "line 1: node 9 is driven, but has no branch"},
        {"from,to,v_t\n1,gnd,#N/A\n", "line 2: *V_T*#N/A"},
        {"1 gnd -5\n", "line 1: a resistance must be"},
        {"1 gnd threshold R_min=20k\n", "line 1: *R_min"},
        {"1 gnd threshold gamma=1\n", "line 1*gamma"},
        {"1 gnd wox clamp=off\n", "line 1*changes the equations"},
        {"1 gnd sefet\n", "line 1*two-terminal"},
        {"1 gnd\ndrive 1 wobble:1\n", "line 2*wobble"},
        {"=A1 gnd\n", "line 1*not a valid node name"},
        {"", "the network has no branches"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_temporary_file("bad.net", cases[i][0]);
        expect_dynode_error("network bad.net", 1, format_text("bad.net: %s", cases[i][1]));
    }
}

Test(netlist, invalid_options_are_rejected) {
    expect_dynode_error("network lattice:5000x5000", 2, "limit");
    expect_dynode_error("network lattice:30x30 --steps 100000 -o out.csv", 2, "--record");
    expect_dynode_error("network cube --record v99 -o out.csv", 2, "no signal 'v99'");
    expect_dynode_error("network cube --drive 1=1V", 2, "--duration");
}
