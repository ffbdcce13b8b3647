/* test_equations.c: the syntax of equation files, their errors, and what is derived from them. */
#include "autodiff/reverse.h"
#include "dynode/util/text.h"
#include "physics/catalog.h"
#include "physics/configuration.h"
#include "tests/support/physics.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define HEADER "input v V\noutput I A\nparam p = 2\n"
#define FILAMENT                                                                                   \
    "input v V\noutput I A\nparam tau = 0.1 s\nparam V0 = 0.5 V\nparam G = 1e-4 S\nstate x = 0\n"  \
    "x' = (sinh(abs(v)/V0)*(1 - x) - x)/tau\nI = G*x*v\n"

static const dn_model *create_from_text(const char *text) {
    dn_model *model;
    ASSERT_OK(dn_physics_create_from_text(text, "test.eq", NULL, 0, &model, &err));
    return retain_model(model);
}

static double compute_static_output(const dn_model *model, double voltage) {
    dn_runner *runner;
    double output;
    ASSERT_OK(dn_runner_create(model, NULL, &runner, &err));
    dn_runner_start(runner, NULL, &voltage, &output);
    dn_runner_destroy(runner);
    return output;
}

/* Checks the value at `voltage`, and its derivative against a central difference. */
static void expect_expression(const char *equations, double voltage, double expected) {
    dn_model *model;
    ASSERT_OK(dn_physics_create_from_text(format_text(HEADER "%s", equations), NULL, NULL, 0,
                                          &model, &err));
    cr_expect_float_eq(compute_static_output(model, voltage), expected, 1e-12 * fabs(expected),
                       "%s", equations);
    const double difference = (compute_static_output(model, voltage + 1e-6) -
                               compute_static_output(model, voltage - 1e-6)) /
                              2e-6;
    dn_system *system = &model->system;
    system->output = dn_record_jacobian(&system->graph, system->output, system->inputs);
    cr_expect_float_eq(compute_static_output(model, voltage), difference,
                       1e-6 * (fabs(difference) + fabs(expected) + 1e-3), "derivative of %s",
                       equations);
    dn_model_destroy(model);
}

Test(equations, functions_agree_with_the_c_library) {
    static const struct {
        const char *name;
        double (*function)(double);
        double arguments[3];
    } cases[] = {{"exp", exp, {-3, 0.1, 5}},        {"expm1", expm1, {-3, 1e-9, 5}},
                 {"log", log, {0.1, 2, 1e3}},       {"log10", log10, {0.1, 2, 1e3}},
                 {"sqrt", sqrt, {0.1, 2, 1e3}},     {"tanh", tanh, {-3, 0.1, 5}},
                 {"sinh", sinh, {-3, 1e-9, 5}},     {"cosh", cosh, {-3, 0, 5}},
                 {"asinh", asinh, {-300, 1e-9, 2}}, {"abs", fabs, {-3, 0.1, 5}},
                 {"sin", sin, {-2, 1e-9, 300}},     {"cos", cos, {-2, 0, 60}},
                 {"tan", tan, {-1, 0.1, 4}},        {"asin", asin, {-0.99, 1e-9, 0.5}},
                 {"acos", acos, {-0.99, 0, 0.5}},   {"atan", atan, {-1e3, 1e-9, 1}}};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(cases); i++)
        for (size_t k = 0; k < 3; k++)
            expect_expression(format_text("I = %s(v)", cases[i].name), cases[i].arguments[k],
                              cases[i].function(cases[i].arguments[k]));
    expect_expression("I = sigmoid(v)", -30, 1 / (1 + exp(30)));
}

Test(equations, operators_have_the_conventional_precedence) {
    expect_expression("I = -v^2 + 12/v/2 - 1 - min(v, 5)*if(-1, 9, abs(-2))", 3, -14);
    expect_expression("I = v^p^1.5 + v**-2", 1.5, pow(1.5, pow(2, 1.5)) + 1 / 2.25);
    expect_expression("I = 1 + (v - 1)^1.5 + sqrt(v - 1)", 0.5, 1);
    expect_expression("I = (v > 1) + 2*(v < 1) + 4*(p >= 2) + 8*(p <= 2) + 16*(p > 2)", 3, 13);
    expect_expression("I = clamp(v, -1, 1)*sign(v) + step(v)", -3, 1);
}

Test(equations, a_function_sees_its_arguments_and_not_those_of_its_caller) {
    expect_expression("f(a) = a*p\ng(p, b) = f(p) + b\nI = g(v, 1)", 3, 7);
}

