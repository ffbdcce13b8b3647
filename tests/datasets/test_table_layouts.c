/* test_table_layouts.c: shifted headings, rates in a preamble, and families of curves. */
#include "dynode/util/memory.h"
#include "tests/datasets/read_assertions.h"

static const dn_read_options untimed = {.time_optional = true};

Test(table_layouts, headings_pair_with_values_in_order) {
    static const char *const texts[] = {
        "t\t\tV\t\tI\t\tR\t\t\n0\t1\t2\t9\t\n0.5\t3\t4\t8\t\n",
        "t\tV\t\t\tI\n0\t1\t2\n0.5\t3\t4\n",
        "t\tV\tI\n0\t\t1\t\t2\n0.5\t\t3\t\t4\n",
        "\tt\tV\tI\n0\t1\t2\n0.5\t3\t4\n",
        "#\tt\tV\tI\n0\t1\t2\n0.5\t3\t4\n",
        "t\tV\tI\n\t0\t1\t2\n\t0.5\t3\t4\n",
        "t\t\tV\t\tI\ns\t\tV\t\tA\n0\t1\t2\n0.5\t3\t4\n",
        "\"t\" \"V\" \"I\"\n\"1\" 0 1 2\n\"2\" 0.5 3 4\n",
        ",t,V,I,R\n0,0,1,2,\n1,0.5,3,4,\n",
    };
    for (size_t i = 0; i < DN_ARRAY_LENGTH(texts); i++)
        expect_text_cases(&(const char *const[]){texts[i], "0,0.5: 1,3 > 2,4"}, 1);
    expect_read_error(write_csv("t,,V,I,R,P\n0,1,2,3,,\n0.5,3,4,5,,\n"), NULL,
                      "column 'R' is empty while column 2 has values but no heading");
}

Test(table_layouts, time_comes_from_the_preamble) {
    static const char *const cases[][2] = {
        {"Scan Rate (V/s) = 0.1\nSample Interval (V) = 1\nPotential/V, Current/A\n0, 1\n1, 2\n",
         "0,10: 0,1 > 1,2"},
        {"# sweep rate: 50 mV s-1\nV I\n0 1\n1 2\n", "0,20: 0,1 > 1,2"},
        {"Scan rate;0,5;V/s\nV;I\n0;1\n1;2\n", "0,2: 0,1 > 1,2"},
        {"Start time: 12:00:00\ndt: 2 s\nV,I\n0,1\n1,2\n", "0,2: 0,1 > 1,2"},
        {"Scan rate: 50\nV,I\n0,1\n1,2\n", "0,1 > 1,2"},
        {"FREQ\tQUANT\t2.0E+1\tAcquisition Frequency "
         "(Hz)\nCURVE\tTABLE\n\tVoltage\tCurrent\n\tV\tA\n\t0\t1\n\t1\t2\n",
         "0,0.05: 0,1 > 1,2"},
        {"# gain = 2, Sample Rate = 2 kSa/s\nV,I\n0,1\n1,2\n", "0,0.0005: 0,1 > 1,2"},
        {"Sampling rate,1 MS/s\nV,I\n0,1\n1,2\n", "0,1e-06: 0,1 > 1,2"},
        {"Y_Unit_Label\tVolts\tmA\nX_Dimension\tTime\tTime\nDelta_X\t1\t1\n***End_of_Header***\n"
         "X_Value\tUntitled\tUntitled 1\tComment\n0\t1\t2\n0.3\t2\t3\n5\t3\t4\n",
         "0,0.3,5: 1,2,3 > 0.002,0.003,0.004"},
        {"Delta_X\t0.5\t0.5\n***End_of_Header***\nX_Value\tV\tI\tComment\n\t1\t2\n\t2\t3\n",
         "0,0.5: 1,2 > 2,3"},
    };
    expect_text_cases(cases, DN_ARRAY_LENGTH(cases));
}

