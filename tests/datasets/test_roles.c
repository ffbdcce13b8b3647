/* test_roles.c: the detection of column roles. */
#include "tests/datasets/read_assertions.h"

static const char *write_single_row(const char *headings) {
    const char *row = "1";
    for (const char *comma = headings; (comma = strchr(comma, ',')); comma++)
        row = format_text("%s,1", row);
    return write_csv(format_text("%s\n%s\n", headings, row));
}

/* `expected` lists the inputs, then ">", then the outputs. */
static void expect_roles(const char *headings, const dn_read_options *options,
                         const char *expected) {
    const dn_signals *signals = &assert_read_traces(write_single_row(headings), options)->signals;
    const char *actual = "";
    for (size_t i = 0; i < signals->input_count; i++)
        actual = format_text("%s%s ", actual, signals->inputs[i].name);
    actual = format_text("%s>", actual);
    for (size_t i = 0; i < signals->output_count; i++)
        actual = format_text("%s %s", actual, signals->outputs[i].name);
    cr_expect_str_eq(actual, expected, "%s gave %s", headings, actual);
}

Test(roles, come_from_names_units_and_position) {
    expect_roles("t,a,b,c", NULL, "a b > c");
    expect_roles("Id,Vg,time", NULL, "Vg > Id");
    expect_roles("t,output (V),input (V)", NULL, "input > output");
    expect_roles("t,voltage (V),input current (A)", NULL, "input current > voltage");
    expect_roles("index,T (K),t (s),C (pF),bias (V)", NULL, "bias > C");
    expect_roles("t,Source Current,Measured Voltage", NULL, "Source Current > Measured Voltage");
    expect_roles("t,Vg,Ig,Id", NULL, "Vg > Id");
    expect_roles("t,V,light (W),I,I range", NULL, "V light > I");
    expect_roles("Time,Bias,Cp,Gp,D", NULL, "Bias > Cp");
    expect_read_error(write_single_row("t,V,I1,I2"), NULL,
                      "any of 'I1', 'I2'; choose with options.output_columns");
    expect_read_error(write_single_row("t,V,I (A),C (F)"), NULL, "any of 'I (A)', 'C (F)'");
    expect_read_error(write_single_row("t,I"), NULL, "no second signal");
}

Test(roles, options_override) {
    dn_read_options options = {.output_columns = {"id"}, .output_count = 1};
    expect_roles("t,Vg,Id,Ig", &options, "Vg > Id");
    expect_read_error(write_single_row("t,a,b"), &options, "no column 'id'");
    options = (dn_read_options){.time_column = "3", .input_columns = {"I"}, .input_count = 1};
    expect_roles("V,I,clock", &options, "I > V");
    expect_read_error(write_single_row("t,V,I"), &options, "chosen twice");
}

Test(roles, a_model_selects_and_orders_columns) {
    const dn_signals model = {2, 1, {{"gate", "V"}, {"heat", "K"}}, {{"drain", "A"}}};
    dn_read_options options = {.expected_signals = &model};
    expect_roles("t,leak (A),drain,heat,gate,spare", &options, "gate heat > drain");
    expect_roles("t,T (K),U (V),I (A)", &options, "U T > I");
    expect_read_error(write_single_row("t,gate,drain"), &options, "1 input and the model has 2");
    expect_read_error(write_single_row("t,gate,heat,drain (F)"), &options,
                      "is in F, but the model's 'drain' is in A");
    expect_read_error(write_single_row("t,gate,heat"), &options, "no output column");
    options.output_optional = true;
    expect_roles("t,heat,gate", &options, "gate heat >");
    expect_roles("t,a,b", &options, "a b >");
    expect_roles("t,a,b,c", &options, "a b > c");
    expect_roles("t,gate,heat,C (F)", &options, "gate heat >");
}

