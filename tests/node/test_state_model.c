/* test_state_model.c: the readouts, initial states and time scales of state models. */
#include "tests/support/memristor.h"

static dn_traces traces;

Test(state_model, a_conductance_is_passive_and_zero_at_no_voltage) {
    append_memristor(&traces, (memristor_options){0});
    const dn_model *model = fit_model(&traces, get_one_state_options());
    cr_expect_lt(compute_error_at_new_frequency(model), 0.02);
    dn_runner *runner = NULL;
    ASSERT_OK(dn_runner_create(model, NULL, &runner, &err));
    dn_random random = dn_random_create_stream(0, 0);
    double v = 0, i = 1;
    dn_runner_start(runner, NULL, &v, &i);
    for (int k = 0; k < 2000; k++) {
        v = k % 5 ? 50 * dn_random_draw_normal(&random) : 0;
        dn_runner_step(runner, &v, 1e-3, &i);
        cr_assert(isfinite(i) && v * i >= 0 && (v != 0 || i == 0), "%g A at %g V", i, v);
    }
    dn_runner_destroy(runner);
}

static double compute_capacitive_current(double x, double v, double slope) {
    return 2e-8 * slope + compute_ohmic_current(x, v, 0);
}

Test(state_model, a_charge_gives_the_current_of_a_capacitor) {
    append_memristor(&traces, (memristor_options){.current = compute_capacitive_current});
    dn_fit_options options = get_one_state_options();
    options.readout = DN_READOUT_CHARGE;
    options.iteration_count = 0;
    options.effort = DN_EFFORT_QUICK;
    const memristor_options slower = {.frequency = 0.06, .current = compute_capacitive_current};
    cr_expect_lt(score_model(fit_model(&traces, options), slower, 20).nrmse, 0.05);
    options = get_one_state_options();
    options.readout = DN_READOUT_CONDUCTANCE;
    cr_expect_gt(score_model(fit_model(&traces, options), slower, 20).nrmse, 0.1);
}

static double compute_rectifying_current(double x, double v, double slope) {
    (void)slope;
    return 1e-12 * exp(x) * expm1(16 * v);
}

Test(state_model, follows_a_current_over_seven_decades) {
    append_memristor(&traces,
                     (memristor_options){.length = 800, .current = compute_rectifying_current});
    const dn_fit_options options = {.effort = DN_EFFORT_QUICK, .state_count = 1, .thread_count = 1};
    const dn_model *model = fit_model(&traces, options);
    cr_expect_gt(model->info.outputs[0].asinh_scale, 0);
    cr_expect_lt(
        score_model(model,
                    (memristor_options){.frequency = 0.07, .current = compute_rectifying_current},
                    20)
            .rmse_decades,
        0.05);
}

Test(state_model, fits_initial_states_per_trace_and_by_warmup) {
    append_memristor(&traces, (memristor_options){.length = 250, .initial_state = -0.8});
    append_memristor(&traces,
                     (memristor_options){.length = 250, .initial_state = 0.8, .frequency = 0.17});
    const dn_model *model = fit_model(&traces, get_one_state_options());
    cr_expect_lt(model->info.scores.training, 0.02);
    const memristor_options unseen = {.length = 40, .initial_state = 0.7, .frequency = 0.15};
    cr_expect_lt(score_model(model, unseen, 8).nrmse, 0.03);
    cr_expect_gt(score_model(model, unseen, 0).nrmse, 0.1);
}

Test(state_model, a_volatile_device_defaults_to_equilibrium) {
    append_memristor(&traces, (memristor_options){.initial_state = 0.8});
    const dn_model *model = fit_model(&traces, get_one_state_options());
    cr_expect_lt(score_model(model, (memristor_options){.length = 40}, 0).nrmse, 0.04);
}

