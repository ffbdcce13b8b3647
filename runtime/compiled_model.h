/* compiled_model.h: the programs that a runner executes, and their operands. */
#ifndef DN_RUNTIME_COMPILED_MODEL_H
#define DN_RUNTIME_COMPILED_MODEL_H

#include "autodiff/executor.h"
#include "dynode/run.h"
#include "runtime/model_functions.h"

typedef struct {
    bool controls_error;
    bool takes_single_step; /* one fixed step is exact for any interval */
    dn_error_control control;
    /* With error control, `stepper` runs `dynamics` on one vector of instances. Otherwise it runs
     * `fixed_step` on all of them. */
    dn_executor stepper, readout;
    dn_dynamics_function dynamics;
    dn_value dynamics_results; /* its derivative, rate and steady_state, concatenated */
    dn_fixed_step_function fixed_step;
    dn_output_function output;
    bool output_uses_slope;
    bool has_bounds;
    double lower_bounds[DN_MAX_CONTROLLED_STATES], upper_bounds[DN_MAX_CONTROLLED_STATES];
} dn_compiled_model;

/* Compiles the programs and loads the model's parameters. All memory belongs to `arena`. */
dn_status dn_compiled_model_init(dn_compiled_model *compiled, const dn_model *model,
                                 const dn_runner_options *options, dn_arena *arena, dn_error *err);

#endif
