/* test_standard_models.c: each standard compact model against a closed form, ngspice, or its
 * published equations under an independent integrator. */
#include "dynode/util/memory.h"
#include "tests/support/physics.h"

#include <math.h>
#include <stdio.h>

static const dn_trace *simulate_response(const char *specification, const char *waveform,
                                         double step) {
    return simulate_waveform(create_physics_model(specification), waveform, step,
                             (dn_solve_options){.include_states = true, .tolerance = 1e-10})
        ->traces;
}

/* Stores the current, and returns the rate of the one state. */
typedef double reference_equations(double v, double x, double *current);

/* Integrates `equations` under a sine by the midpoint rule, with the state held in its bounds. */
static void expect_reference_response(const char *specification, reference_equations *equations,
                                      double amplitude, double frequency, const double bounds[2]) {
    enum { SAMPLE_COUNT = 100, SUBSTEP_COUNT = 4000 };
    const double interval = 1 / frequency / SAMPLE_COUNT, h = interval / SUBSTEP_COUNT;
    const dn_trace *t = simulate_response(
        specification, format_text("sine:%g,%g,1", amplitude, frequency), interval);
    double x = t->outputs[0][0], states[SAMPLE_COUNT], currents[SAMPLE_COUNT], unused,
           max_change = 0;
    for (int k = 0; k < SAMPLE_COUNT; k++) {
        equations(t->inputs[0][k], states[k] = x, &currents[k]);
        max_change = fmax(max_change, fabs(x - states[0]));
        for (int j = 0; j < SUBSTEP_COUNT; j++) {
            const double v = amplitude * sin(2 * M_PI * frequency * (k * interval + (j + 0.5) * h));
            const double middle =
                fmin(fmax(x + h / 2 * equations(v, x, &unused), bounds[0]), bounds[1]);
            x = fmin(fmax(x + h * equations(v, middle, &unused), bounds[0]), bounds[1]);
        }
    }
    cr_expect_gt(max_change, 0.2, "%s does not switch", specification);
    cr_expect_lt(compute_max_relative_error(states, t->outputs[0], SAMPLE_COUNT), 2e-4, "%s",
                 specification);
    cr_expect_lt(compute_max_relative_error(currents, t->outputs[1], SAMPLE_COUNT), 2e-4, "%s",
                 specification);
}

static const double UNIT_INTERVAL[] = {0, 1};

Test(standard_models, vteam_drifts_linearly_beyond_each_threshold_only) {
    cr_expect_float_eq(simulate_response("vteam:x=0", "constant:0.06,1us", 1e-6)->outputs[0][1],
                       5e-4 / 3e-9 * 2 * 1e-6, 1e-9);
    const dn_trace *t = simulate_response("vteam", "constant:-0.3,1ns", 1e-9);
    const double x = 1 - 10 / 3e-9 * 0.125 * 1e-9;
    cr_expect_float_eq(t->outputs[1][1], -0.3 / (50 + 950 * x), 1e-12);
    cr_expect_eq(simulate_response("vteam:x=0.5", "constant:-0.19,1s", 1)->outputs[0][1], 0.5);
}

static double evaluate_yakopcic(double v, double x, double *current) {
    *current = (v >= 0 ? 0.17 : 0.1) * x * sinh(0.05 * v);
    if (v > 0.16)
        return 4000 * (exp(v) - exp(0.16)) * (x >= 0.3 ? exp(-(x - 0.3)) * (1 - x) / 0.7 : 1);
    if (v < -0.15)
        return -4000 * (exp(-v) - exp(0.15)) * (x <= 0.5 ? exp(5 * (x - 0.5)) * x / 0.5 : 1);
    return 0;
}

Test(standard_models, yakopcic_follows_its_published_equations) {
    expect_reference_response("yakopcic:a2=0.1", evaluate_yakopcic, 0.45, 100, UNIT_INTERVAL);
}

/* With Joglekar's window and p = 1, the logit of x grows by 4 mu R_on / D^2 times the charge. */
Test(standard_models, ion_drift_is_a_function_of_the_charge) {
    const dn_trace *t = simulate_response("ion-drift:window=joglekar", "sine:1,1,1", 1e-3);
    double charge = 0;
    for (size_t k = 1; k <= 500; k++)
        charge += 0.5e-3 * (t->outputs[1][k - 1] + t->outputs[1][k]);
    const double first = t->outputs[0][0], last = t->outputs[0][500];
    cr_expect_float_eq(log(last / (1 - last) * (1 - first) / first) / (4e4 * charge), 1, 1e-4);
}

static double evaluate_biolek(double v, double x, double *current) {
    *current = v / (100 * x + 16e3 * (1 - x));
    return 1e4 * *current * (1 - pow(*current > 0 ? x : x - 1, 14));
}

Test(standard_models, ion_drift_has_the_window_of_biolek) {
    expect_reference_response("ion-drift:p=7", evaluate_biolek, 1, 1, UNIT_INTERVAL);
}

