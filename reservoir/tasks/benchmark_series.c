/* benchmark_series.c: the benchmark series that a seed generates. */
#include "reservoir/tasks/benchmark_series.h"

#include "dynode/error.h"
#include "reservoir/tasks/legendre_term.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The nonlinear targets of `memory` are the products of 2 and of 3 of the latest inputs. */
enum { PAIR_DELAYS = 10, TRIPLE_DELAYS = 5, PAIR_COUNT = 55, TRIPLE_COUNT = 35 };
enum { MEMORY_OUTPUTS = DN_MEMORY_DELAYS + PAIR_COUNT + TRIPLE_COUNT };

typedef struct {
    const dn_task_options *options;
    size_t step_count;
    double *u, *y; /* input and target; `u` has capacity for the horizon too */
    dn_random random;
} series_generator;

static double draw_uniform(series_generator *generator, double minimum, double maximum) {
    return minimum + (maximum - minimum) * dn_random_draw_uniform(&generator->random);
}

static double get_delayed(const double *values, size_t k, size_t delay) {
    return k < delay ? 0 : values[k - delay];
}

/* The second-order nonlinear dynamic system of Du et al. 2017. */
static void generate_sonds(series_generator *generator) {
    for (size_t k = 0; k < generator->step_count; k++) {
        const double u = generator->u[k] = draw_uniform(generator, 0, 0.5),
                     last = get_delayed(generator->y, k, 1);
        generator->y[k] =
            0.4 * last + 0.4 * last * get_delayed(generator->y, k, 2) + 0.6 * u * u * u + 0.1;
    }
}

/* The recursion can diverge, so an input that would give y > 1 is redrawn from a smaller range. */
static void generate_narma10(series_generator *generator) {
    for (size_t k = 0; k < generator->step_count; k++) {
        double sum = 0;
        for (size_t delay = 1; delay <= 10; delay++)
            sum += get_delayed(generator->y, k, delay);
        const double autoregressive_part =
            get_delayed(generator->y, k, 1) * (0.3 + 0.05 * sum) + 0.1;
        generator->u[k] = draw_uniform(generator, 0, 0.5);
        if (autoregressive_part + 1.5 * generator->u[k] * get_delayed(generator->u, k, 9) > 1)
            generator->u[k] = draw_uniform(
                generator, 0, (1 - autoregressive_part) / (1.5 * get_delayed(generator->u, k, 9)));
        generator->y[k] =
            autoregressive_part + 1.5 * generator->u[k] * get_delayed(generator->u, k, 9);
    }
}

/* Mohamed et al. print the map without its constant. */
static double iterate_henon(double x, double previous) { return 1 - 1.4 * x * x + 0.3 * previous; }

static bool is_henon_divergent(double x, double previous) {
    for (int i = 0; i < 10; i++) {
        const double next = iterate_henon(x, previous);
        previous = x;
        x = next;
        if (fabs(x) > 2)
            return true;
    }
    return false;
}

static const double henon_noise = 0.05;

/* Noise of this amplitude would make every orbit diverge, so divergent draws are rejected. */
static double add_guarded_noise(series_generator *generator, double clean, double previous) {
    for (int attempt = 0; attempt < 100; attempt++) {
        const double noisy = clean + henon_noise * dn_random_draw_normal(&generator->random);
        if (!is_henon_divergent(noisy, previous))
            return noisy;
    }
    return clean;
}

static void generate_henon(series_generator *generator) {
    enum { TRANSIENT_STEPS = 100 };
    const dn_henon_variant variant = generator->options->variant;
    const double start = variant == DN_HENON_GUARDED ? 0 : 0.1;
    double x = draw_uniform(generator, -start, start),
           previous = draw_uniform(generator, -start, start);
    for (size_t k = 0; k <= TRANSIENT_STEPS + generator->step_count; k++) {
        const double next = iterate_henon(x, previous);
        previous = x;
        x = variant == DN_HENON_GUARDED ? add_guarded_noise(generator, next, previous) : next;
        if (k >= TRANSIENT_STEPS)
            generator->u[k - TRANSIENT_STEPS] =
                x + (variant == DN_HENON_OBSERVED
                         ? henon_noise * dn_random_draw_normal(&generator->random)
                         : 0);
    }
    memcpy(generator->y, generator->u + 1, generator->step_count * sizeof(double));
}

