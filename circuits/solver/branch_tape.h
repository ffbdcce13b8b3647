/* branch_tape.h: the kernels that the solver needs from a branch model, as tapes in SI units. */
#ifndef DN_CIRCUITS_SOLVER_BRANCH_TAPE_H
#define DN_CIRCUITS_SOLVER_BRANCH_TAPE_H

#include "model/model.h"

/* The two state operands have one value per state; the others are scalars. */
typedef enum {
    DN_OPERAND_STATE,         /* at the start of the step */
    DN_OPERAND_TRIAL_STATE,   /* an estimate of the state at the end of the step */
    DN_OPERAND_START_VOLTAGE, /* across the branch */
    DN_OPERAND_MIDDLE_VOLTAGE,
    DN_OPERAND_END_VOLTAGE,
    DN_OPERAND_TIME_STEP, /* divided by the branch's time scale */
    DN_OPERAND_GAIN,
    DN_BRANCH_OPERAND_COUNT
} dn_branch_operand;

typedef enum {
    DN_BRANCH_KERNEL_CURRENT,        /* I and dI/dV at the trial state and end voltage */
    DN_BRANCH_KERNEL_PREDICTOR,      /* one step of the model's stepper */
    DN_BRANCH_KERNEL_CORRECTOR,      /* two half steps, extrapolated against the trial state */
    DN_BRANCH_KERNEL_IMPLICIT_EULER, /* one Newton iteration of an implicit Euler step */
    DN_BRANCH_KERNEL_COUNT
} dn_branch_kernel;

typedef struct {
    dn_value operands[DN_BRANCH_OPERAND_COUNT];
    dn_value results[2]; /* only DN_BRANCH_KERNEL_CURRENT has the second */
} dn_branch_tape;

dn_branch_tape dn_record_branch_kernel(dn_graph *graph, const dn_model *model,
                                       dn_branch_kernel kernel);

#endif
