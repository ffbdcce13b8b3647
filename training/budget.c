/* budget.c: the compute budget, and progress reports from several threads. */
#include "training/budget.h"

#include <math.h>

void dn_budget_init(dn_compute_budget *budget, const dn_fit_options *options, double planned_cost) {
    *budget =
        (dn_compute_budget){.options = options, .planned_cost = planned_cost, .best_error = NAN};
    omp_init_lock(&budget->lock);
}

void dn_budget_free(dn_compute_budget *budget) { omp_destroy_lock(&budget->lock); }

bool dn_budget_consume(void *context, double cost, double held_out_error) {
    dn_compute_budget *budget = context;
    omp_set_lock(&budget->lock);
    budget->consumed_cost += cost;
    budget->best_error =
        isfinite(held_out_error) ? fmin(budget->best_error, held_out_error) : budget->best_error;
    if (!dn_update_progress(&budget->options->progress,
                            fmin(budget->consumed_cost / budget->planned_cost, 1),
                            budget->best_error))
        budget->is_interrupted = true;
    bool should_continue = !budget->is_interrupted;
    omp_unset_lock(&budget->lock);
    return should_continue;
}

double dn_get_cost_limit(dn_effort effort, size_t sample_count) {
    static const double factors[] = {
        [DN_EFFORT_NORMAL] = 1, [DN_EFFORT_QUICK] = 0.2, [DN_EFFORT_HIGH] = 9};
    const double size = (double)sample_count;
    double cost = size < 30000 ? fmin(fmax(12 * size / 5000, 12), 25) : 25 * sqrt(size / 30000);
    return fmin(factors[effort] * cost, 400);
}