Test(state_model, joins_traces_whose_steps_differ_by_decades) {
    for (int decade = 0; decade < 3; decade++)
        append_memristor(&traces,
                         (memristor_options){.length = 300, .step = 1e-4 * pow(10, decade)});
    const dn_model *model = fit_model(&traces, get_one_state_options());
    cr_expect_lt(score_model(model, (memristor_options){.step = 3e-4}, 20).nrmse, 0.03);
}

/* The largest difference between two periods, after a warm-up over the first. */
static double compute_cycle_drift(const dn_model *model, memristor_options cycle) {
    DN_SCOPED_TRACES(two_periods);
    DN_SCOPED_TRACES(run);
    const size_t period = cycle.length;
    cycle.length *= 2;
    append_memristor(&two_periods, cycle);
    ASSERT_OK(dn_simulate(model, &two_periods,
                          &(dn_simulate_options){.warmup_sample_count = period}, &run, &err));
    double maximum = 0;
    for (size_t k = 0; k < period; k++)
        maximum =
            fmax(maximum, fabs(run.traces->outputs[0][period + k] - run.traces->outputs[0][k]));
    return maximum / model->info.outputs[0].maximum;
}

Test(state_model, one_period_of_a_steady_cycle_repeats) {
    memristor_options cycle = {.length = 300, .frequency = 2 * M_PI / 60, .is_single_sine = true};
    const dn_trace *steady = append_memristor(&traces, cycle);
    cycle.initial_state = steady->outputs[0][241] / steady->inputs[0][241] * 1e6 - 1.5;
    cycle.length = 60;
    dn_traces_clear(&traces);
    append_memristor(&traces, cycle);
    dn_fit_options options = get_one_state_options();
    options.is_periodic = true;
    cr_expect_lt(compute_cycle_drift(fit_model(&traces, options), cycle), 0.03);
}

Test(state_model, fits_two_outputs_of_two_inputs) {
    DN_SCOPED_TRACES(sources);
    traces.signals =
        (dn_signals){2, 2, {{"gate", "V"}, {"temperature", "K"}}, {{"a", ""}, {"b", ""}}};
    for (int is_hot = 0; is_hot < 2; is_hot++) {
        const dn_trace *source = append_memristor(&sources, (memristor_options){.length = 250});
        dn_trace *trace = NULL;
        ASSERT_OK(dn_traces_append(&traces, source->length, "simulated", &trace, &err));
        for (size_t k = 0; k < trace->length; k++) {
            trace->time[k] = source->time[k];
            trace->inputs[0][k] = source->inputs[0][k];
            trace->inputs[1][k] = 300 + 50 * is_hot;
            trace->outputs[0][k] = source->outputs[0][k];
            trace->outputs[1][k] = source->inputs[0][k] + is_hot;
        }
    }
    dn_fit_options options = get_one_state_options();
    options.hidden_widths[0] = 6;
    dn_evaluation result = {0};
    ASSERT_OK(
        dn_evaluate(fit_model(&traces, options), &traces,
                    &(dn_evaluate_options){.is_warmup_specified = true, .skip_baselines = true},
                    &result, NULL, &err));
    cr_expect_lt(result.nrmse, 0.06);
}

Test(state_model, trains_with_adam) {
    append_memristor(&traces, (memristor_options){0});
    dn_fit_options options = get_one_state_options();
    options.optimizer = DN_OPTIMIZER_ADAM;
    options.iteration_count = 600;
    options.batch_size = 16;
    cr_expect_lt(compute_error_at_new_frequency(fit_model(&traces, options)), 0.15);
}

Test(state_model, an_adam_fit_selects_its_substep_count) {
    append_memristor(&traces, (memristor_options){.step = 1e-2, .frequency = 0.8});
    dn_fit_options options = get_one_state_options();
    options.optimizer = DN_OPTIMIZER_ADAM;
    options.iteration_count = 100;
    options.batch_size = 16;
    cr_expect_gt(fit_model(&traces, options)->timing.substep_count, 1);
}
