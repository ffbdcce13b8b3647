/* configuration.h: a physics model's definition with overrides applied. */
#ifndef DN_PHYSICS_CONFIGURATION_H
#define DN_PHYSICS_CONFIGURATION_H

#include "physics/definition.h"

typedef struct {
    /* NULL for a surrogate, which accepts only the overrides R_s and output. */
    const dn_physics_definition *definition;
    size_t parameter_count, state_count;
    /* Index parameter_count is the series resistance R_s, where 0 means no resistor. */
    double values[DN_MAX_PHYSICS_PARAMETERS + 1];
    const char *statuses[DN_MAX_PHYSICS_PARAMETERS + 1];
    double initial_state[DN_MAX_PHYSICS_STATES];     /* in the model's units; NaN for the default */
    bool is_choice_selected[DN_MAX_PHYSICS_CHOICES]; /* explicitly, by an override */
    bool is_reversed, outputs_conductance;
    bool is_polarity_specified;
    /* The physical output that is 1 on the tape; 0 selects the output's typical magnitude. */
    double output_scales[DN_MAX_SIGNALS];
    const double *correction; /* of a hybrid model (see correction.h), or NULL; not owned */
    size_t correction_value_count;
} dn_physics_config;

/* The inputs and outputs under the active choices. */
typedef struct {
    const dn_signal_definition *inputs[DN_MAX_SIGNALS], *outputs[DN_MAX_SIGNALS];
    size_t input_count, output_count;
} dn_active_signals;

dn_active_signals dn_physics_config_get_signals(const dn_physics_config *config);
/* Whether it is DN_UNCONDITIONAL, selected, or the default of a choice without a selection. */
bool dn_physics_config_is_choice_active(const dn_physics_config *config, int choice_index);
/* In the model's units, before any relaxation to rest. */
double dn_physics_config_get_initial_state(const dn_physics_config *config, size_t index);
/* The model's named parameters, which include R_s if there is a resistor. */
size_t dn_physics_config_count_parameters(const dn_physics_config *config);

/* Requires index <= parameter_count. */
const dn_parameter_definition *dn_physics_config_get_parameter(const dn_physics_config *config,
                                                               size_t index);
/* The index of the parameter `name`, or -1. */
int dn_physics_config_find_parameter(const dn_physics_config *config, const char *name);

/* The declared values, without the file's `set` and `correction` lines. */
dn_physics_config dn_get_default_physics_config(const dn_physics_definition *definition);
/* Whether the definition has a choice `name` that no override has selected. */
bool dn_physics_config_has_open_choice(const dn_physics_config *config, const char *name);
dn_status dn_physics_config_apply_overrides(dn_physics_config *config, const char *const *overrides,
                                            size_t override_count, dn_error *err);
/* Fails with a message that lists the valid names. */
dn_status dn_reject_override_name(const dn_physics_config *config, const char *name, dn_error *err);
double dn_physics_config_get_upper_bound(const dn_physics_config *config, size_t index);
/* Fails unless each parameter is finite and less than its upper bounds. */
dn_status dn_physics_config_validate(const dn_physics_config *config, dn_error *err);

/* Records the physical value of parameter `index` as a function of the model's `stored` value. */
typedef dn_value dn_parameter_transform(const void *context, dn_graph *graph, size_t index,
                                        dn_value stored);

/* If `transform` is NULL, the model stores the physical values. Otherwise the model serves only
 * for training: a correction's weights follow its parameters, and it has no time step. */
dn_status dn_build_physics_model(const dn_physics_config *config, dn_parameter_transform *transform,
                                 const void *context, dn_model **out, dn_error *err);
/* Sets the members of `model` that its file does not store. */
void dn_store_characteristic_scales(const dn_physics_definition *definition, dn_model *model);
/* The fixed time step (s) for typical inputs; NaN if the equations cannot be recorded. */
double dn_compute_physics_time_step(const dn_physics_config *config);

/* Rebuilds `model` with the choice `name`=`value`. *out is NULL if the model has no such choice, or
 * if an override has selected it. */
dn_status dn_model_select_default_choice(const dn_model *model, const char *name, const char *value,
                                         dn_model **out, dn_error *err);

#endif
