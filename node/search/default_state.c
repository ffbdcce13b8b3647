/* default_state.c: scoring free runs whose initial state is known only from a short warm-up. */
#include "node/search/default_state.h"

#include <math.h>
#include <string.h>

/* A user's warm-up may be short or long: so many rows, or this fraction of a trace. */
enum { SHORT_WARMUP_ROW_COUNT = 20, WARMUP_COUNT = 2 };
static const double LONG_WARMUP_FRACTION = 0.2;
static const double MIN_EVIDENCE_RATIO = 2; /* of the squared residuals in the warm-up */

typedef struct {
    double warmups[WARMUP_COUNT], fractions[WARMUP_COUNT], total;
} residual_sums;

static void sum_squared_residuals(const dn_training_context *t, size_t samples_per_row,
                                  residual_sums *sums) {
    for (size_t p = 0, sample = 0; p < t->segments.count; p++) {
        const double length = (double)t->segments.items[p].trace.length;
        sums[p].fractions[0] =
            fmin(SHORT_WARMUP_ROW_COUNT * (double)samples_per_row / length, LONG_WARMUP_FRACTION);
        sums[p].fractions[1] = LONG_WARMUP_FRACTION;
        for (size_t k = 0; k < t->segments.items[p].trace.length; k++, sample++) {
            const double square = pow(dn_training_get_residual(t, sample, 0), 2);
            for (size_t i = 0; i < WARMUP_COUNT; i++)
                sums[p].warmups[i] += (double)k < sums[p].fractions[i] * length ? square : 0;
            sums[p].total += square;
        }
    }
}

static void run_from_default_state(dn_training_context *t, bool is_periodic) {
    const size_t state_count = t->model->info.state_count;
    for (size_t i = 0; i < t->segments.count * state_count; i++)
        t->initial_states[i] = t->model->states[i % state_count].initial;
    dn_training_evaluate(t);
    if (!is_periodic)
        return;
    for (size_t p = 0, row_count = 0; p < t->segments.count; p++) {
        row_count += t->step_table.windows[p].row_count;
        memcpy(t->initial_states + p * state_count, t->states + (row_count - 1) * state_count,
               state_count * sizeof(double));
    }
    dn_training_evaluate(t);
}

dn_status dn_compare_with_default_state(dn_training_context *t, const dn_training_data *data,
                                        double *ratio, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    const size_t count = t->segments.count;
    residual_sums *fitted = DN_NEW(&arena, residual_sums, count),
                  *by_default = DN_NEW(&arena, residual_sums, count);
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    sum_squared_residuals(t, data->samples_per_row, fitted);
    run_from_default_state(t, data->is_periodic);
    sum_squared_residuals(t, data->samples_per_row, by_default);
    *ratio = 1;
    for (size_t i = 0; i < WARMUP_COUNT; i++) {
        double fitted_sum = 0, predicted_sum = 0;
        for (size_t p = 0; p < count; p++) {
            const double expected = fitted[p].warmups[i] + fitted[p].fractions[i] * fitted[p].total;
            const bool is_revealed = by_default[p].warmups[i] > MIN_EVIDENCE_RATIO * expected;
            fitted_sum += fitted[p].total;
            predicted_sum += is_revealed ? fitted[p].total : by_default[p].total;
        }
        *ratio *= pow(fmax(predicted_sum / fitted_sum, 1), 0.5 / WARMUP_COUNT);
    }
    return DN_OK;
}