static double compute_mackey_glass_derivative(double x, double delayed) {
    return 0.2 * delayed / (1 + pow(delayed, 10)) - 0.1 * x;
}

/* With a delay of 17, by Heun's method in steps of 0.1, sampled at whole times. */
static void generate_mackey_glass(series_generator *generator) {
    enum { SUBSTEP_COUNT = 10, DELAY = 17 * SUBSTEP_COUNT, TRANSIENT_STEPS = 500 };
    const double h = 1.0 / SUBSTEP_COUNT;
    double history[DELAY], x = draw_uniform(generator, 0.9, 1.3);
    for (size_t i = 0; i < DELAY; i++)
        history[i] = x;
    for (size_t i = 0; i < (TRANSIENT_STEPS + generator->step_count + generator->options->horizon) *
                               SUBSTEP_COUNT;
         i++) {
        if (i % SUBSTEP_COUNT == 0 && i / SUBSTEP_COUNT >= TRANSIENT_STEPS)
            generator->u[i / SUBSTEP_COUNT - TRANSIENT_STEPS] = x;
        const double derivative = compute_mackey_glass_derivative(x, history[i % DELAY]);
        history[i % DELAY] = x;
        x += h / 2 *
             (derivative +
              compute_mackey_glass_derivative(x + h * derivative, history[(i + 1) % DELAY]));
    }
    memcpy(generator->y, generator->u + generator->options->horizon,
           generator->step_count * sizeof(double));
}

static const double lorenz_step = 0.02;

static void compute_lorenz_derivative(const double *x, double *derivative) {
    derivative[0] = 10 * (x[1] - x[0]);
    derivative[1] = x[0] * (28 - x[2]) - x[1];
    derivative[2] = x[0] * x[1] - 8.0 / 3 * x[2];
}

/* One step of the classical Runge-Kutta method. */
static void advance_lorenz(double *x, double h) {
    static const double nodes[] = {0, 0.5, 0.5, 1}, weights[] = {1, 2, 2, 1};
    double derivative[3] = {0}, increment[3] = {0}, point[3];
    for (int stage = 0; stage < 4; stage++) {
        for (int i = 0; i < 3; i++)
            point[i] = x[i] + h * nodes[stage] * derivative[i];
        compute_lorenz_derivative(point, derivative);
        for (int i = 0; i < 3; i++)
            increment[i] += h * weights[stage] / 6 * derivative[i];
    }
    for (int i = 0; i < 3; i++)
        x[i] += increment[i];
}

static void generate_lorenz(series_generator *generator) {
    enum { SUBSTEP_COUNT = 4, TRANSIENT_STEPS = 1500 };
    const bool is_closed_loop = generator->options->is_closed_loop;
    double x[3];
    for (int i = 0; i < 3; i++)
        x[i] = draw_uniform(generator, -10, 10);
    for (int i = 0; i < TRANSIENT_STEPS * SUBSTEP_COUNT; i++)
        advance_lorenz(x, lorenz_step / SUBSTEP_COUNT);
    for (size_t k = 0; k < generator->step_count; k++) {
        if (is_closed_loop) {
            memcpy(generator->u + 3 * k, x, sizeof x);
        } else {
            generator->u[k] = x[0];
            generator->y[k] = x[2];
        }
        for (int i = 0; i < SUBSTEP_COUNT; i++)
            advance_lorenz(x, lorenz_step / SUBSTEP_COUNT);
        if (is_closed_loop)
            memcpy(generator->y + 3 * k, x, sizeof x);
    }
}

/* That of Mackey-Glass was measured on this generator, from the divergence of two orbits. */
double dn_get_lyapunov_exponent(dn_task_kind kind) {
    return kind == DN_TASK_LORENZ         ? 0.906 * lorenz_step
           : kind == DN_TASK_MACKEY_GLASS ? 0.005
                                          : NAN;
}

static void list_terms(dn_legendre_term terms[MEMORY_OUTPUTS]) {
    for (size_t i = 1; i <= DN_MEMORY_DELAYS; i++)
        *terms++ = (dn_legendre_term){1, {i}};
    for (size_t i = 0; i < PAIR_DELAYS; i++)
        for (size_t j = i; j < PAIR_DELAYS; j++)
            *terms++ = (dn_legendre_term){2, {i, j}};
    for (size_t i = 0; i < TRIPLE_DELAYS; i++)
        for (size_t j = i; j < TRIPLE_DELAYS; j++)
            for (size_t k = j; k < TRIPLE_DELAYS; k++)
                *terms++ = (dn_legendre_term){3, {i, j, k}};
}

