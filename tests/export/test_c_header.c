/* test_c_header.c: the exported header, compiled and run as a user would. */
#include "tests/export/export_fixture.h"

#include "export/c/header.h"
#include "tests/runtime/closed_form_models.h"

#include <stdio.h>

#define STRICT " -Wall -Wextra -pedantic -Werror "

static void export_header(const dn_model *model, const char *file) {
    ASSERT_OK(dn_export(model, NULL, get_temporary_path(file), NULL, &err));
}

/* Prints the output for each row of drive.csv. */
static const char TEST_PROGRAM[] =
    "#include \"dev.h\"\n#include <stdio.h>\n"
    "int main(void) {\n"
    "    dev_state s; dev_real u[DEV_INPUTS], y[DEV_OUTPUTS]; double t, v, before = 0;\n"
    "    for (int k = 0; scanf(\"%lf,%lf,%*f\", &t, &v) == 2; k++, before = t) {\n"
    "        u[0] = (dev_real)v;\n"
    "        if (k) dev_step(&s, u, (dev_real)(t - before), y); else dev_init(&s, u, y);\n"
    "        printf(\"%.17g\\n\", (double)y[0]);\n"
    "    }\n"
    "}\n";

/* `tolerance` is a fraction of the output range. */
static void expect_match(const dn_model *model, const char *compiler, double tolerance) {
    export_header(model, "dev.h");
    write_temporary_file("main.c", TEST_PROGRAM);
    run_checked("%s" STRICT "main.c -o main -lm", compiler);
    tolerance *= model->info.outputs[0].maximum - model->info.outputs[0].minimum;
    for (int is_jittered = 0; is_jittered < 2; is_jittered++) {
        trace_options options = {.length = 3000, .wave = 3, .jitter = 0.9 * is_jittered};
        DN_SCOPED_TRACES(stimulus);
        DN_SCOPED_TRACES(run);
        append_device_trace(&stimulus, options);
        ASSERT_OK(dn_simulate(model, &stimulus, NULL, &run, &err));
        write_device_file("drive.csv", options);
        char *cursor = (char *)run_checked("tail -n +2 drive.csv | ./main");
        for (size_t k = 0; k < options.length; k++) {
            double error = fabs(strtod(cursor, &cursor) - run.traces[0].outputs[0][k]);
            if (!(error < tolerance))
                cr_assert_fail("%s: sample %zu is off by %g A", compiler, k, error);
        }
    }
}

Test(c_header, matches_simulate_in_float) {
    const dn_model *model = fit_tiny_model();
    expect_match(model, "gcc -std=c99 -O2", 1e-4);
    expect_match(model, "clang -std=c99 -Os", 1e-4);
}

Test(c_header, matches_simulate_with_held_inputs) {
    dn_model *model = fit_tiny_model();
    model->info.input_interpolation = DN_INTERPOLATION_HOLD;
    expect_match(model, "gcc -std=c99", 1e-4);
}

Test(c_header, matches_simulate_in_double) {
    expect_match(fit_tiny_model(), "gcc -std=c99 -DDEV_FLOAT=0", 1e-10);
}

Test(c_header, a_state_model_matches_simulate) {
    const dn_model *model = fit_state_model(DN_READOUT_CHARGE);
    expect_match(model, "gcc -std=c99 -O2", 1e-4);
    expect_match(model, "clang++ -x c++ -std=c++11 -DDEV_FLOAT=0", 1e-6);
}