Test(equations, an_implicit_equation_gives_its_root) {
    for (int i = -2; i <= 2; i += 1 + (i == -1)) {
        const double root = 0.21 * i;
        expect_expression("solve u in [0, v]: u + 1e-3*sinh(20*u) = v\nI = u",
                          root + 1e-3 * sinh(20 * root), root);
    }
}

Test(equations, a_current_splits_into_its_charge_and_its_conduction) {
    static const char *const currents[] = {"I = v^2 + Q'", "I = Q' + v^2",
                                           "I = v^2 + Q'/p + v'*13.5/3"};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(currents); i++) {
        dn_model *model =
            (dn_model *)create_from_text(format_text(HEADER "Q = v^3\n%s", currents[i]));
        model->system.output = model->charge;
        cr_expect_float_eq(compute_static_output(model, 3), 27, 1e-12, "%s", currents[i]);
        model->system.output = model->conduction;
        cr_expect_float_eq(compute_static_output(model, 3), 9, 1e-12, "%s", currents[i]);
    }
}

Test(equations, prefixes_convert_to_si_and_units_give_the_scaling) {
    DN_SCOPED_ARENA(arena);
    const dn_physics_definition *definition;
    ASSERT_OK(dn_parse_physics_definition(HEADER "param P = 20 uC/cm2\nparam E = 2 MV/cm\n"
                                                 "param k = 3 kOhm/(mV s)\nI = P*E*k*v",
                                          "test.eq", &arena, &definition, &err));
    const dn_parameter_definition *parameters = definition->parameters;
    cr_expect(parameters[1].default_value == 0.2 && parameters[2].default_value == 2e8 &&
              parameters[3].default_value == 3e6);
    cr_expect_str_eq(parameters[3].unit, "Ohm/(V s)");
    const dn_scaling_exponents exponents = parameters[3].scaling_exponents;
    cr_expect(exponents.input == 0 && exponents.time == -1 && exponents.output == -1);
}

Test(equations, an_error_has_its_line_column_and_cause) {
    static const char *const cases[][2] = {
        {"I = p*unknown", "test.eq:4:7: 'unknown' is not declared"},
        {"I = (p*v", ":4:9: expected ')'"},
        {"I = 2v", ":4:6: expected an operator"},
        {"I = sinh(v, p)", ":4:5: 'sinh' takes 1 argument; got 2"},
        {"I = p(v)", ":4:5: 'p' is not a function"},
        {"I = v\r\nI = p", ":5:1: I is already defined on line 4"},
        {"p = 3", ":4:1: 'p' is an input, a parameter or a state"},
        {"x' = 1", ":4:1: 'x' is not a state"},
        {"state x = 0\nI = x", ":4:1: the state 'x' needs an equation"},
        {"J = v", ":2:1: no equation defines the output 'I'"},
        {"param R = 1 kOhms", ":4:13: 'kOhms' is not a unit"},
        {"param p = 1", ":4:7: 'p' is already declared"},
        {"parameter R = 1", ":4:1: 'parameter' starts neither"},
        {"input u mV", ":4:9: the equations are in SI units"},
        {"I = v # \xff", ":4:9: byte 0xff"},
        {"I = 1e999", ":4:5: expected a finite number"},
        {"f(a) = f(a)\nI = f(v)", ":4:8: there is no function 'f'"},
        {"state x = 0\nx' = v'\nI = x", ":5:1: x' cannot depend on the derivative"},
        {"state x = 0\nx' = v\nx_max = v\nI = x", ":6:1: x_max may depend only on parameters"},
        {"state x = 0\nx' = v\nI = x*v'", ":6:1: I multiplies a time derivative"},
        {"I = v\nset q=1", "'set' line"},
    };
    for (size_t i = 0; i < DN_ARRAY_LENGTH(cases); i++) {
        dn_model *model;
        dn_error err = {0};
        cr_expect_eq(dn_physics_create_from_text(format_text(HEADER "%s\n", cases[i][0]), "test.eq",
                                                 NULL, 0, &model, &err),
                     DN_ERR_DATA, "%s", cases[i][0]);
        cr_expect(strstr(err.message, cases[i][1]), "%s: %s", cases[i][0], err.message);
    }
}

static void expect_limit(const char *text, const char *limit) {
    dn_model *model;
    dn_error err = {0};
    cr_expect_eq(dn_physics_create_from_text(text, NULL, NULL, 0, &model, &err), DN_ERR_DATA);
    cr_expect(strstr(err.message, limit), "%s", err.message);
}

