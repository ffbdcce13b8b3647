/* system.h: the differential equations and outputs of a configuration, on a model's tape. */
#ifndef DN_PHYSICS_SYSTEM_H
#define DN_PHYSICS_SYSTEM_H

#include "physics/configuration.h"

typedef struct {
    /* Values of the model's tape, or absent: R_s, and the charge Q of a capacitance output. */
    dn_value series_resistance, capacitor_charge;
    /* NaN unless the equations define them and the parameters have no transform. */
    double time_step, reported_value;
} dn_physics_extras;

/* Creates a model with the signals and the system of the device alone, without R_s, and does not
 * allocate its arrays. The arguments are those of dn_build_physics_model. */
dn_status dn_record_physics_system(const dn_physics_config *config,
                                   dn_parameter_transform *transform, const void *context,
                                   dn_model **out, dn_physics_extras *extras, dn_error *err);

#endif
