/* trainer.c: the optimiser loop. */
#include "reservoir/training/trainer.h"

#include "dynode/error.h"
#include "reservoir/engine/readout.h"

#include <cblas.h>
#include <string.h>

/* Peak learning rates. That of a coupling weight is divided by the number of features, and that of
 * an input weight or offset is multiplied by the initial input gain. */
static const double coupling_rate = 0.1, input_rate = 0.03, timing_rate = 0.005;
/* The tape's substeps were selected for the initial timing, so it may change only by this factor.
 */
static const double max_timing_factor = 2;

static void load_parameters(dn_trainer *trainer, double *parameters) {
    dn_device_array *array = trainer->reservoir.arrays;
    const dn_value_range *bounds = trainer->timing_bounds;
    if (bounds[DN_PARAMETER_LOG_STEP].minimum < bounds[DN_PARAMETER_LOG_STEP].maximum)
        array->step_duration = exp(parameters[DN_PARAMETER_LOG_STEP]);
    if (bounds[DN_PARAMETER_LOG_DUTY].minimum < bounds[DN_PARAMETER_LOG_DUTY].maximum)
        array->duty_cycle = exp(parameters[DN_PARAMETER_LOG_DUTY]);
    trainer->coupling.weights = parameters + DN_PARAMETER_WEIGHTS;
}

/* Validation runs the back end that the evaluation will use, not the tape. */
static dn_status validate_parameters(dn_trainer *trainer, dn_error *err) {
    const dn_training_context *context = &trainer->context;
    const dn_reservoir_realization realization = {&trainer->reservoir, context->input_ranges,
                                                  ~context->seed};
    double loss;
    load_parameters(trainer, trainer->parameters);
    DN_TRY(dn_score_reservoir(&realization, &context->validation, context->tracker, &loss, err));
    if (loss <= trainer->min_loss) {
        trainer->min_loss = loss;
        memcpy(trainer->best_parameters, trainer->parameters,
               trainer->parameter_count * sizeof(double));
    }
    return DN_OK;
}

static dn_value_range compute_log_bounds(double value, dn_value_range limits, bool is_fixed) {
    const double factor = is_fixed ? 1 : max_timing_factor;
    return (dn_value_range){log(fmax(value / factor, fmin(value, limits.minimum))),
                            log(fmin(value * factor, fmax(value, limits.maximum)))};
}

/* A duty cycle of 1 has no rest interval on the tape, and stays 1. */
static void init_timing(dn_trainer *trainer) {
    const dn_device_array *array = trainer->reservoir.arrays;
    const bool *is_fixed = trainer->reservoir.is_fixed,
               has_fixed_timing = trainer->batch.tape.has_fixed_timing;
    trainer->parameters[DN_PARAMETER_LOG_STEP] = log(array->step_duration);
    trainer->parameters[DN_PARAMETER_LOG_DUTY] = log(array->duty_cycle);
    trainer->timing_bounds[DN_PARAMETER_LOG_STEP] =
        compute_log_bounds(array->step_duration, array->step_bounds,
                           has_fixed_timing || is_fixed[DN_HYPERPARAMETER_STEP]);
    trainer->timing_bounds[DN_PARAMETER_LOG_DUTY] = compute_log_bounds(
        array->duty_cycle,
        (dn_value_range){fmax(0.05, array->step_bounds.minimum / array->step_duration), 0.99},
        has_fixed_timing || is_fixed[DN_HYPERPARAMETER_DUTY] || array->duty_cycle == 1);
}

dn_status dn_trainer_init(dn_trainer *trainer, const dn_reservoir *reservoir,
                          const dn_training_context *context, dn_arena *arena, dn_error *err) {
    *trainer = (dn_trainer){*context, *reservoir, .min_loss = INFINITY};
    dn_device_array *array = trainer->reservoir.arrays;
    dn_coupling *coupling = &trainer->coupling;
    DN_TRY(dn_draw_coupling(array, context->training.channel_count, context->seed, context->tracker,
                            arena, coupling, err));
    coupling->input_ranges = context->input_ranges;
    array->coupling = coupling;
    DN_TRY(dn_training_batch_init(&trainer->batch, array, coupling, &trainer->context.training,
                                  context->seed, arena, err));
    const size_t weight_count = dn_coupling_count_sources(coupling) * coupling->feature_count;
    const size_t count = trainer->parameter_count = DN_PARAMETER_WEIGHTS + weight_count;
    trainer->parameters = DN_NEW(arena, double, count);
    trainer->best_parameters = DN_NEW(arena, double, count);
    trainer->gradient = DN_NEW(arena, double, count);
    trainer->update = DN_NEW(arena, double, count);
    trainer->adam = dn_adam_create(count, 1, 1, arena);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    memcpy(trainer->parameters + DN_PARAMETER_WEIGHTS, coupling->weights,
           weight_count * sizeof(double));
    init_timing(trainer);
    DN_TRY(validate_parameters(trainer, err));
    trainer->initial_loss = trainer->min_loss;
    return DN_OK;
}

