/* trend.c: comparing the states early and late in a rollout. */
#include "node/search/trend.h"

#include <math.h>

/* In standard deviations of the state; a straight line changes by 2.6. */
static const double MAX_CHANGE = 1.5;

bool dn_has_trending_state(const dn_training_context *t, size_t state_count) {
    const size_t row_count = t->step_table.row_count;
    for (size_t i = 0; i < state_count; i++) {
        dn_moments all = {0}, quarters[4] = {0};
        for (size_t row = 0; row < row_count; row++) {
            const double value = t->states[row * t->model->info.state_count + i];
            dn_moments_add(&all, value);
            dn_moments_add(&quarters[4 * row / row_count], value);
        }
        if (fabs(quarters[3].mean - quarters[0].mean) >
            MAX_CHANGE * dn_get_standard_deviation(&all))
            return true;
    }
    return false;
}