static double evaluate_stanford(double v, double gap, double *current) {
    *current = 1e-3 * exp(-gap / 0.25) * sinh(v / 0.25);
    const double thermal_voltage =
        1.380649e-23 / 1.602176634e-19 * (298 + fabs(v * *current) * 2.1e3);
    const double field = (16 - 0.8 * gap * gap * gap) * v / 12e-9;
    const double onset = fmin(fmax((fabs(field) - 1.4e9) / 1.4e7, 0), 1);
    return -1e10 * onset * exp(-0.6 / thermal_voltage) * sinh(field * 0.25e-9 / thermal_voltage);
}

Test(standard_models, stanford_follows_its_published_equations) {
    expect_reference_response("stanford:g=1.2", evaluate_stanford, -1.3, 1e5, (double[]){0.2, 1.7});
    expect_reference_response("stanford", evaluate_stanford, 1.45, 1e5, (double[]){0.2, 1.7});
    cr_expect_float_eq(0.1 / simulate_response("stanford", "constant:0.1,1s", 1)->outputs[1][1],
                       218.6e3, 50);
}

static double evaluate_memdiode(double v, double x, double *current) {
    const double steepness = 2.95 + (2.54 - 2.95) * x;
    *current = (38.9e-6 + (4.74e-3 - 38.9e-6) * x) * 2 * sinh(steepness * v / 2);
    return v >= 0 ? (1 - x) * exp(18.9 * (v - 0.898)) : -x * exp(-2.13 * pow(x, 0.4) * (v + 1.57));
}

Test(standard_models, memdiode_follows_its_published_equations) {
    expect_reference_response("memdiode:gam=0.4", evaluate_memdiode, 1.2, 0.5, UNIT_INTERVAL);
}

static double evaluate_mms(double v, double x, double *current) {
    const double up = 1 / (1 + exp(-(v - 0.27) / 0.025723)),
                 down = 1 / (1 + exp((v + 0.27) / 0.025723));
    *current = 0.8 * v * (x / 500 + (1 - x) / 1500) + 0.2 * 0.8e-3 * (exp(4 * v) - exp(-4 * v));
    return (up * (1 - x) - down * x) / 1e-4;
}

Test(standard_models, mms_follows_its_published_equations) {
    expect_reference_response("mms:diode=on", evaluate_mms, 0.5, 100, UNIT_INTERVAL);
}

/* The published equations in SI units, in terms of the Schottky voltage. */
typedef struct {
    double current, contact_current, rate;
} jart_point;

static jart_point evaluate_jart(double v, double density, double schottky_voltage) {
    const double q = 1.602176634e-19, k = 1.380649e-23, eps0 = 8.8541878128e-12,
                 area = M_PI * 45e-9 * 45e-9, richardson = 6.01e5;
    const double disc = 0.4e-9 / (2 * q * density * 4e-6 * area),
                 plug = 2.6e-9 / (2 * q * 2e27 * 4e-6 * area);
    double i = 0, series = 0;
    for (int iteration = 0; iteration < 40; iteration++) {
        series = 650 + 719.24 * (1 + 719.24 * 3.92e-3 * i * i * 90471);
        i = (v - schottky_voltage) / (disc + plug + series);
    }
    const double kt = k * (293 + 15.72e6 * (v > 0 ? 0.27 : 1) * i * (v - i * series));
    const double lowering = pow(pow(q, 3) * 2 * density * fmax(0.08 - schottky_voltage, 0) /
                                    (8 * M_PI * M_PI * pow(5.5 * eps0, 3)),
                                0.25);
    const double phi = fmax(0.18 - lowering, 0),
                 w = q * 6.62607015e-34 / (4 * M_PI) *
                     sqrt(2 * density / (9.1093837e-31 * 17 * eps0)),
                 y = w / kt, u = fabs(schottky_voltage);
    const double contact_current =
        v > 0
            ? area * richardson * pow(kt / k, 2) * exp(-q * phi / kt) * expm1(q * u / kt)
            : -area * richardson * kt / (k * k) * sqrt(M_PI * w * q * (u + phi / pow(cosh(y), 2))) *
                  exp(-q * phi * tanh(y) / w) * expm1(q * u * (y - tanh(y)) / w);
    const double field = v > 0 ? (v - i * series) / 3e-9 : i * disc / 0.4e-9,
                 c = 2 * 0.25e-9 * field / (M_PI * 1.35),
                 barrier = 1.35 * (sqrt(1 - c * c) - c * M_PI / 2 + c * asin(c)),
                 window = 1 - pow(v > 0 ? 8e23 / density : density / 2e27, 10);
    const double hopping = exp(-q * barrier / kt) - exp(-q * (barrier + 1.35 * c * M_PI) / kt);
    return (jart_point){i, contact_current,
                        -(density + 2e27) / 2 * 0.25e-9 * 2e13 / 0.4e-9 * hopping * window};
}

