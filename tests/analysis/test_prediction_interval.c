/* test_prediction_interval.c: intervals of a simulated device whose noise is known. */
#include "tests/support/memristor.h"

#include <string.h>

/* The noise is 5 % of the current. */
static void append_noisy_trace(dn_traces *set, memristor_options options) {
    const dn_trace *trace = append_memristor(set, options);
    dn_random random = dn_random_create_stream(options.length, 0);
    for (size_t k = 0; k < trace->length; k++)
        trace->outputs[0][k] *= 1 + 0.05 * dn_random_draw_normal(&random);
}

static dn_model *fit_noisy_device(memristor_options options) {
    DN_SCOPED_TRACES(training);
    append_noisy_trace(&training, options);
    return fit_model(&training, get_one_state_options());
}

/* The mean half-width over the samples after the warm-up whose |current| is in [minimum, maximum].
 */
static double compute_mean_half_width(const dn_model *model, memristor_options options,
                                      double minimum, double maximum, double *coverage) {
    DN_SCOPED_TRACES(test);
    DN_SCOPED_TRACES(uncertainty);
    dn_evaluation result = {0};
    append_noisy_trace(&test, options);
    ASSERT_OK(dn_evaluate(model, &test,
                          &(dn_evaluate_options){.compute_coverage = true,
                                                 .skip_baselines = true,
                                                 .uncertainty = &uncertainty},
                          &result, NULL, &err));
    double *const *columns = uncertainty.traces->outputs, sum = 0, count = 0;
    for (size_t k = result.warmup_sample_count; k < test.traces->length; k++) {
        const double lower = columns[DN_UNCERTAINTY_LOWER_BOUND][k],
                     upper = columns[DN_UNCERTAINTY_UPPER_BOUND][k];
        const bool is_selected =
            fabs(lower + upper) / 2 >= minimum && fabs(lower + upper) / 2 <= maximum;
        sum += is_selected * (upper - lower) / 2;
        count += is_selected;
    }
    *coverage = result.coverage;
    return sum / count;
}

Test(prediction_interval, follows_noise_that_grows_with_the_signal) {
    const dn_model *model = fit_noisy_device((memristor_options){.length = 2000});
    const memristor_options test = {.length = 1500, .frequency = 0.09};
    double coverage;
    const double large = compute_mean_half_width(model, test, 1.4e-6, 1.6e-6, &coverage);
    cr_expect(large > 1.96 * 0.05 * 1.4e-6 && large < 2 * 1.96 * 0.05 * 1.5e-6, "%g", large);
    cr_expect_lt(compute_mean_half_width(model, test, 0, 0.2e-6, &coverage), large / 4);
    cr_expect(coverage > 0.93 && coverage < 0.998, "%g", coverage);
}

Test(prediction_interval, widens_for_few_cycles_and_for_an_untrained_speed) {
    const memristor_options trained = {.length = 501, .is_single_sine = true},
                            slower = {.length = 501, .frequency = 0.01};
    const dn_model *few =
                       fit_noisy_device((memristor_options){.length = 130, .is_single_sine = true}),
                   *many = fit_noisy_device(
                       (memristor_options){.length = 1300, .is_single_sine = true});
    double coverage;
    const double width = compute_mean_half_width(many, trained, 0.5e-6, 1e-6, &coverage);
    cr_expect_gt(compute_mean_half_width(few, trained, 0.5e-6, 1e-6, &coverage), 1.5 * width);
    cr_expect_gt(compute_mean_half_width(many, slower, 0.5e-6, 1e-6, &coverage), 1.2 * width);
    cr_expect_gt(coverage, 0.9);
}

Test(prediction_interval, a_format_1_model_has_twice_its_held_out_error) {
    dn_model *model = fit_noisy_device((memristor_options){.length = 130});
    memset(&model->uncertainty, 0, sizeof model->uncertainty);
    const double width =
        compute_mean_half_width(model, (memristor_options){0}, 0, INFINITY, &(double){0});
    cr_expect_float_eq(width / model->info.outputs[0].residual_rms, 2, 1e-9);
}