Test(equations, size_nesting_and_expansion_are_limited) {
    static char text[DN_MAX_EQUATION_TEXT_SIZE + 2] = HEADER "I = ";
    memset(text + strlen(text), '(', 1000);
    expect_limit(text, "64 levels");
    memset(text, ' ', sizeof text - 1);
    expect_limit(text, "60000 bytes");
    snprintf(text, sizeof text, HEADER "f0(a) = a\n");
    for (int i = 0; i < 40; i++)
        dn_append(text, "", "f%d(a) = f%d(a) + f%d(a)\n", i + 1, i, i);
    dn_append(text, "", "I = f40(v)");
    expect_limit(text, "10000 operations");
}

/* A chain of first-order stages, each with four parameters. */
Test(equations, a_model_may_have_64_parameters_and_16_states) {
    char text[8192] = "input v V\noutput I A\n";
    for (int i = 0; i < 16; i++)
        dn_append(text, "",
                  "param a%d = 1\nparam b%d = 1\nparam c%d = 1\nparam t%d = 1 ms\nstate x%d = 0\n"
                  "x%d' = (a%d*b%d*c%d*%s - x%d)/t%d\n",
                  i, i, i, i, i, i, i, i, i, i ? format_text("x%d", i - 1) : "v", i, i);
    dn_append(text, "", "I = x15\n");
    const dn_trace *t =
        simulate_waveform(create_from_text(text), "constant:1,16ms", 16e-3, (dn_solve_options){0})
            ->traces;
    double expected = 1;
    for (int k = 0; k < 16; k++)
        expected -= exp(-16) * pow(16, k) / tgamma(k + 1);
    cr_expect_float_eq(t->outputs[0][1], expected, 1e-6);
    dn_append(text, "", "param extra = 1\n");
    expect_limit(text, "64 parameters");
}

/* At 6 V the rate is 8e5/s, so an explicit step of the sample interval would diverge. */
Test(equations, a_relaxation_is_recognised_and_stable_at_any_voltage) {
    const dn_model *model = create_from_text(FILAMENT);
    cr_expect_eq(model->system.stepper, DN_STEPPER_EXPONENTIAL);
    cr_expect_eq(model->info.terminals, DN_TWO_TERMINAL);
    cr_expect_float_eq(model->characteristic_time, 0.1 / (1 + sinh(2)), 1e-12);
    for (int voltage = 1; voltage <= 6; voltage += 5) {
        const double drive = sinh(voltage / 0.5);
        const dn_trace *t = simulate_waveform(model, format_text("constant:%d,20ms", voltage), 0.02,
                                              (dn_solve_options){.solver = DN_SOLVER_RUNTIME})
                                ->traces;
        cr_expect_float_eq(t->outputs[0][1] / (1e-4 * voltage),
                           -drive / (1 + drive) * expm1(-0.2 * (1 + drive)), 1e-9);
    }
    cr_expect_eq(create_from_text(HEADER "state x = 1\nx' = p*v*x\nI = x*v")->system.stepper,
                 DN_STEPPER_RK38);
}

Test(equations, a_state_in_metres_is_scaled) {
    const dn_model *model =
        create_from_text("input v V\noutput I A\nparam k = 1 nm/s\nparam D = 3 nm\nstate w = 1 nm\n"
                         "w' = k*v\nw_min = 0\nw_max = D\nI = v*w/D");
    const dn_traces *traces =
        simulate_waveform(model, "constant:1,3s", 1, (dn_solve_options){.include_states = true});
    cr_expect_str_eq(traces->signals.outputs[0].name, "w/1e-9");
    cr_expect_float_eq(traces->traces->outputs[0][1], 2, 1e-6);
    cr_expect_float_eq(traces->traces->outputs[1][3], 1, 1e-6);
}

Test(equations, a_saved_model_holds_its_equations_and_values) {
    const char *path = write_temporary_file("filament.eq", FILAMENT);
    ASSERT_OK(
        dn_model_save(create_physics_model(format_text("%s:V0=0.7,polarity=reversed,R_s=1k", path)),
                      get_temporary_path("m.h5"), &err));
    remove(path);
    dn_model *opened;
    ASSERT_OK(dn_device_open(get_temporary_path("m.h5"), (const char *[]){"tau=20ms"}, 1, NULL,
                             &opened, &err));
    const dn_model *copy = create_from_text(dn_get_equation_text(retain_model(opened)));
    cr_assert_eq(copy->info.parameter_count, 4);
    cr_expect_arr_eq(copy->params, ((double[]){0.02, 0.7, 1e-4, 1e3}), 4 * sizeof(double));
    cr_expect(strstr(copy->info.description, "reversed"));
    cr_expect_str_eq(dn_get_equation_text(copy), dn_get_equation_text(opened));
}
