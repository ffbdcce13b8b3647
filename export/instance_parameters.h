/* instance_parameters.h: the per-instance parameters of circuit and FMU exports. */
#ifndef DN_EXPORT_INSTANCE_PARAMETERS_H
#define DN_EXPORT_INSTANCE_PARAMETERS_H

#include "export/compact/compact_model.h"

/* Parameter indices. The initial value of each state follows the fixed parameters. In a circuit
 * model r0, fitted_noise and seed follow those, if the device has them. */
enum {
    DN_INSTANCE_GAIN,
    DN_INSTANCE_TIME_SCALE,
    DN_INSTANCE_OFFSET,
    DN_INSTANCE_HOLD,
    DN_INSTANCE_FIRST_STATE
};

/* The default is always valid, even if it is outside [minimum, maximum]. */
typedef struct {
    char name[16];
    double default_value, minimum, maximum;
    const char *description;
} dn_instance_parameter_info;

/* Requires index < DN_INSTANCE_FIRST_STATE. */
dn_instance_parameter_info dn_get_fixed_parameter(int index);

static inline int dn_get_resistance_parameter_index(const dn_compact_model *compact) {
    return DN_INSTANCE_FIRST_STATE + compact->state.width;
}

static inline int dn_get_noise_parameter_index(const dn_compact_model *compact) {
    return dn_get_resistance_parameter_index(compact) + (compact->resistance.segment_count > 0);
}

static inline int dn_get_seed_parameter_index(const dn_compact_model *compact) {
    return dn_get_noise_parameter_index(compact) + (compact->fitted_noise_density > 0);
}

static inline int dn_count_circuit_parameters(const dn_compact_model *compact) {
    return dn_get_seed_parameter_index(compact) + dn_has_drawn_states(compact->model);
}

/* Of a model with drawn states. */
dn_instance_parameter_info dn_get_seed_parameter(void);
/* Returns NULL for a state of the device. */
const char *dn_describe_drawn_state(const dn_model *model, int state_index);

dn_instance_parameter_info dn_get_circuit_parameter(const dn_compact_model *compact, int index);

#endif
