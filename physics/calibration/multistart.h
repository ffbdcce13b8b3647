/* multistart.h: a global search in generations of starts, each pruned by successive halving. */
#ifndef DN_PHYSICS_CALIBRATION_MULTISTART_H
#define DN_PHYSICS_CALIBRATION_MULTISTART_H

#include "physics/calibration/estimate.h"

typedef struct {
    dn_segment_list segments; /* a subsample of the data */
    double cost_limit;        /* in the units of dn_compute_budget */
    const dn_parameter_estimate
        *previous;      /* optional: replaces the given values as the first start */
    bool adds_resistor; /* every start gets a series resistor, which the problem does not have */
} dn_multistart_options;

bool dn_is_search_complete(const dn_calibration_problem *problem,
                           const dn_parameter_estimate *best);

/* Ends at the cost limit, or as soon as the search is complete. best->initial_states is
 * allocated in `arena`. best->cost is that of the search, and best->errors is infinite if all
 * starts diverged. */
dn_status dn_run_multistart(const dn_calibration_problem *problem,
                            const dn_multistart_options *options, dn_arena *arena,
                            dn_parameter_estimate *best, dn_error *err);

#endif
