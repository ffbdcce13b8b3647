/* starts.h: random starting points for a calibration. */
#ifndef DN_PHYSICS_CALIBRATION_STARTS_H
#define DN_PHYSICS_CALIBRATION_STARTS_H

#include "base/random.h"
#include "physics/calibration/estimate.h"

/* The distribution of the starts that do not depend on an earlier estimate. */
typedef struct {
    const dn_calibration_problem *problem;
    bool adds_resistor; /* a series resistor is estimated, although the problem has none */
    dn_model *device;   /* the recorded system of the initial configuration */
    /* Of a signed parameter's value, and of the logarithm of any other's magnitude. */
    dn_moments ranges[DN_MAX_CALIBRATION_PARAMETERS];
} dn_start_distribution;

/* The caller destroys distribution->device. */
dn_status dn_start_distribution_init(dn_start_distribution *distribution,
                                     const dn_calibration_problem *problem, bool adds_resistor,
                                     dn_random *random, dn_error *err);

/* Parameters around the given values, or around the file's values scaled to the data's inputs and
 * times. An added resistor is 0 in *config. */
dn_status dn_draw_global_start(const dn_start_distribution *distribution, dn_random *random,
                               dn_physics_config *config, dn_error *err);
/* Parameters around those of `centre`. */
dn_physics_config dn_draw_local_start(const dn_calibration_problem *problem,
                                      const dn_physics_config *centre, dn_random *random);
/* A fraction of the smallest resistance in the data. */
double dn_draw_series_resistance(const dn_calibration_problem *problem, dn_random *random);

/* A term for the logarithm of the error: 0 within the ranges of the starts, and quadratic beyond.
 * It keeps a parameter that has no effect from drifting to where it never can have one. */
double dn_compute_range_penalty(const dn_start_distribution *distribution, const double *values);

#endif
