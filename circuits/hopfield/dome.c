/* dome.c: the snap-through force of a dome, and the output of its strain sensor. */
#include "dynode/hopfield.h"

#include <math.h>

/* The paper's 0.8 mm dome inverts between 16 and 18 N, and its 0.9 mm dome between 18 and 22 N. Its
 * law, E t^3 h^2 / r^2, gives a ratio of 1.42, but these measurements allow at most 1.375. t^2 is
 * the highest integer power that fits both, for a reference threshold of 16 to 17.4 N; this is the
 * midpoint. */
static const dn_dome reference_dome = {
    .height = 7e-3, .radius = 8e-3, .thickness = 0.8e-3, .modulus = 26e6, .threshold = 16.7};

static double scale_threshold(const dn_dome *dome, double thickness_power) {
    double relative_aspect_ratio =
        (dome->height / dome->radius) / (reference_dome.height / reference_dome.radius);
    return reference_dome.threshold * (dome->modulus / reference_dome.modulus) *
           relative_aspect_ratio * relative_aspect_ratio *
           pow(dome->thickness / reference_dome.thickness, thickness_power);
}

double dn_dome_compute_threshold(const dn_dome *dome) {
    return dome->threshold > 0 ? dome->threshold : scale_threshold(dome, 2);
}

double dn_dome_compute_cubic_threshold(const dn_dome *dome) { return scale_threshold(dome, 3); }

/* The supply and the shunt are those of the paper's resistance measurements. */
static double compute_sensor_voltage(double rise) {
    const double supply = 2, shunt = 2e3, assumed_resistance = 1e3;
    double resistance = assumed_resistance * (1 + rise);
    return supply * resistance / (resistance + shunt);
}

double dn_dome_compute_amplifier_voltage(const dn_dome *dome) {
    return dome->amplifier_gain *
           (compute_sensor_voltage(dome->sensor_rise) - compute_sensor_voltage(0));
}

dn_hopfield_options dn_hopfield_get_default_options(void) {
    dn_hopfield_options options = {.dome = reference_dome,
                                   .circuit = {.series_resistance = 500,
                                               .write_voltage = 4.3,
                                               .write_duration = 5,
                                               .read_voltage = 1.5},
                                   .noise = 1,
                                   .trial_count = 3000,
                                   .variation = 0.1,
                                   .read_noise = 1e-3};
    options.dome.threshold = 0;
    options.dome.sensor_rise = DN_LINEAR_SENSOR_RISE;
    options.dome.amplifier_gain = 120; /* detects the paper's minimum rise of 10 % */
    return options;
}