static void generate_memory(series_generator *generator) {
    dn_legendre_term terms[MEMORY_OUTPUTS];
    list_terms(terms);
    for (size_t k = 0; k < generator->step_count; k++) {
        generator->u[k] = draw_uniform(generator, -1, 1);
        for (size_t i = 0; i < MEMORY_OUTPUTS; i++)
            generator->y[k * MEMORY_OUTPUTS + i] =
                dn_evaluate_legendre_term(&terms[i], generator->u, k);
    }
}

static const struct {
    void (*generate)(series_generator *generator);
    dn_value_range range;
} generators[] = {
    [DN_TASK_SONDS] = {generate_sonds, {0, 0.5}},
    [DN_TASK_HENON] = {generate_henon, {0, 0}},
    [DN_TASK_NARMA10] = {generate_narma10, {0, 0.5}},
    [DN_TASK_MACKEY_GLASS] = {generate_mackey_glass, {0, 0}},
    [DN_TASK_MEMORY] = {generate_memory, {-1, 1}},
    [DN_TASK_LORENZ] = {generate_lorenz, {0, 0}},
};

/* Such as "u0*u3". */
static const char *format_term_name(const dn_legendre_term *term, dn_arena *arena) {
    char name[DN_IDENTIFIER_SIZE] = "";
    for (size_t i = 0; i < term->degree; i++)
        snprintf(name + strlen(name), sizeof name - strlen(name), "%su%zu", i ? "*" : "",
                 term->delays[i]);
    return dn_arena_copy(arena, name, sizeof name, 1);
}

void dn_init_benchmark_task(dn_task *task) {
    const bool is_memory = task->options.kind == DN_TASK_MEMORY;
    dn_task_dataset *dataset = &task->dataset;
    *dataset = (dn_task_dataset){
        .sequence_count = 1, .fold_count = 1, .row_count = task->options.step_count};
    const bool is_lorenz_state =
        task->options.kind == DN_TASK_LORENZ && task->options.is_closed_loop;
    dataset->channel_count = is_lorenz_state ? 3 : 1;
    dataset->output_count = is_memory ? MEMORY_OUTPUTS : dataset->channel_count;
    dataset->known_range = generators[task->options.kind].range;
    dataset->output_names = DN_NEW(&task->arena, const char *, dataset->output_count);
    task->signals = (dn_signals){1, !is_memory, {{"input", ""}}, {{"target", ""}}};
    if (is_lorenz_state)
        task->signals = (dn_signals){3, 0, {{"x", ""}, {"y", ""}, {"z", ""}}};
    dn_legendre_term terms[MEMORY_OUTPUTS];
    list_terms(terms);
    for (size_t i = 0; dataset->output_names && i < dataset->output_count; i++)
        dataset->output_names[i] = is_memory         ? format_term_name(&terms[i], &task->arena)
                                   : is_lorenz_state ? task->signals.inputs[i].name
                                                     : "target";
}

dn_status dn_generate_benchmark_dataset(const dn_task *task, uint64_t seed, dn_arena *arena,
                                        dn_task_dataset *out, dn_error *err) {
    const dn_task_options *options = &task->options;
    series_generator generator = {options, options->step_count,
                                  .random =
                                      dn_create_reservoir_random_stream(seed, DN_RANDOM_TASK, 0)};
    *out = task->dataset;
    generator.u =
        DN_NEW(arena, double, (generator.step_count + options->horizon + 1) * out->channel_count);
    generator.y = out->targets = DN_NEW(arena, double, generator.step_count * out->output_count);
    out->sequences = DN_NEW(arena, dn_input_sequence, 1);
    out->roles = DN_NEW(arena, unsigned char, generator.step_count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    generators[options->kind].generate(&generator);
    out->sequences[0] = (dn_input_sequence){.length = generator.step_count, .inputs = generator.u};
    const size_t first_test =
        (size_t)round((1 - options->test_fraction) * (double)generator.step_count);
    for (size_t k = dn_compute_washout_length(generator.step_count); k < generator.step_count; k++)
        out->roles[k] = k < first_test ? DN_ROW_TRAINING : DN_ROW_TEST;
    return DN_OK;
}
