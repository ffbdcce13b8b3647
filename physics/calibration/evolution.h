/* evolution.h: a search without gradients, which abrupt switching and thresholds do not stall. */
#ifndef DN_PHYSICS_CALIBRATION_EVOLUTION_H
#define DN_PHYSICS_CALIBRATION_EVOLUTION_H

#include "physics/calibration/starts.h"

/* One independent population. */
typedef struct {
    const dn_start_distribution *distribution;
    dn_segment_list segments;
    const dn_parameter_estimate *best; /* so far, on `segments` */
    bool is_local;     /* the starts are drawn around `best`, which then has a finite error */
    bool is_reversed;  /* the polarity of every member */
    double cost_limit; /* in the units of dn_compute_budget; 0 only screens the starts */
    dn_random random;
} dn_island_options;

/* Draws and screens random starts, and improves the best of them by differential evolution.
 * results[0] is the best member, and has the cost of the whole search. The others of
 * results[result_count] are among the next best starts. The caller allocates their initial_states.
 */
dn_status dn_evolve_island(const dn_island_options *options, dn_parameter_estimate *results,
                           size_t result_count, dn_error *err);

#endif
