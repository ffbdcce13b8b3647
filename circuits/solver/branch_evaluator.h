/* branch_evaluator.h: evaluates all branches of a topology, vectorised over those that share a
 * model. */
#ifndef DN_CIRCUITS_SOLVER_BRANCH_EVALUATOR_H
#define DN_CIRCUITS_SOLVER_BRANCH_EVALUATOR_H

#include "circuits/solver/branch_tape.h"
#include "circuits/solver/topology.h"

typedef struct dn_branch_group dn_branch_group;

/* State arrays have `state_count` values, ordered by group. All other arrays are [branch]. */
typedef struct {
    const dn_topology *topology;
    size_t state_count;
    double *initial_states;
    double *min_state_scales; /* lower bounds of the scales that state errors are divided by */
    double *gains, *inverse_time_scales, *time_steps;
    dn_branch_group *groups; /* [device] */
} dn_branch_evaluator;

/* The operands of a step kernel; see dn_branch_operand. */
typedef struct {
    const double *state, *trial;
    const double *start, *middle, *end;
} dn_branch_step_inputs;

/* Allocates from `arena`. `topology` must outlive the evaluator. */
dn_status dn_branch_evaluator_init(dn_branch_evaluator *evaluator, const dn_topology *topology,
                                   int thread_count, dn_arena *arena, dn_error *err);

void dn_branch_evaluator_compute_currents(const dn_branch_evaluator *evaluator,
                                          const double *states, const double *voltages,
                                          double *currents, double *conductances);

/* Runs any kernel except DN_BRANCH_KERNEL_CURRENT over `time_step` seconds, into `states` [out]. */
void dn_branch_evaluator_step(dn_branch_evaluator *evaluator, dn_branch_kernel kernel,
                              const dn_branch_step_inputs *inputs, double time_step,
                              double *states);

#endif
