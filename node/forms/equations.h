/* equations.h: the functions that record the equations of each architecture. */
#ifndef DN_NODE_FORMS_EQUATIONS_H
#define DN_NODE_FORMS_EQUATIONS_H

#include "dynode/util/text.h"
#include "node/forms/architecture.h"
#include "training/mlp_builder.h"

#define dn_append_description(builder, ...)                                                        \
    dn_append((builder)->model->info.description, "", __VA_ARGS__)

void dn_record_delay_model(dn_mlp_builder *builder, const dn_architecture *architecture);
void dn_record_resonant_model(dn_mlp_builder *builder, const dn_architecture *architecture);
void dn_record_state_model(dn_mlp_builder *builder, const dn_architecture *architecture);

/* The rest are the parts of dn_record_state_model. */

/* The input of a port readout, which the user may request for any data. */
static inline int dn_get_port_input(const dn_training_data *data) {
    return data->port_index > 0 ? data->port_index : 0;
}

typedef struct {
    dn_value state, drift; /* `drift` is empty or the last state, which `state` then excludes */
    dn_value features;     /* the centered inputs */
    dn_value drive;        /* the scaled voltage that switches the states */
    dn_value conditions;   /* the features that are not part of the drive */
    double min_drive, max_drive;
} dn_model_inputs;

/* d state / dt = exp(log_rate) (steady_state - state) */
typedef struct {
    dn_value steady_state, log_rate;
} dn_relaxation;

dn_relaxation dn_record_switching(dn_mlp_builder *builder, const dn_architecture *architecture,
                                  const dn_model_inputs *inputs);
dn_relaxation dn_record_neural_relaxation(dn_mlp_builder *builder,
                                          const dn_architecture *architecture,
                                          const dn_model_inputs *inputs);
/* Records the outputs. Record the derivative first. */
void dn_record_readout(dn_mlp_builder *builder, const dn_architecture *architecture,
                       const dn_model_inputs *inputs);

#endif
