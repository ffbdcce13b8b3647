/* budget.h: a budget in estimated operations rather than time, so that a fit is reproducible. */
#ifndef DN_TRAINING_BUDGET_H
#define DN_TRAINING_BUDGET_H

#include "dynode/fit.h"

#include <omp.h>

/* One unit of cost is about a second on one fast core. Threads may share a budget. */
typedef struct {
    const dn_fit_options *options;
    double planned_cost, consumed_cost;
    double best_error;
    bool is_interrupted;
    omp_lock_t lock;
} dn_compute_budget;

void dn_budget_init(dn_compute_budget *budget, const dn_fit_options *options, double planned_cost);
void dn_budget_free(dn_compute_budget *budget);

/* Adds `cost` and reports progress; held_out_error may be NaN. Returns false once cancelled. */
bool dn_budget_consume(void *budget, double cost, double held_out_error);

/* The cost that a search over sample_count samples may incur. */
double dn_get_cost_limit(dn_effort effort, size_t sample_count);

#endif
