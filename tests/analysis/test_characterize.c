/* test_characterize.c: characteristics against closed forms. */
#include "dynode/characterize.h"
#include "tests/support/physics.h"

#include <math.h>

static const dn_characteristics *characterize_model(const dn_model *model,
                                                    dn_characterize_options options) {
    static dn_characteristics result;
    ASSERT_OK(dn_characterize_model(model, &options, &result, &err));
    return &result;
}

static const double *get_row(const dn_characteristics *c, dn_measurement_type study, size_t index) {
    cr_assert_lt(index, c->tables[study].row_count);
    return c->tables[study].values + index * c->tables[study].column_count;
}

Test(characterize, a_first_order_memristor_shows_its_time_constant_and_facilitation) {
    const dn_characteristics *c = characterize_model(
        create_physics_model("wox:clamp=off,tau=20ms,alpha=1e-20"), (dn_characterize_options){0});
    cr_expect_float_eq(c->time_constant, 0.02, 1e-9);
    cr_expect_eq(c->plasticity, DN_PLASTICITY_FACILITATION);
    for (size_t i = 0; i < c->tables[DN_MEASUREMENT_PAIRED_PULSES].row_count; i++) {
        const double *pair = get_row(c, DN_MEASUREMENT_PAIRED_PULSES, i);
        cr_expect_float_eq(pair[5], 100 * exp(-(pair[1] + pair[2]) / 0.02), 1e-3);
    }
    cr_expect_float_eq(get_row(c, DN_MEASUREMENT_RETENTION, 2)[4], 0.02, 1e-5);
    const double *steady = get_row(c, DN_MEASUREMENT_STEADY_STATE, 30), v = steady[0];
    cr_expect_float_eq(steady[1] / (1e-3 * 0.02 * sinh(8 * v) * 1e-5 * sinh(4 * v)), 1, 1e-6);
}

/* With R = R0 + A (1 - cos), the current of a sine has a closed form for its lobes and harmonics.
 */
Test(characterize, lobes_pinch_and_harmonics_of_a_linear_drift_memristor) {
    const double hertz = 1, amplitude = 1000 / (2 * M_PI), mean = 1000 + amplitude;
    const dn_model *model = create_physics_model("threshold:R_min=1000,alpha=1000,beta=1000,x=0");
    const dn_characteristics *c = characterize_model(
        model, (dn_characterize_options){-1, 1, 1, &hertz, .frequency_count = 1});
    const double root = sqrt(mean * mean - amplitude * amplitude),
                 ratio = (mean - root) / amplitude;
    const double area =
        mean / (amplitude * amplitude) * log((mean + amplitude) / (mean - amplitude)) -
        2 / amplitude;
    const double *loop = get_row(c, DN_MEASUREMENT_HYSTERESIS, 0);
    cr_expect_float_eq(loop[1] / area, 1, 2e-3);
    cr_expect_float_eq(loop[2] / area, 1, 2e-3);
    cr_expect(fabs(loop[3]) < 1e-9 && fabs(loop[4]) < 1e-12);
    cr_expect_float_eq(loop[5], ratio / sqrt(1 - ratio * ratio), 1e-6);
    cr_expect_float_eq(get_row(c, DN_MEASUREMENT_HARMONICS, 0)[2] * amplitude / (2 * ratio), 1,
                       1e-6);
}

Test(characterize, an_offset_moves_the_pinch_and_turns_facilitation_into_depression) {
    const double hertz = 0.002;
    const dn_characteristics *c =
        characterize_model(create_physics_model("memcapacitor:lipids=100-0"),
                           (dn_characterize_options){-0.2, 0.2, 0, &hertz, .frequency_count = 1});
    cr_expect_float_eq(get_row(c, DN_MEASUREMENT_HYSTERESIS, 0)[3], 0.138, 2e-3);
    cr_expect_gt(get_row(c, DN_MEASUREMENT_PAIRED_PULSES, 0)[5], 0);
    cr_expect_lt(get_row(c, DN_MEASUREMENT_PAIRED_PULSES,
                         c->tables[DN_MEASUREMENT_PAIRED_PULSES].row_count - 8)[5],
                 0);
}

Test(characterize, a_surrogate_is_measured_in_its_trained_range) {
    const dn_model *model = fit_tiny_model();
    const dn_characteristics *c = characterize_model(model, (dn_characterize_options){0});
    cr_expect_eq(c->max_input, dn_model_describe(model)->inputs[0].maximum);
    cr_expect(c->time_constant >= 2e-3 && c->time_constant <= 20e-3, "%g", c->time_constant);
}
