/* test_softmax_regression.c: fits against the optimality conditions of both penalties. */
#include "base/random.h"
#include "solvers/softmax_regression.h"
#include "tests/support/device.h"

#include <math.h>

enum { ROW_COUNT = 300, FEATURE_COUNT = 12, CLASS_COUNT = 3 };

static double x[ROW_COUNT][FEATURE_COUNT], w[FEATURE_COUNT + 1][CLASS_COUNT];
static size_t labels[ROW_COUNT];

/* Only the first two features separate the classes, by `separation` standard deviations. */
static double fit_random_data(bool use_l1_penalty, double penalty_weight, double separation) {
    dn_random random = dn_random_create_stream(2, 0);
    for (size_t r = 0; r < ROW_COUNT; r++) {
        labels[r] = dn_random_draw_index(&random, CLASS_COUNT);
        for (size_t i = 0; i < FEATURE_COUNT; i++)
            x[r][i] = dn_random_draw_normal(&random) + (i < 2 && labels[r] == i ? separation : 0);
    }
    const dn_classification_data data = {
        ROW_COUNT, FEATURE_COUNT, CLASS_COUNT, x[0], labels, .use_l1_penalty = use_l1_penalty};
    ASSERT_OK(dn_fit_softmax_regression(&data, &penalty_weight, w[0], &err));
    return penalty_weight;
}

static double compute_entropy_gradient(size_t feature, size_t label) {
    double gradient = 0;
    for (size_t r = 0; r < ROW_COUNT; r++) {
        double odds[CLASS_COUNT], sum = 0;
        for (size_t c = 0; c < CLASS_COUNT; c++) {
            double score = w[FEATURE_COUNT][c];
            for (size_t i = 0; i < FEATURE_COUNT; i++)
                score += w[i][c] * x[r][i];
            sum += odds[c] = exp(score);
        }
        gradient += (odds[label] / sum - (labels[r] == label)) * x[r][feature];
    }
    return gradient;
}

Test(softmax, l2_solution_is_stationary) {
    fit_random_data(false, 5, 2);
    cr_expect_gt(w[0][0], 0.5);
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        for (size_t c = 0; c < CLASS_COUNT; c++)
            cr_assert_float_eq(compute_entropy_gradient(i, c), -5 * w[i][c], 0.2);
}

Test(softmax, l1_zeroes_uninformative_features) {
    fit_random_data(true, 25, 2);
    cr_expect_gt(w[0][0], 0.5);
    cr_expect_float_eq(compute_entropy_gradient(0, 0), -25, 1);
    for (size_t i = 2; i < FEATURE_COUNT; i++)
        for (size_t c = 0; c < CLASS_COUNT; c++)
            cr_assert_eq(w[i][c], 0);
}

Test(softmax, separable_classes_get_a_weaker_penalty_than_noise) {
    cr_expect_lt(10 * fit_random_data(false, -1, 8), fit_random_data(false, -1, 0));
}

static bool cancel_at_second_update(void *context, const dn_progress *progress) {
    cr_assert(progress->fraction >= 0 && progress->fraction <= 1);
    return ++*(int *)context < 2;
}

Test(softmax, the_progress_monitor_cancels_the_fit) {
    fit_random_data(false, 5, 2);
    int update_count = 0;
    const dn_classification_data data = {
        ROW_COUNT, FEATURE_COUNT, CLASS_COUNT,
        x[0],      labels,        .progress = {cancel_at_second_update, &update_count}};
    cr_assert_eq(dn_fit_softmax_regression(&data, &(double){-1}, w[0], NULL), DN_ERR_CANCELLED);
    cr_assert_eq(update_count, 2);
}
