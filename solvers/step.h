/* step.h: one fixed step of a system with its stepper, recorded on a tape. */
#ifndef DN_SOLVERS_STEP_H
#define DN_SOLVERS_STEP_H

#include "solvers/system.h"

/* The tape inputs of a step. The system's inputs are linear from start_inputs to end_inputs. */
typedef struct {
    dn_value state, step_size, start_inputs, end_inputs, dropout_mask;
} dn_step_inputs;

dn_step_inputs dn_record_step_inputs(dn_graph *graph, const dn_system *system);

/* Records the state after the step, clamped to its bounds. */
dn_value dn_record_step(dn_graph *graph, const dn_system *system, const dn_step_inputs *step);

/* As dn_record_step, with compensated summation. *carry is the rounding error of earlier steps and
 * is replaced by its new value. Without it, a slow float state would not change in a short step. */
dn_value dn_record_compensated_step(dn_graph *graph, const dn_system *system,
                                    const dn_step_inputs *step, dn_value *carry);

#endif
