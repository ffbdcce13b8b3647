/* test_benchmark_series.c: the benchmark series against their defining equations. */
#include "reservoir/tasks/draw.h"
#include "tests/support/device.h"

#include <math.h>

static dn_task *task;
static dn_arena arena;

static dn_task_dataset draw_dataset(dn_task_options options) {
    dn_task_dataset dataset;
    dn_task_destroy(task);
    ASSERT_OK(dn_task_create(&options, &task, &err));
    ASSERT_OK(dn_task_draw_dataset(task, 3, &arena, &dataset, &err));
    return dataset;
}

Test(benchmark_series, narma10_follows_its_recursion_and_stays_bounded) {
    const dn_task_dataset dataset =
        draw_dataset((dn_task_options){DN_TASK_NARMA10, .step_count = 100000});
    const double *u = dataset.sequences->inputs, *y = dataset.targets;
    for (size_t k = 10; k < dataset.row_count; k++) {
        double sum = 0;
        for (size_t delay = 1; delay <= 10; delay++)
            sum += y[k - delay];
        const double next = 0.3 * y[k - 1] + 0.05 * y[k - 1] * sum + 1.5 * u[k] * u[k - 9] + 0.1;
        if (!(fabs(y[k] - next) < 1e-12 && y[k] <= 1 && u[k] >= 0 && u[k] <= 0.5))
            cr_assert_fail("step %zu: input %g, target %g", k, u[k], y[k]);
    }
}

static double measure_henon_noise(dn_henon_variant variant) {
    const dn_task_dataset dataset =
        draw_dataset((dn_task_options){DN_TASK_HENON, .variant = variant});
    const double *x = dataset.sequences->inputs;
    double squares = 0;
    for (size_t k = 1; k < dataset.row_count; k++)
        squares += pow(dataset.targets[k] - (1 - 1.4 * x[k] * x[k] + 0.3 * x[k - 1]), 2);
    return sqrt(squares / (double)dataset.row_count);
}

Test(benchmark_series, henon_has_the_noise_of_its_variant) {
    cr_expect_lt(measure_henon_noise(DN_HENON_CLEAN), 1e-14);
    cr_expect_float_eq(measure_henon_noise(DN_HENON_GUARDED), 0.048, 0.004);
    cr_expect_gt(measure_henon_noise(DN_HENON_OBSERVED), 0.1);
}

Test(benchmark_series, mackey_glass_solves_its_delay_equation) {
    const dn_task_dataset dataset =
        draw_dataset((dn_task_options){DN_TASK_MACKEY_GLASS, .horizon = 7});
    const double *x = dataset.sequences->inputs;
    double maximum = 0;
    for (size_t k = 17; k + 7 < dataset.row_count; k++) {
        const double derivative = 0.2 * x[k - 17] / (1 + pow(x[k - 17], 10)) - 0.1 * x[k];
        cr_assert(fabs((x[k + 1] - x[k - 1]) / 2 - derivative) < 0.003 &&
                  dataset.targets[k] == x[k + 7]);
        maximum = fmax(maximum, x[k]);
    }
    cr_expect_float_eq(maximum, 1.31, 0.03);
}

Test(benchmark_series, memory_targets_are_orthogonal) {
    const dn_task_dataset dataset =
        draw_dataset((dn_task_options){DN_TASK_MEMORY, .step_count = 2000});
    double max_correlation = 0;
    for (size_t i = 0; i < dataset.output_count; i++)
        for (size_t j = 0; j < i; j++) {
            double product_sum = 0, first_squares = 0, second_squares = 0;
            for (const double *y = dataset.targets;
                 y < dataset.targets + dataset.row_count * dataset.output_count;
                 y += dataset.output_count) {
                product_sum += y[i] * y[j];
                first_squares += y[i] * y[i];
                second_squares += y[j] * y[j];
            }
            max_correlation =
                fmax(max_correlation, fabs(product_sum) / sqrt(first_squares * second_squares));
        }
    cr_expect_lt(max_correlation, 0.2);
}