Test(c_header, fixed_steps_match_a_runner_with_fixed_steps) {
    const dn_model *model = fit_state_model(DN_READOUT_CONDUCTANCE);
    FILE *stream = fopen(get_temporary_path("dev.h"), "w");
    ASSERT_OK(dn_write_c_model(&(dn_c_writer){stream, "dev"}, model,
                               &(dn_c_model_options){.fixed_steps = true}, &err));
    cr_assert_eq(fclose(stream), 0);
    write_temporary_file("main.c", TEST_PROGRAM);
    const char *actual = run_checked(
        "gcc -std=c99" STRICT "main.c -o main -lm && echo 0,0,0 0.01,1,0 | ./main | tail -1");
    dn_runner *runner;
    double expected;
    ASSERT_OK(dn_runner_create(model, &(dn_runner_options){.fixed_steps = true}, &runner, &err));
    dn_runner_start(runner, NULL, &(double){0}, &expected);
    dn_runner_step(runner, &(double){1}, 0.01, &expected);
    dn_runner_destroy(runner);
    cr_expect_float_eq(strtod(actual, NULL) / expected, 1, 1e-10);
}

Test(c_header, intervals_of_any_length_match_closed_forms_in_float) {
    const char *includes = "#include <stdio.h>\n", *body = "";
    for (size_t i = 0; i < CLOSED_FORM_CASE_COUNT; i++) {
        const closed_form_case c = get_closed_form_case(i);
        DN_SCOPED_MODEL model = c.create_model();
        FILE *stream = fopen(get_temporary_path(format_text("m%zu.h", i)), "w");
        ASSERT_OK(dn_write_c_model(&(dn_c_writer){stream, format_text("m%zu", i)}, model,
                                   &(dn_c_model_options){.is_float = true}, &err));
        cr_assert_eq(fclose(stream), 0);
        includes = format_text("%s#include \"m%zu.h\"\n", includes, i);
        body = format_text(
            "%s{ m%zu_state s; float y, u[] = {%g, %g, %g, %g}, dt[] = {%.9g, %.9g, %.9g};\n"
            "m%zu_init(&s, u, &y);\n"
            "for (int k = 0; k < 3 * %d; k++) m%zu_step(&s, u + 1 + k %% 3, dt[k %% 3], &y);\n"
            "printf(\"%%.9g \", y); }\n",
            body, i, c.inputs[0], c.inputs[1], c.inputs[2], c.inputs[3], c.intervals[0],
            c.intervals[1], c.intervals[2], i, c.repeat_count, i);
    }
    write_temporary_file("main.c", format_text("%sint main(void) {\n%s}\n", includes, body));
    char *cursor = (char *)run_checked("gcc -std=c99" STRICT "main.c -o main -lm && ./main");
    for (size_t i = 0; i < CLOSED_FORM_CASE_COUNT; i++) {
        const closed_form_case c = get_closed_form_case(i);
        const double actual = strtod(cursor, &cursor);
        cr_expect_float_eq(actual, c.expected, 5e-4, "%s: %.7f, expected %.7f", c.name, actual,
                           c.expected);
    }
}

Test(c_header, matches_simulate_as_cpp) { expect_match(fit_tiny_model(), "g++ -std=c++11", 1e-4); }

Test(c_header, two_models_share_a_program_and_need_no_heap_or_io) {
    dn_model *model = fit_tiny_model();
    export_header(model, "a.h");
    model->output_scalings[0].offset += 1;
    dn_export_options options = {.name = "b", .precision = DN_PRECISION_DOUBLE};
    ASSERT_OK(dn_export(model, &options, get_temporary_path("other.h"), NULL, &err));
    write_temporary_file("main.c", "#include \"a.h\"\n#include \"other.h\"\n#include \"a.h\"\n"
                                   "int main(void) {\n"
                                   "    a_state a; b_state b; float u = 1, y; double v = 1, z;\n"
                                   "    a_init(&a, &u, &y); b_init(&b, &v, &z);\n"
                                   "    a_step(&a, &u, 0.01F, &y); b_step(&b, &v, 0.01, &z);\n"
                                   "    return !(y > 1e-7 && fabs(z - y - 1) < 1e-10);\n"
                                   "}\n");
    run_checked("clang++ -x c++ -std=c++17" STRICT "-fsyntax-only main.c");
    run_checked("gcc -std=c99" STRICT "-c main.c && gcc main.o -o main -lm && ./main");
    cr_expect_str_eq(run_shell("nm -u main.o | grep -Ev 'sqrt|mem(set|cpy)|stack_chk|GLOBAL_'").out,
                     "");
}

