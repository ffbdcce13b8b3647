/* test_least_squares.c: solutions against their optimality conditions and closed forms. */
#include "base/random.h"
#include "solvers/least_squares.h"
#include "tests/support/device.h"

#include <math.h>
#include <string.h>

enum { ROW_COUNT = 60, MAX_FEATURE_COUNT = 80 };

static double x[ROW_COUNT * MAX_FEATURE_COUNT], y[ROW_COUNT], w[MAX_FEATURE_COUNT];

static double solve_ridge(size_t feature_count, double ridge) {
    static double copy[ROW_COUNT * MAX_FEATURE_COUNT];
    memcpy(copy, x, sizeof x);
    ASSERT_OK(dn_solve_least_squares(&(dn_regression_data){ROW_COUNT, feature_count, 1, copy, y},
                                     &ridge, w, &err));
    return ridge;
}

static void generate_data(size_t feature_count, double noise) {
    dn_random random = dn_random_create_stream(1, feature_count);
    for (size_t i = 0; i < ROW_COUNT * feature_count; i++)
        x[i] = dn_random_draw_normal(&random);
    for (size_t r = 0; r < ROW_COUNT; r++)
        y[r] = 2 * x[r * feature_count] + noise * dn_random_draw_normal(&random);
}

Test(least_squares, the_ridge_gradient_vanishes_for_tall_and_wide_matrices) {
    for (size_t feature_count = 5; feature_count <= MAX_FEATURE_COUNT; feature_count *= 4) {
        generate_data(feature_count, 1);
        solve_ridge(feature_count, 3);
        for (size_t i = 0; i < feature_count; i++) {
            double gradient = 3 * w[i];
            for (size_t r = 0; r < ROW_COUNT; r++) {
                double residual = -y[r];
                for (size_t j = 0; j < feature_count; j++)
                    residual += x[r * feature_count + j] * w[j];
                gradient += residual * x[r * feature_count + i];
            }
            cr_assert_float_eq(gradient, 0, 1e-10);
        }
    }
}

Test(least_squares, duplicate_columns_get_equal_weights) {
    generate_data(3, 0);
    for (size_t r = 0; r < ROW_COUNT; r++) {
        x[3 * r + 1] = x[3 * r];
        x[3 * r + 2] = 0;
    }
    solve_ridge(3, 0);
    cr_expect(fabs(w[0] - 1) < 1e-12 && fabs(w[1] - 1) < 1e-12 && w[2] == 0);
}

Test(least_squares, cross_validation_selects_a_ridge_only_for_noisy_data) {
    generate_data(30, 0);
    cr_expect_lt(solve_ridge(30, -1), 1e-4);
    cr_expect_float_eq(w[0], 2, 1e-5);
    generate_data(30, 2);
    cr_expect_gt(solve_ridge(30, -1), 3);
}
