/* mlp_builder.h: recording the layers of a neural model, with a prior for each parameter. */
#ifndef DN_TRAINING_MLP_BUILDER_H
#define DN_TRAINING_MLP_BUILDER_H

#include "base/random.h"
#include "training/lm_training.h"

/* Set the first four members and call dn_mlp_builder_begin. */
typedef struct {
    const dn_training_data *data;
    const int *hidden_widths; /* [DN_MAX_LAYERS], up to the first 0 */
    dn_random random;
    /* The prior mean of a hidden weight is its initial value; otherwise it is 0. */
    bool has_random_prior_mean;
    dn_model *model;
    dn_graph *graph;
    dn_prior *priors; /* of the parameters recorded so far */
} dn_mlp_builder;

/* Creates builder->model, scaled to the data, with an empty system. */
dn_status dn_mlp_builder_begin(dn_mlp_builder *builder, dn_error *err);
/* Initializes the parameters and moves the model to *out, or frees it on failure. *priors has one
 * entry per parameter and lives as long as the model. */
dn_status dn_mlp_builder_finish(dn_mlp_builder *builder, dn_model **out, const dn_prior **priors,
                                dn_error *err);

/* A layer with normally distributed weights of standard deviation gain / sqrt(input.width). */
dn_value dn_record_random_layer(dn_mlp_builder *builder, dn_op_code code, dn_value input, int width,
                                double gain);
/* The tanh layers of hidden_widths, each scaled by width_fraction. */
dn_value dn_record_hidden_layers(dn_mlp_builder *builder, dn_value input, double width_fraction);
/* Parameters with an initial value of 0. */
dn_value dn_record_trainable_parameters(dn_mlp_builder *builder, int width);
/* One logarithmic rate for each state, drawn from its own part of the time scales between
 * min_interval_count sample intervals and the trace duration; the fastest is last. */
dn_value dn_record_log_rates(dn_mlp_builder *builder, int state_count, double min_interval_count);
/* reverse_index 0 is the last parameter recorded. */
void dn_set_prior(dn_mlp_builder *builder, int reverse_index, dn_prior prior);
/* Gives a parameter the initial value `mean` and a weak prior there. */
void dn_set_prior_mean(dn_mlp_builder *builder, int reverse_index, double mean);

#endif
