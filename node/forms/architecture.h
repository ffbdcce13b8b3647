/* architecture.h: the hyperparameters that define a neural model. */
#ifndef DN_NODE_FORMS_ARCHITECTURE_H
#define DN_NODE_FORMS_ARCHITECTURE_H

#include "training/data.h"

/* All but the last have hidden states. A static model is a cascade with state_count 0. */
typedef enum {
    DN_DYNAMICS_SWITCHING,
    DN_DYNAMICS_CASCADE,
    DN_DYNAMICS_COUPLED,
    DN_DYNAMICS_RESONANT,
    DN_DYNAMICS_DELAY
} dn_dynamics;

typedef struct {
    dn_dynamics dynamics;
    dn_readout readout;
    dn_input_interpolation input_interpolation;
    int state_count; /* for a delay model, the length of the delay vectors */

    int hidden_widths[DN_MAX_LAYERS];
    bool is_volatile;         /* otherwise the states are constant between two thresholds */
    bool has_retained_state;  /* of several volatile switching states, the first does not decay */
    bool is_rate_independent; /* switching states follow their envelope faster than the samples */
    bool has_simple_kinetics; /* their rate has no window function */
    bool has_drift; /* a further state scales the switching rates: wear, or a constant for each
                          trace */
    bool has_fixed_start;          /* every trace starts from one state, which is not fitted */
    bool has_linear_state_readout; /* the states bypass the readout's hidden layers */
    bool has_squared_input;        /* the state equations also take the square of input 0 */
    uint64_t seed, stream;         /* of the initial weights */
    /* For a resonant model: a trained model of this architecture without hidden layers, or NULL. */
    const dn_model *linear_model;
} dn_architecture;

static inline bool dn_has_threshold(const dn_architecture *architecture) {
    return architecture->state_count > 0 &&
           (architecture->dynamics == DN_DYNAMICS_SWITCHING || !architecture->is_volatile);
}

/* Whether one trace cycles the device often enough to show wear. */
static inline bool dn_can_show_wear(const dn_training_data *data) {
    return data->output_travel > 10;
}

/* Whether output 0 is a current through the terminals of one input voltage. */
static inline bool dn_is_port_readout(dn_readout readout) {
    return readout == DN_READOUT_CONDUCTANCE || readout == DN_READOUT_CHARGE;
}

#endif