/* The solution with the smallest Schottky voltage, by a search whose step halves at the root. */
static jart_point solve_jart(double v, double density) {
    double schottky_voltage = 0;
    for (double step = v / 1000; fabs(step) > 1e-14;) {
        const jart_point next = evaluate_jart(v, density, schottky_voltage + step);
        if (fabs(next.contact_current) < fabs(next.current))
            schottky_voltage += step;
        else
            step /= 2;
    }
    return evaluate_jart(v, density, schottky_voltage);
}

/* The first two points have three solutions. */
Test(standard_models, jart_follows_its_published_equations) {
    static const double points[][2] = {{0.7, 1e24}, {1.2, 1e24},  {-0.5, 1e24}, {-1.2, 1e24},
                                       {0.9, 3e25}, {-0.6, 3e25}, {1.2, 1e27},  {-0.9, 1e27}};
    for (size_t k = 0; k < DN_ARRAY_LENGTH(points); k++) {
        const double v = points[k][0], density = points[k][1];
        const jart_point expected = solve_jart(v, density);
        const double duration = 1e-6 * density / fabs(expected.rate);
        const dn_trace *t =
            simulate_response(format_text("jart:x=%.17g", log(density / 1e26)),
                              format_text("constant:%g,%.17g", v, duration), duration);
        cr_expect_float_eq(t->outputs[1][0] / expected.current, 1, 1e-5, "point %zu", k);
        cr_expect_float_eq(t->outputs[0][1] - t->outputs[0][0], copysign(1e-6, expected.rate),
                           1e-10, "point %zu", k);
    }
}

/* The activation fields, in MV/cm, are the quartile means of the published distribution. */
Test(standard_models, ferroelectric_domains_switch_exponentially_and_stay) {
    static const double activation_fields[] = {1.48, 1.71, 1.91, 2.25};
    const dn_trace *t = simulate_response("ferroelectric", "constant:2,1us", 1e-6);
    double current = 2e-9;
    for (size_t i = 0; i < DN_ARRAY_LENGTH(activation_fields); i++) {
        const double tau = 446e-9 * exp(pow(activation_fields[i] / 2, 4.24));
        cr_expect_float_eq(t->outputs[i][1], 1 - 2 * exp(-1e-6 / tau), 2e-3);
        current += 1e-8 * 0.2272 / 4 * 2 * exp(-1e-6 / tau) / tau;
    }
    cr_expect_float_eq(t->outputs[4][1] / current, 1, 1e-3);
    cr_expect_float_eq(simulate_response("ferroelectric", "constant:0,1e8s", 1e8)->outputs[0][1],
                       -1, 1e-12);
}

static double compute_bernards_current(double gate, double drain) {
    if (drain <= gate - 1.23)
        return -1.2e-4 * pow(gate - 1.23, 2) / (2 * 1.23);
    if (drain < gate)
        return 1.2e-4 * (1 - (gate - drain / 2) / 1.23) * drain;
    return 1.2e-4 * (drain - gate * gate / (2 * 1.23));
}

Test(standard_models, bernards_has_the_published_regions_and_step_response) {
    static const double drain_voltages[] = {-1, -0.2, 0.9};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(drain_voltages); i++) {
        const dn_trace *t = simulate_response(format_text("bernards:V_ds=%g", drain_voltages[i]),
                                              "constant:0.5,0.3s", 0.1);
        for (size_t k = 0; k < t->length; k++) {
            const double remainder = 0.5 * exp(-t->time[k] / 0.1);
            cr_expect_float_eq(t->outputs[1][k],
                               compute_bernards_current(0.5 - remainder, drain_voltages[i]) -
                                   0.5 * 1e-6 * remainder / 0.1,
                               1e-12);
        }
    }
}

/* At 20 MHz the junction and diffusion charges carry much of the current. */
Test(standard_models, diode_agrees_with_ngspice) {
    enum { SAMPLE_COUNT = 50 };
    write_temporary_file(
        "diode.cir", "diode\nv1 a 0 sin(0 0.55 20meg)\nd1 a 0 d\n"
                     ".model d d is=4.352n n=1.906 cjo=20p vj=0.75 m=0.42 fc=0.5 tt=3.48n\n"
                     ".options reltol=1e-7 abstol=1e-15 method=gear\n.control\ntran 1n 50n 0 5p\n"
                     "linearize\nwrdata current.txt -i(v1)\nquit\n.endc\n.end\n");
    cr_assert_eq(run_shell("ngspice -b diode.cir").status, 0);
    char *text = (char *)read_text_file(get_temporary_path("current.txt"));
    double expected[SAMPLE_COUNT];
    for (int i = 0; i < 2 * SAMPLE_COUNT; i++)
        expected[i / 2] = strtod(text, &text);
    const dn_trace *t =
        simulate_response("diode:Cj0=20p,Vj=0.75,M=0.42", "sine:0.55,20MHz,1", 1e-11);
    double actual[SAMPLE_COUNT];
    for (size_t k = 0; k < SAMPLE_COUNT; k++)
        actual[k] = t->outputs[0][100 * k];
    cr_expect_lt(compute_max_relative_error(expected + 1, actual + 1, SAMPLE_COUNT - 1), 2e-3);
}
