/* adjoint_step.h: one step of an adjoint sweep, recorded on a tape. */
#ifndef DN_SOLVERS_ADJOINT_STEP_H
#define DN_SOLVERS_ADJOINT_STEP_H

#include "solvers/step_row.h"

typedef struct {
    dn_step_row_inputs row;
    dn_value next_state; /* the state after the step (before it, for the continuous adjoint) */
    dn_value loss;       /* the squared residuals of the row */
    dn_value adjoint_in, adjoint_out; /* d loss / d state after the step (input) and before it */
    dn_executor executor;
} dn_adjoint_step;

typedef enum {
    DN_ADJOINT_NONE,
    DN_ADJOINT_DISCRETE,  /* the forward step, with its reverse sweep as the backward section */
    DN_ADJOINT_CONTINUOUS /* from the state after the step back to the one before it */
} dn_adjoint_kind;

dn_status dn_adjoint_step_init(dn_adjoint_step *step, const dn_system *system, dn_adjoint_kind kind,
                               const dn_executor_options *options, dn_arena *arena, dn_error *err);

#endif
