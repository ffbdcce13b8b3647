/* scales.h: the magnitudes and time scales of equations, from their values at a few points. */
#ifndef DN_PHYSICS_SCALES_H
#define DN_PHYSICS_SCALES_H

#include "physics/configuration.h"

/* For inputs at plus and minus a level. */
typedef struct {
    double max_eigenvalue; /* the largest magnitude, in 1/s; 0 if no rate depends on a state */
    double response_time;  /* s; of the slowest mode under the slower polarity */
    double state_magnitudes[DN_MAX_PHYSICS_STATES]; /* in the model's scaled units */
    double output_magnitudes[DN_MAX_SIGNALS];       /* in SI units */
} dn_dynamic_scales;

/* `device` is the result of dn_record_physics_system without a transform. `levels` has one
 * magnitude for each input; NULL selects the typical ones. */
dn_status dn_measure_dynamic_scales(const dn_physics_config *config, const dn_model *device,
                                    const double *levels, dn_dynamic_scales *scales, dn_error *err);

/* Sets each typical magnitude, time and state scale that the file does not state. */
dn_status dn_derive_definition_scales(dn_physics_definition *definition, dn_arena *arena,
                                      dn_error *err);

#endif
