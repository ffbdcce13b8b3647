/* model_functions.h: the functions of a model that the library and the exported C both run,
 * recorded on a tape. Inputs and outputs are in SI units, and time is in the model's time unit. */
#ifndef DN_RUNTIME_MODEL_FUNCTIONS_H
#define DN_RUNTIME_MODEL_FUNCTIONS_H

#include "model/model.h"

/* The derivative at `state`, which is zero where it points out of a bound that has been reached. */
typedef struct {
    dn_value state, inputs;
    dn_value derivative;
    dn_value rate, steady_state; /* only for the exponential stepper */
} dn_dynamics_function;

dn_dynamics_function dn_record_dynamics_function(dn_graph *graph, const dn_model *model);

typedef struct {
    dn_value state, inputs, input_slope;
    dn_value outputs;
} dn_output_function;

dn_output_function dn_record_output_function(dn_graph *graph, const dn_model *model);

/* One step of the stepper that training uses. */
typedef struct {
    dn_value state, carry, step_size, start_inputs, end_inputs;
    dn_value next_state, next_carry;
} dn_fixed_step_function;

/* With `holds_inputs` the step ignores end_inputs. Without `is_compensated`, next_carry is carry.
 */
dn_fixed_step_function dn_record_fixed_step_function(dn_graph *graph, const dn_model *model,
                                                     bool holds_inputs, bool is_compensated);

enum { DN_MAX_CONTROLLED_STATES = 32, DN_UNLIMITED_ATTEMPTS = 1 << 30 };

/* How the error-controlled integrator in runtime/integrator/ treats a model. */
typedef struct {
    bool is_supported; /* false for delays, and for more than DN_MAX_CONTROLLED_STATES states */
    /* Attempts at one interval before it counts as stiff; DN_UNLIMITED_ATTEMPTS if none can be. */
    long explicit_attempt_count;
    double min_state_scale; /* smaller states are controlled as if they had this magnitude */
    /* The further error, over the tolerance, of a state that relaxes within the step. The next step
     * damps such an error, so it does not accumulate. */
    double damped_error;
} dn_error_control;

dn_error_control dn_select_error_control(const dn_model *model);

static inline bool dn_holds_inputs(const dn_model *model, dn_input_interpolation requested) {
    return (requested ? requested : model->info.input_interpolation) == DN_INTERPOLATION_HOLD;
}

#endif
