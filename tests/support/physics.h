/* physics.h: physics models and their responses, for tests. They live until the test ends. */
#ifndef DN_TESTS_SUPPORT_PHYSICS_H
#define DN_TESTS_SUPPORT_PHYSICS_H

#include "dynode/physics.h"
#include "dynode/solve.h"
#include "tests/support/device.h"

/* Such as "wox:tau=20ms". */
const dn_model *create_physics_model(const char *specification);
/* Keeps `model` reachable until the test ends. */
const dn_model *retain_model(dn_model *model);
/* A sample_interval of 0 selects the waveform's default. */
dn_traces *simulate_waveform(const dn_model *model, const char *description, double sample_interval,
                             dn_solve_options options);
/* max |actual - expected| / max |expected|; infinite if `actual` contains NaN. */
double compute_max_relative_error(const double *expected, const double *actual, size_t count);

#endif