/* Adam works on the weights of the readings less their means, which decouples those weights from
 * the offsets. The two rank-1 updates convert to and from that basis. */
static void update_parameters(dn_trainer *trainer) {
    const int feature_count = (int)trainer->coupling.feature_count;
    const size_t offset_index = DN_PARAMETER_WEIGHTS +
                                trainer->coupling.channel_count * trainer->coupling.feature_count,
                 coupling_index = offset_index + trainer->coupling.feature_count;
    const double *means = trainer->batch.loss.means;
    double *gradient = trainer->gradient, *update = trainer->update;
    cblas_dger(CblasRowMajor, feature_count, feature_count, -1, means, 1, gradient + offset_index,
               1, gradient + coupling_index, feature_count);
    memset(update, 0, trainer->parameter_count * sizeof(double));
    if (!dn_adam_update(&trainer->adam, update, gradient))
        return;
    cblas_dscal(DN_PARAMETER_WEIGHTS, timing_rate, update, 1);
    cblas_dscal((int)(coupling_index - DN_PARAMETER_WEIGHTS),
                input_rate * trainer->reservoir.arrays->input_gain, update + DN_PARAMETER_WEIGHTS,
                1);
    cblas_dscal(feature_count * feature_count, coupling_rate / feature_count,
                update + coupling_index, 1);
    cblas_dgemv(CblasRowMajor, CblasTrans, feature_count, feature_count, -1,
                update + coupling_index, feature_count, means, 1, 1, update + offset_index, 1);
    cblas_daxpy((int)trainer->parameter_count, 1, update, 1, trainer->parameters, 1);
    for (size_t i = 0; i < DN_PARAMETER_WEIGHTS; i++)
        trainer->parameters[i] =
            fmin(trainer->timing_bounds[i].maximum,
                 fmax(trainer->timing_bounds[i].minimum, trainer->parameters[i]));
}

static void restore_best_parameters(dn_trainer *trainer) {
    memcpy(trainer->parameters, trainer->best_parameters,
           trainer->parameter_count * sizeof(double));
    dn_adam_back_off(&trainer->adam);
}

dn_status dn_trainer_run(dn_trainer *trainer, size_t iteration_count, size_t total_count,
                         dn_error *err) {
    trainer->adam.iteration_count = total_count;
    for (size_t i = 0; i < iteration_count; i++, trainer->iteration_count++) {
        DN_TRY(dn_check_cancellation(trainer->context.tracker, err));
        dn_training_batch_advance(&trainer->batch);
        const double loss = dn_training_batch_compute_gradient(&trainer->batch, trainer->parameters,
                                                               trainer->gradient);
        if (isfinite(loss))
            update_parameters(trainer);
        else
            trainer->adam.skipped_count++;
        if (trainer->batch.has_diverged)
            restore_best_parameters(trainer);
        trainer->context.tracker->completed_count++;
    }
    return validate_parameters(trainer, err);
}

dn_status dn_trainer_export(dn_trainer *trainer, dn_arena *arena, dn_device_array *array,
                            dn_error *err) {
    load_parameters(trainer, trainer->best_parameters);
    const dn_device_array *trained = trainer->reservoir.arrays;
    dn_coupling copy = trainer->coupling;
    copy.weights = dn_arena_copy(arena, copy.weights,
                                 trainer->parameter_count - DN_PARAMETER_WEIGHTS, sizeof(double));
    copy.input_ranges =
        dn_arena_copy(arena, copy.input_ranges, copy.channel_count, sizeof(dn_value_range));
    array->coupling = dn_arena_copy(arena, &copy, 1, sizeof copy);
    array->low_level = trained->low_level;
    array->high_level = trained->high_level;
    array->rest_level = trained->rest_level;
    array->step_duration = trained->step_duration;
    array->duty_cycle = trained->duty_cycle;
    array->is_memoryless = trained->is_memoryless;
    array->provenance = "training";
    return arena->failed ? dn_fail_out_of_memory(err) : DN_OK;
}
