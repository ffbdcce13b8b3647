/* runner.c: creating a runner, and selecting its variant of the runtime. */
#include "runtime/runner.h"

#include "dynode/error.h"

#include <math.h>

enum { MAX_INSTANCE_COUNT = 1 << 20 };
static const double MIN_STEP_TOLERANCE = 1e-6, MAX_STEP_TOLERANCE = 1e-2;

#define DECLARE(isa) DN_DECLARE_VARIANTS(dn_runtime, isa)
DN_BUILT_ISAS(DECLARE)

static const dn_runtime *select_runtime(dn_isa isa, dn_precision precision,
                                        bool is_single_instance) {
#define ROW(isa) DN_VARIANT_ROW(dn_runtime, isa)
    static const dn_runtime *const table[][2][2] = {DN_BUILT_ISAS(ROW)};
    return table[isa][precision][is_single_instance];
}

static dn_status check_options(const dn_model *model, const dn_runner_options *options,
                               dn_error *err) {
    if (options->instance_count > MAX_INSTANCE_COUNT)
        return dn_fail(err, DN_ERR_ARG, "options.instance_count=%zu exceeds the maximum of %d",
                       options->instance_count, MAX_INSTANCE_COUNT);
    if (options->step_tolerance != 0 && !(options->step_tolerance >= MIN_STEP_TOLERANCE &&
                                          options->step_tolerance <= MAX_STEP_TOLERANCE))
        return dn_fail(err, DN_ERR_ARG, "options.step_tolerance=%g is outside [%g, %g]",
                       options->step_tolerance, MIN_STEP_TOLERANCE, MAX_STEP_TOLERANCE);
    for (size_t i = 0; options->instance_parameters && i < options->instance_count; i++) {
        const dn_instance_parameters *instance = &options->instance_parameters[i];
        if (!(instance->time_scale > 0) ||
            !isfinite(instance->time_scale + instance->gain + instance->offset))
            return dn_fail(err, DN_ERR_ARG,
                           "instance %zu requires a positive time_scale and finite values; got "
                           "time_scale=%g, gain=%g, offset=%g",
                           i, instance->time_scale, instance->gain, instance->offset);
        if (model->timing.tap_count > 1 &&
            instance->time_scale != options->instance_parameters[0].time_scale)
            return dn_fail(
                err, DN_ERR_ARG,
                "instances of a model with delays must share one time_scale; got %g and %g",
                options->instance_parameters[0].time_scale, instance->time_scale);
    }
    return DN_OK;
}

static dn_status init_runner(dn_runner *runner, const dn_runner_options *options, dn_error *err) {
    dn_isa isa;
    DN_TRY(dn_isa_select(&isa, err));

    DN_TRY(dn_compiled_model_init(&runner->compiled, runner->model, options, &runner->arena, err));
    runner->runtime = select_runtime(isa, options->single_precision ? DN_F32 : DN_F64,
                                     options->instance_count == 1);
    runner->runtime->create(runner, options);
    return runner->arena.failed ? dn_fail_out_of_memory(err) : DN_OK;
}

dn_status dn_runner_create(const dn_model *model, const dn_runner_options *options, dn_runner **out,
                           dn_error *err) {
    *out = NULL;
    dn_runner_options resolved = options ? *options : (dn_runner_options){0};
    resolved.instance_count += resolved.instance_count == 0;
    DN_TRY(check_options(model, &resolved, err));
    dn_runner *runner = calloc(1, sizeof *runner);
    if (!runner)
        return dn_fail_out_of_memory(err);
    runner->model = model;
    dn_status status = init_runner(runner, &resolved, err);
    if (status == DN_OK)
        *out = runner;
    else
        dn_runner_destroy(runner);
    return status;
}

void dn_runner_destroy(dn_runner *runner) {
    if (runner)
        dn_arena_free(&runner->arena);
    free(runner);
}

void dn_runner_start(dn_runner *runner, const double *state, const double *inputs,
                     double *outputs) {
    runner->runtime->start(runner, state, inputs, outputs);
}

void dn_runner_step(dn_runner *runner, const double *inputs, double dt, double *outputs) {
    runner->runtime->step(runner, inputs, dt, outputs);
}

void dn_runner_get_state(const dn_runner *runner, double *state) {
    runner->runtime->get_state(runner, state);
}

void dn_runner_set_state(dn_runner *runner, const double *state) {
    runner->runtime->set_state(runner, state);
}

size_t dn_runner_count_snapshot_values(const dn_runner *runner) {
    return runner->runtime->copy_snapshot(runner, NULL, NULL);
}

void dn_runner_save_snapshot(const dn_runner *runner, double *values) {
    runner->runtime->copy_snapshot(runner, values, NULL);
}

void dn_runner_load_snapshot(dn_runner *runner, const double *values) {
    runner->runtime->copy_snapshot(runner, NULL, values);
}