Test(roles, measured_columns_precede_leakage_and_derived_ones) {
    expect_roles("t,V_G,I_G (A),I_DS (A),I_DS Error (A)", NULL, "V_G > I_DS");
    expect_roles("t,GateV,GateI,DrainI", NULL, "GateV > DrainI");
    expect_roles("t,Vg,I_leak (A),I_1 (A)", NULL, "Vg > I_1");
    expect_roles("t,V,Current smoothed (A),Current raw (A)", NULL, "V > Current raw");
    expect_roles("t,V,Id_filtered (A),I2 (A)", NULL, "V > I2");
    expect_roles("t,V,|I| (A),I_1 (A),J (mA/cm2)", NULL, "V > I_1");
    expect_roles("t,V,Avg current,R", NULL, "V > Avg current");
    expect_roles("t,a,b,b_smooth", NULL, "a > b");
    expect_roles("t,a,b_smooth", NULL, "a > b_smooth");
    expect_roles("t,V,C (F),1/C^2", NULL, "V > C");
    expect_roles("t,Vpulse,I_pulse (A),I_read (A)", NULL, "Vpulse > I_read");
    expect_read_error(write_single_row("t,Vg,Ig,Resistance"), NULL, "any of 'Ig', 'Resistance'");
}

Test(roles, responses_and_formulas_are_not_inputs) {
    expect_roles("t,V,I,R (V/I),dV/dI,dI/dV,P = V*I,dV/dt", NULL, "V > I");
    expect_roles("time/s,Ewe/V,<I>/mA,<Ece>/V,Ewe-Ece/V", NULL, "Ewe > <I>");
    expect_roles("t,Voltage filtered,Voltage,Shunt voltage,Current", NULL, "Voltage > Current");
    expect_roles("t,V(a)-V(b),I", NULL, "V(a)-V(b) > I");
    expect_roles("t,Gate-Source Voltage,Id", NULL, "Gate-Source Voltage > Id");
    expect_roles("t,I,Vxx", NULL, "I > Vxx");
}

/* Writes a time column, and one for the coefficients of 1, v and v^3 in a sweep of v. */
static const char *write_sweep(const char *headings, const double coefficients[][3], size_t count) {
    const char *text = format_text("t,%s\n", headings);
    for (int row = 0; row < 20; row++) {
        const double v = row * 0.1;
        text = format_text("%s%d", text, row);
        for (size_t i = 0; i < count; i++)
            text = format_text("%s,%.9g", text,
                               coefficients[i][0] + coefficients[i][1] * v +
                                   coefficients[i][2] * v * v * v);
        text = format_text("%s\n", text);
    }
    return write_csv(text);
}

Test(roles, values_decide_between_equal_names) {
    const double transistor[][3] = {{0, 1, 0}, {0, 1e-9, 0}, {0.5, 0, 0}, {0, 0, 1e-3}};
    cr_expect_str_eq(
        assert_read_traces(write_sweep("V1,I1,V2,I2", transistor, 4), NULL)->signals.outputs->name,
        "I2");
    const double two_terminals[][3] = {{0, 0, 0}, {0, 0, -1}, {0, 1, 0}, {0, 0, 1}};
    cr_expect_str_eq(
        assert_read_traces(write_sweep("Voltage 1,Current 1,Voltage 2,Current 2", two_terminals, 4),
                           NULL)
            ->signals.outputs->name,
        "Current 2");
    const double field[][3] = {{0, 1, 0}, {0, 1e5, 0}, {0, 0, 1}};
    cr_expect_eq(
        assert_read_traces(write_sweep("V,Field (V/cm),I", field, 3), NULL)->signals.input_count,
        1);
    const double copies[][3] = {{0, 1, 0}, {0, 0, 1}, {0, 0, 1e3}};
    cr_expect_str_eq(assert_read_traces(write_sweep("V,I (A),Current (mA)", copies, 3), NULL)
                         ->signals.outputs->name,
                     "I");
    const double galvanostat[][3] = {{0, 1, 0}, {1, 0, 1}, {0, 1, 1e-3}};
    cr_expect_str_eq(assert_read_traces(write_sweep("control/mA,Ewe/V,I/mA", galvanostat, 3), NULL)
                         ->signals.outputs->name,
                     "Ewe");
    const double divider[][3] = {{0, 1, 0}, {0, 1, -0.1}, {0, 0, 1e-3}};
    expect_read_error(write_sweep("V1,V2,I", divider, 3), NULL, "linear function of 'V1' and 'V2'");
    cr_expect_eq(
        assert_read_traces(write_sweep("V(in),V(n2),I(R1)", divider, 3), NULL)->signals.input_count,
        1);
}
