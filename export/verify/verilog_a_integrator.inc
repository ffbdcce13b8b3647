/* Solves the contributions of one Verilog-A module. With a number of steps per sample as its
 * argument it prints time and outputs, and without one a DC sweep. The generated lines above define
 * the stimulus, the biases, and the input and output nodes. analysis() is left undefined. */
#include "module.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NODE(name) node_##name,
enum { NODES(NODE) N, node_GND = N, node_UNUSED };
#define ARRAY_LENGTH(array) (int)(sizeof(array) / sizeof *(array))

static double voltages[N + 2], currents[N + 1], charges[N + 1], current_time;
static double weight, history[N]; /* d charge / dt = weight * charge + history */
static int is_driven[N + 2], is_transient;

#define ACROSS(plus, minus, ...) (voltages[node_##plus] - voltages[node_##minus])
#define V(...) ACROSS(__VA_ARGS__, GND, )
#define ddt(charge) (sums = charges, charge)
#define CONTRIBUTE(plus, minus, expression)                                                        \
    do {                                                                                           \
        double *sums = currents;                                                                   \
        const double value = expression;                                                           \
        sums[node_##plus] += value;                                                                \
        sums[node_##minus] -= value;                                                               \
    } while (0)
#define PARAMETER(name, value) const double name = strcmp(#name, "preset") ? value : is_transient
#define white_noise(density, name) 0
#define $temperature() TEMPERATURE
#define $abstime() current_time
#define ln log
#define abs fabs
#define max fmax

static void evaluate_residuals(double *residuals) {
    memset(currents, 0, sizeof currents);
    memset(charges, 0, sizeof charges);
    BEHAVIOUR
    for (int i = 0; i < N; i++)
        residuals[i] = currents[i] + weight * charges[i] + history[i];
}

/* Gauss-Jordan elimination; the solution replaces column N. */
static void solve_linear_system(double a[N][N + 1]) {
    for (int i = 0; i < N; i++) {
        for (int row = i + 1; row < N; row++)
            for (int k = N, swap = fabs(a[row][i]) > fabs(a[i][i]); swap && k >= i; k--) {
                const double saved = a[i][k];
                a[i][k] = a[row][k];
                a[row][k] = saved;
            }
        for (int k = N; k >= i; k--)
            a[i][k] /= a[i][i];
        for (int row = 0; row < N; row++)
            for (int k = N; row != i && k >= i; k--)
                a[row][k] -= a[row][i] * a[i][k];
    }
}

/* At an operating point the step is limited, and the limit halves whenever it reverses. */
static int solve_newton(double *residuals, double relative_increment) {
    double max_step = weight > 0 ? INFINITY : 1, last_step[N] = {0};
    for (int iteration = 0; iteration < 100; iteration++) {
        double a[N][N + 1] = {{0}}, perturbed[N];
        evaluate_residuals(residuals);
        for (int j = 0; j < N; j++) {
            a[j][j] = 1;
            a[j][N] = is_driven[j] ? 0 : residuals[j];
            if (is_driven[j])
                continue;
            const double saved = voltages[j], increment = relative_increment * (1 + fabs(saved));
            voltages[j] += increment;
            evaluate_residuals(perturbed);
            voltages[j] = saved;
            for (int i = 0; i < N; i++)
                a[i][j] = is_driven[i] ? 0 : (perturbed[i] - residuals[i]) / increment;
        }
        solve_linear_system(a);
        double norm = 0, dot_product = 0;
        for (int j = 0; j < N; j++) {
            norm = hypot(norm, a[j][N] / (1 + fabs(voltages[j])));
            dot_product += a[j][N] * last_step[j];
        }
        max_step *= dot_product < 0 ? 0.5 : 1.2;
        int converged = 1;
        for (int j = 0; j < N; j++) {
            voltages[j] -= last_step[j] = a[j][N] * fmin(1, max_step / norm);
            converged &= fabs(a[j][N]) < 1e-6 * (1 + fabs(voltages[j]));
        }
        if (converged) {
            evaluate_residuals(residuals);
            return 1;
        }
    }
    return 0;
}

static const int inputs[] = {INPUTS}, outputs[] = {OUTPUTS};

static void drive_node(int node, double voltage) {
    is_driven[node] = 1;
    voltages[node] = voltage;
}

/* Leaves the voltages unchanged on failure. The second increment serves a fast state, which is
 * closer to its steady state than the first. */
static int solve_point(double *residuals) {
    double guess[N];
    memcpy(guess, voltages, sizeof guess);
    for (int attempt = 0; attempt < 2; attempt++) {
        if (solve_newton(residuals, attempt ? 1e-11 : 1e-7))
            return 1;
        memcpy(voltages, guess, sizeof guess);
    }
    return 0;
}

/* Backward Euler steps of growing length, at time 0, lead past a fold to an operating point. */
static int solve_by_continuation(double *residuals) {
    double step = stimulus[1][0];
    for (int k = 0; k < 200 && step < 1e15 * stimulus[1][0]; k++) {
        evaluate_residuals(residuals);
        weight = 1 / step;
        for (int i = 0; i < N; i++)
            history[i] = -weight * charges[i];
        step *= solve_point(residuals) ? 2 : 0.25;
    }
    weight = 0;
    memset(history, 0, sizeof history);
    return solve_point(residuals);
}

static void exit_unconverged(double abscissa) {
    printf("error: Newton iteration did not converge at %g\n", abscissa);
    exit(1);
}

static void print_row(double abscissa, const double *residuals) {
    printf("%.17g", abscissa);
    for (int i = 0; i < ARRAY_LENGTH(outputs); i++)
        printf(" %.17g", is_driven[outputs[i]] ? residuals[outputs[i]] : voltages[outputs[i]]);
    putchar('\n');
}

static void solve_operating_point(double abscissa) {
    double residuals[N];
    if (!solve_point(residuals) && !solve_by_continuation(residuals))
        exit_unconverged(abscissa);
    print_row(abscissa, residuals);
}

/* One step of the backward differentiation formula of order 2, on uneven steps, within the
 * interval that begins at `sample`. A step that does not converge is bisected. */
static void advance_to(double time, int sample, int depth) {
    enum { MAX_BISECTION_DEPTH = 30 };
    static double previous_step, previous_charges[N];
    const double *from = stimulus[sample], *to = stimulus[sample + 1];
    const double start_time = current_time, step = time - start_time;
    const double ratio = previous_step > 0 ? step / previous_step : 0;
    double start_charges[N], residuals[N];
    memcpy(start_charges, charges, sizeof start_charges);
    weight = (1 + 2 * ratio) / (1 + ratio) / step;
    for (int i = 0; i < N; i++)
        history[i] =
            (ratio * ratio / (1 + ratio) * previous_charges[i] - (1 + ratio) * charges[i]) / step;
    const double fraction = (time - from[0]) / (to[0] - from[0]);
    for (int i = 0; i < ARRAY_LENGTH(inputs); i++)
        drive_node(inputs[i], from[1 + i] + fraction * (to[1 + i] - from[1 + i]));
    current_time = time;
    if (solve_point(residuals)) {
        memcpy(previous_charges, start_charges, sizeof start_charges);
        previous_step = step;
        print_row(time, residuals);
        return;
    }
    if (depth == MAX_BISECTION_DEPTH)
        exit_unconverged(time);
    memcpy(charges, start_charges, sizeof start_charges);
    current_time = start_time;
    advance_to(start_time + step / 2, sample, depth + 1);
    advance_to(time, sample, depth + 1);
}

static void run_transient(int steps_per_sample) {
    for (int i = 0; i < ARRAY_LENGTH(inputs); i++)
        drive_node(inputs[i], stimulus[0][1 + i]);
    solve_operating_point(0);
    for (int sample = 0; sample + 1 < ARRAY_LENGTH(stimulus); sample++) {
        const double start_time = stimulus[sample][0], end_time = stimulus[sample + 1][0];
        /* The steps are shortest just after a sample, where the input slope is discontinuous. */
        for (int step = 1; step <= steps_per_sample; step++) {
            const double fraction = pow((double)step / steps_per_sample, 1.5);
            advance_to(end_time - (1 - fraction) * (end_time - start_time), sample, 0);
        }
    }
}

static void run_dc_sweep(void) {
    for (int i = 0; i < ARRAY_LENGTH(inputs); i++)
        drive_node(inputs[i], stimulus[0][1 + i]);
    for (int k = 0; k < BIAS_COUNT; k++) {
        drive_node(inputs[0], MIN_BIAS + (double)(MAX_BIAS - MIN_BIAS) * k / (BIAS_COUNT - 1));
        solve_operating_point(voltages[inputs[0]]);
    }
}

int main(int argc, char **argv) {
    BIASES
    is_transient = argc > 1;
    if (is_transient)
        run_transient(atoi(argv[1]));
    else
        run_dc_sweep();
    return 0;
}