/* Each step changes the state and the delay line's clock by less than a float can resolve. */
Test(c_header, slow_states_move_at_very_small_steps) {
    export_header(fit_tiny_model(), "dev.h");
    write_temporary_file(
        "main.c", "#include \"dev.h\"\n#include <stdio.h>\n"
                  "int main(void) {\n"
                  "    dev_state s; dev_real u = 1, y, before;\n"
                  "    dev_init(&s, &u, &y); dev_step(&s, &u, 5.6e-3F, &before);\n"
                  "    dev_real phase = s.clock.phase;\n"
                  "    for (int k = 0; k < 50000; k++) dev_step(&s, &u, 2e-11F, &y);\n"
                  "    printf(\"%g %g\", (double)(y - before), (double)(s.clock.phase - phase));\n"
                  "}\n");
    char *cursors[2];
    for (int is_float = 0; is_float < 2; is_float++)
        cursors[is_float] = (char *)run_checked(
            "gcc -std=c99 -DDEV_FLOAT=%d main.c -o main -lm && ./main", is_float);
    for (int i = 0; i < 2; i++) {
        double exact = strtod(cursors[0], &cursors[0]), rounded = strtod(cursors[1], &cursors[1]);
        cr_expect(fabs(rounded / exact - 1) < 0.01, "moved by %g, not %g", rounded, exact);
    }
}

Test(c_header, a_held_input_is_delayed_exactly_at_very_small_steps) {
    dn_model *model = fit_tiny_model();
    model->info.input_interpolation = DN_INTERPOLATION_HOLD;
    export_header(model, "dev.h");
    write_temporary_file("main.c",
                         "#include \"dev.h\"\n"
                         "int main(void) {\n"
                         "    dev_state s; dev_real u = 0, y;\n"
                         "    dev_init(&s, &u, &y); u = 0.7F; dev_step(&s, &u, 0, &y);\n"
                         "    for (int k = 0; k < 110000; k++) dev_step(&s, &u, 1e-8F, &y);\n"
                         "    return s.clock.newest != 1 || s.delay_line[3] != s.delay_line[0];\n"
                         "}\n");
    run_checked("gcc -std=c99 -O1 main.c -o main -lm && ./main");
}

Test(c_header, labels_are_sanitized) {
    dn_model *model = fit_tiny_model();
    dn_model_info *info = &model->info;
    snprintf(info->signals.inputs[0].name, DN_NAME_SIZE, "\"V\" */\n#error x\n/* rt_gate \\");
    snprintf(info->signals.outputs[0].unit, DN_UNIT_SIZE, "%%s%%n ?\?/");
    snprintf(info->provenance.source_names, DN_TEXT_SIZE, "data/*.csv \xe2\x80\xae\xff*\\\n/");
    export_header(model, "dev.h");
    write_temporary_file("main.c", TEST_PROGRAM);
    run_checked("gcc -std=c99" STRICT "-fsyntax-only main.c");
    cr_expect(strstr(read_text_file(get_temporary_path("dev.h")), "rt_gate"));
}

Test(c_header, any_file_name_gives_usable_names) {
    static const char *const names[][2] = {{"rt", "rt"},
                                           {"RT_x", "RT_x"},
                                           {"rt_rt", "rt_rt"},
                                           {"int", "int"},
                                           {"M", "M"},
                                           {"class", "class"},
                                           {"2nd try", "model2nd_try"},
                                           {"a-b.v2", "a_b"},
                                           {"FP", "FP"},
                                           {"_x", "model_x"},
                                           {"size", "size"},
                                           {"tanh", "tanh"},
                                           {"tanh_delay_line", "tanh_delay_line"},
                                           {"tanh_op", "tanh_op"}};
    const dn_model *model = fit_tiny_model();
    const char *program = "";
    for (size_t i = 0; i < DN_ARRAY_LENGTH(names); i++) {
        const char *name = names[i][1];
        export_header(model, format_text("%s.h", names[i][0]));
        program = format_text("%s#include \"%s.h\"\n"
                              "void use%zu(%s_state *s, %s_real *u) { %s_init(s, u, u); }\n",
                              program, names[i][0], i, name, name, name);
    }
    write_temporary_file("main.c", program);
    run_checked("gcc -std=c99" STRICT "-fsyntax-only main.c && g++" STRICT "-fsyntax-only main.c");
}