Test(table_layouts, step_of_a_family_is_an_input) {
    static const char *const texts[] = {
        "Vd (V),Id (mA) Vg=-1V,Id (mA) Vg=0.5V\n0,1,3\n2,2,4\n",
        "Vd,Id (Vg = -1 V) [mA],Id (Vg = 500 mV) [mA]\n0,1,3\n2,2,4\n",
        "Vd,Id @ V_GS=-1 (mA),Id @ V_GS=0.5 (mA)\n0,1,3\n2,2,4\n",
        "Vd,Id_Vg-1V,Id_Vg0p5V\n0,1e-3,3e-3\n2,2e-3,4e-3\n",
        "Vd;Vg = -1 V;Vg = 0,5 V\n0;1e-3;3e-3\n2;2e-3;4e-3\n",
        "Vd \\ Vg,-1,0.5\n0,1e-3,3e-3\n2,2e-3,4e-3\n",
        "Vd,-1 V,0.5 V\n0,1e-3,3e-3\n2,2e-3,4e-3\n",
        "Vd,Vg=-1,Vg=0.5\nV,mA,mA\n0,1,3\n2,2,4\n",
        ",Drain current (mA),\nVd,Vg=-1,Vg=0.5\n0,1,3\n2,2,4\n",
        "Vd (Vg=-1),Id (Vg=-1),Vd (Vg=0.5),Id (Vg=0.5)\n0,1e-3,0,3e-3\n2,2e-3,2,4e-3\n",
        "Vg = -1 V,,Vg = 0.5 V,\nVd (V),Id (mA),Vd (V),Id (mA)\n0,1,0,3\n2,2,2,4\n",
        "-1 V,,0.5 V,\nVd (V),Id (mA),Vd (V),Id (mA)\n0,1,0,3\n2,2,2,4\n",
        "Voltage,Current,Current\nV,mA,mA\n,-1 V,0.5 V\n0,1,3\n2,2,4\n",
    };
    for (size_t i = 0; i < DN_ARRAY_LENGTH(texts); i++)
        expect_text_cases(
            &(const char *const[]){texts[i], "0,2 -1,-1 > 0.001,0.002 | 0,2 0.5,0.5 > 0.003,0.004"},
            1);
    static const char *const cases[][2] = {
        {"V,I_300K,I_350K\n0,1,3\n2,2,4\n", "0,2 300,300 > 1,2 | 0,2 350,350 > 3,4"},
        {"t,I at 1 V,I at 2 V\n0,1,3\n2,2,4\n", "0,2: 1,1 > 1,2 | 0,2: 2,2 > 3,4"},
        {"V,I (1 V/s),I (500 mV/s)\n0,1,3\n2,2,4\n", "0,2: 0,2 > 1,2 | 0,4: 0,2 > 3,4"},
        {"V,I cycle=1,I cycle=2\n0,1,3\n2,2,4\n", "0,2 > 1,2 | 0,2 > 3,4"},
        {"1 V,,2 V,\nV,I,V,I\n0,1,0,3\n1,2,2,4\n", "0,1 > 1,2 | 0,2 > 3,4"},
        {"Gate,,Drain,\nVoltage,Current,Voltage,Current\n0,1,5,3\n1,2,5,4\n", "0,1 > 3,4"},
    };
    expect_text_cases(cases, DN_ARRAY_LENGTH(cases));
}

Test(table_layouts, model_finds_the_step_of_a_family) {
    const char *path = write_csv("Vg,Id (Vd=1V),Id (Vd=2V)\n0,1,3\n2,2,4\n");
    const dn_signals model = {2, 1, {{"Vd", "V"}, {"Vg", "V"}}, {{"Id", "A"}}};
    expect_trace_values(path, &(dn_read_options){.time_optional = true, .expected_signals = &model},
                        "1,1 0,2 > 1,2 | 2,2 0,2 > 3,4");
    expect_trace_values(
        path, &(dn_read_options){.time_optional = true, .input_columns = {"Vg"}, .input_count = 1},
        "0,2 > 1,2 | 0,2 > 3,4");
    const dn_traces *set = assert_read_traces(path, &untimed);
    cr_expect(set->traces[0].drain_bias == 1 && set->traces[1].drain_bias == 2);
}

Test(table_layouts, settings_may_follow_the_data) {
    const char *path = write_csv("V_G\tI_DS\n0\t1\n1\t2\n2\t3\n\t\nV_DS = \t-0.400\n");
    cr_expect_eq(assert_read_traces(path, &untimed)->traces->drain_bias, -0.4);
}
