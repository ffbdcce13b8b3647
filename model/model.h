/* model.h: the members of a model: a system in scaled units, with its scalings and timing. */
#ifndef DN_MODEL_MODEL_H
#define DN_MODEL_MODEL_H

#include "dynode/model.h"
#include "dynode/util/memory.h"
#include "model/uncertainty_record.h"
#include "model/variation_record.h"
#include "solvers/system.h"

/* physical value = offset + scale * scaled value */
typedef struct {
    double offset, scale;
} dn_scaling;

/* The input delay line and the division of a sample interval into substeps. Times are seconds. */
typedef struct {
    int tap_count;        /* including the undelayed inputs */
    int tap_stride;       /* history cells from one tap to the next */
    double grid_interval; /* duration of a history cell */
    /* An interval has substep_count substeps: fewer if steps of min_step cover it, and more if they
     * would exceed max_step. */
    int substep_count;
    double min_step, max_step;
} dn_timing;

enum { DN_MAX_TRAINING_INITIAL_STATES = 8, DN_MAX_EQUATION_TEXT_SIZE = 60000 };

/* One state, in scaled units. */
typedef struct {
    double initial;          /* the default initial value */
    double minimum, maximum; /* the range in training */
    /* Of the first dn_model.training_initial_state_count sampled training traces. */
    double training_initial_values[DN_MAX_TRAINING_INITIAL_STATES];
} dn_state_info;

struct dn_model {
    dn_model_info info;
    dn_system system;
    /* If output 0 is a current with a capacitive part: output = d charge / dt + conduction. */
    dn_value charge, conduction;
    double *params;        /* [info.parameter_count] */
    dn_state_info *states; /* [info.state_count] */
    size_t training_initial_state_count;
    double time_unit; /* seconds in one unit of the system's time */
    dn_scaling input_scalings[DN_MAX_SIGNALS], output_scalings[DN_MAX_SIGNALS];
    dn_timing timing;
    /* Volts and seconds at which a physics model shows memory, or 0. Not stored in files. */
    double characteristic_voltage, characteristic_time;
    /* The states are the outputs at each tap, so they can be read from measured data. */
    bool states_are_taps;
    bool has_wear_state; /* the last state, which defaults to its value at the end of training */
    /* The equation file of a physics model, in `arena`; NULL if there is none. */
    const char *equation_text;
    dn_uncertainty_record uncertainty;
    dn_variation_record variation;
    dn_model *next_member;
    dn_arena arena;
};

/* Returns a model with unit scalings, no delays, one substep, infinite ranges and an empty system,
 * or NULL if out of memory. Record the system, then call dn_model_allocate_arrays. */
dn_model *dn_model_create(const char *structure_name, const dn_signals *signals);
/* Records the system's state, inputs and input_slope. Set timing.tap_count first. */
void dn_model_declare_inputs(dn_model *model, int state_count);
/* Allocates `params` and `states`, zeroed, for the recorded system. */
dn_status dn_model_allocate_arrays(dn_model *model, dn_error *err);

/* Records d charge / dt + conduction, through the inputs and the first state_count states. */
dn_value dn_record_charge_current(dn_model *model, int state_count);

/* Copies one model, without its ensemble. */
dn_status dn_model_copy(const dn_model *model, dn_model **out, dn_error *err);

/* Fails unless `traces` has the model's input count, its output count if `with_outputs`, and a time
 * axis if the model has states. */
dn_status dn_model_check_traces(const dn_model *model, const dn_traces *traces, bool with_outputs,
                                dn_error *err);

/* Fails if the model's fixed stepper would need more than 2e9 steps for `trace`. */
dn_status dn_model_check_duration(const dn_model *model, const dn_trace *trace, double time_scale,
                                  dn_error *err);

/* As dn_model_is_input_in_range, for a state in scaled units. */
bool dn_model_is_state_in_range(const dn_model *model, size_t state_index, double value,
                                double margin_fraction);

#endif