Test(c_header, rejects_an_invalid_identifier) {
    const dn_model *model = fit_tiny_model();
    const char *path = write_temporary_file("dev.h", "kept");
    const char *const names[] = {"", "1a", "a b", "a*/", "a\n", format_text("a%060d", 0)};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(names); i++)
        cr_expect_eq(dn_export(model, &(dn_export_options){.name = names[i]}, path, NULL, NULL),
                     DN_ERR_ARG);
    cr_expect_str_eq(read_text_file(path), "kept");
}

Test(c_header, rate_jacobian_and_output_match_finite_differences) {
    dn_export_result sizes;
    const dn_export_options options = {.precision = DN_PRECISION_DOUBLE};
    ASSERT_OK(dn_export(fit_state_model(DN_READOUT_CHARGE), &options, get_temporary_path("dev.h"),
                        &sizes, &err));
    write_temporary_file(
        "main.c", "#include \"dev.h\"\n#include <assert.h>\n#include <stdio.h>\n"
                  "#define NEAR(a, b) assert((b) != 0 && fabs((a) / (b) - 1) < 1e-4)\n"
                  "int main(void) {\n"
                  "    dev_state s; double u = 0.4, du = 50, y, z, x[] = {0.1, -0.2}, h = 1e-9;\n"
                  "    double later[2], rate[2], other[2], matrix[4];\n"
                  "    dev_init(&s, &u, &y); s.time_scale = 2, s.gain = 3, s.offset = 0.1;\n"
                  "    dev_set(&s, x); dev_step(&s, &u, 0, &y);\n"
                  "    dev_rate(&s, x, &u, rate); dev_jacobian(&s, x, &u, matrix);\n"
                  "    u += h * du; dev_step(&s, &u, h, &y); dev_get(&s, later);\n"
                  "    dev_output(&s, later, &u, &du, &z); NEAR(z, y);\n"
                  "    u -= h * du; x[1] += 1e-7; dev_rate(&s, x, &u, other); x[1] -= 1e-7;\n"
                  "    for (int i = 0; i < 2; i++) {\n"
                  "        NEAR((later[i] - x[i]) / h, rate[i]);\n"
                  "        NEAR((other[i] - rate[i]) / 1e-7, matrix[2 * i + 1]);\n"
                  "    }\n"
                  "    printf(\"%zu\", sizeof s);\n"
                  "}\n");
    const char *size = run_checked("gcc -std=c99" STRICT "main.c -o main -lm && ./main");
    cr_expect_eq(strtoul(size, NULL, 10), sizes.state_bytes);
}

Test(c_header, source_files_can_share_one_copy) {
    export_header(fit_tiny_model(), "dev.h");
    write_temporary_file("main.c", TEST_PROGRAM);
    run_checked("gcc -std=c99" STRICT "-DDEV_DEFINE -x c -c dev.h -o dev.o && "
                "g++" STRICT "-DDEV_DECLARE -c main.c && gcc main.o dev.o -lm");
    cr_expect_str_eq(run_shell("nm main.o | grep weights").out, "");
}

Test(c_header, the_testbench_passes_and_can_fail) {
    run_checked("dynode export wox --to c -o dev.h --testbench main.c");
    run_checked("gcc -std=c99" STRICT "main.c -o main -lm && ./main");
    run_checked("dynode export wox --set tau=60ms --to c -o dev.h && gcc main.c -o main -lm");
    cr_expect_eq(run_shell("./main").status, 1);
}
