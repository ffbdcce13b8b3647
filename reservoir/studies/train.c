/* train.c: training a coupled array beside its memoryless control. */
#include "base/parallel.h"
#include "dynode/error.h"
#include "model/instance_draw.h"
#include "reservoir/engine/device_array.h"
#include "reservoir/engine/drive_search.h"
#include "reservoir/engine/encoder.h"
#include "reservoir/engine/readout.h"
#include "reservoir/engine/validate.h"
#include "reservoir/studies/reservoir_storage.h"
#include "reservoir/tasks/draw.h"
#include "reservoir/training/trainer.h"

#include <string.h>

enum {
    MIN_ITERATIONS = 300,
    MAX_ITERATIONS = 3000,
    MAX_ROUNDS = 15,
    MIN_ROUND_LENGTH = 50,
    MAX_ROUND_LENGTH = 200
};

enum { TRAINER_DEVICE, TRAINER_MEMORYLESS, TRAINER_COUNT };

typedef struct {
    dn_trainer trainers[TRAINER_COUNT];
    size_t total_count, round_length; /* in iterations */
} training_job;

static dn_status check_trainable(const dn_reservoir *reservoir, const dn_task *task,
                                 dn_error *err) {
    if (task->dataset.is_classification)
        return dn_fail(err, DN_ERR_ARG,
                       "training requires a series, but %s is a classification task",
                       dn_get_task_name(task->options.kind));
    if (reservoir->array_count != 1 || reservoir->arrays->encoding != DN_ENCODE_COUPLED)
        return dn_fail(
            err, DN_ERR_ARG,
            "training requires one device in options.models, and options.encoding=coupled");
    if (reservoir->arrays->coupling)
        return dn_fail(err, DN_ERR_ARG, "the reservoir is already trained");
    return dn_validate_reservoir(reservoir, &task->dataset, err);
}

/* The levels stay within the trained ranges of both models. The twin's noise floor keeps training
 * away from readings that are too small for it to predict. The caller destroys *converted_twin. */
static dn_status substitute_twin(dn_reservoir *reservoir, const dn_model *twin, const dn_task *task,
                                 dn_model **converted_twin, dn_error *err) {
    dn_device_array *array = reservoir->arrays;
    const dn_model_info *device = &array->model->info;
    const char *device_unit = device->signals.outputs[0].unit,
               *twin_unit = twin->info.signals.outputs[0].unit;
    if (*device_unit && *twin_unit && strcmp(device_unit, twin_unit) != 0 &&
        array->feature == DN_FEATURE_OUTPUT)
        return dn_fail(err, DN_ERR_ARG,
                       "the output of options.twin is in %s, but that of the device is in %s",
                       twin_unit, device_unit);
    dn_reservoir defaults = {0};
    DN_TRY(
        dn_reservoir_add_devices(&defaults, twin, task, DN_ENCODE_COUPLED, array->node_count, err));
    const dn_device_array *source = defaults.arrays;
    const dn_value_range bounds = {
        fmax(source->level_bounds.minimum, array->total_level_bounds.minimum),
        fmin(source->level_bounds.maximum, array->total_level_bounds.maximum)};
    if (!(bounds.minimum < bounds.maximum))
        return dn_fail(err, DN_ERR_ARG,
                       "the trained range of options.twin, %g to %g, does not overlap that of the "
                       "device, %g to %g",
                       source->level_bounds.minimum, source->level_bounds.maximum,
                       array->total_level_bounds.minimum, array->total_level_bounds.maximum);
    array->model = twin;
    array->level_bounds = bounds;
    array->step_bounds = source->step_bounds;
    array->noise_floor = fmax(array->noise_floor, source->noise_floor);
    dn_feature_model feature;
    DN_TRY(dn_device_array_select_feature_model(array, &feature, err));
    if ((*converted_twin =
             feature.converted_model)) { /* the floor of a current, as a conductance */
        array->model = feature.converted_model;
        array->noise_floor /= fmax(fabs(bounds.minimum), fabs(bounds.maximum));
    }
    if (!reservoir->is_fixed[DN_HYPERPARAMETER_LOW])
        array->low_level =
            fmin(fmax(source->low_level, bounds.minimum), (bounds.minimum + bounds.maximum) / 2);
    if (!reservoir->is_fixed[DN_HYPERPARAMETER_HIGH])
        array->high_level = fmax(fmin(source->high_level, bounds.maximum),
                                 (bounds.minimum + 3 * bounds.maximum) / 4);
    if (!reservoir->is_fixed[DN_HYPERPARAMETER_STEP])
        array->step_duration = source->step_duration;
    return DN_OK;
}

static dn_status search_drive(dn_device_array *array, const bool *is_fixed,
                              const dn_training_context *context, double *loss, dn_error *err) {
    return dn_search_task_drive(array, is_fixed, &context->training, context->input_ranges,
                                context->tracker, loss, err);
}

/* The search selects the levels, which training keeps, and the initial timing and gains. The
 * control tries the device's pulses with its own gains. If those do not match the device, it also
 * gets its own search, so that pulses which suit only the device do not exaggerate the gain from
 * its memory. */
static dn_status start_trainers(training_job *job, dn_reservoir *reservoir,
                                const dn_training_context *context, dn_arena *arena,
                                dn_error *err) {
    const double max_loss_ratio = 1.2;
    dn_device_array *array = reservoir->arrays, alternative = *array;
    double device_loss, control_loss, alternative_loss = INFINITY;
    DN_TRY(search_drive(array, reservoir->is_fixed, context, &device_loss, err));
    DN_TRY(dn_trainer_init(&job->trainers[TRAINER_DEVICE], reservoir, context, arena, err));
    bool is_fixed[DN_HYPERPARAMETER_COUNT];
    for (dn_hyperparameter i = 0; i < DN_HYPERPARAMETER_COUNT; i++)
        is_fixed[i] = reservoir->is_fixed[i] || i != DN_HYPERPARAMETER_COUPLING;
    array->is_memoryless = alternative.is_memoryless = true;
    DN_TRY(search_drive(array, is_fixed, context, &control_loss, err));
    if (control_loss > max_loss_ratio * device_loss)
        DN_TRY(search_drive(&alternative, reservoir->is_fixed, context, &alternative_loss, err));
    if (alternative_loss < control_loss)
        *array = alternative;
    return dn_trainer_init(&job->trainers[TRAINER_MEMORYLESS], reservoir, context, arena, err);
}

/* The validation series of a generated task has a length that does not depend on the test's. */
static dn_status draw_datasets(const dn_task *task, size_t feature_count,
                               dn_training_context *context, dn_arena *arena, dn_error *err) {
    enum { BASE_STEP_COUNT = 2000, STEPS_PER_FEATURE = 8 };
    const bool is_generated = dn_task_is_generated(task->options.kind);
    dn_task resized = *task;
    if (is_generated) {
        resized.dataset.row_count = resized.options.step_count =
            BASE_STEP_COUNT + STEPS_PER_FEATURE * feature_count;
        resized.options.test_fraction = 0.5;
    }
    DN_TRY(
        dn_task_draw_validation_dataset(&resized, context->seed, arena, &context->validation, err));
    DN_TRY(dn_validate_split(&context->validation, 0, err));
    DN_TRY(dn_task_draw_gradient_dataset(task, context->seed, arena, &context->training, err));
    context->input_ranges =
        dn_compute_input_ranges(is_generated ? &context->training : &task->dataset, arena);
    return context->input_ranges ? DN_OK : dn_fail_out_of_memory(err);
}

static size_t compute_default_iteration_count(const dn_trainer *trainer) {
    const double budget = 8e10;
    return (size_t)fmin(
        MAX_ITERATIONS,
        fmax(MIN_ITERATIONS, budget / dn_training_batch_estimate_cost(&trainer->batch)));
}

static dn_status run_round(void *context, size_t index, dn_error *err) {
    training_job *job = context;

    return dn_trainer_run(&job->trainers[index], job->round_length, job->total_count, err);
}

/* The two trainers advance in rounds, so that an interrupted run is still a fair comparison. */
static dn_status run_rounds(training_job *job, dn_error *err) {
    const double total_count = (double)job->total_count,
                 round_count = fmin(MAX_ROUNDS, ceil(total_count / MIN_ROUND_LENGTH));
    const size_t length = (size_t)fmin(MAX_ROUND_LENGTH, ceil(total_count / round_count));
    for (size_t remaining = job->total_count; remaining > 0; remaining -= job->round_length) {
        job->round_length = remaining < length ? remaining : length;
        const dn_status status = dn_run_parallel(run_round, job, TRAINER_COUNT, 0, err);
        if (status != DN_OK)
            return status == DN_ERR_CANCELLED ? DN_OK : status;
    }
    return DN_OK;
}

static dn_status export_trainers(training_job *job, const dn_reservoir *reservoir,
                                 dn_reservoir_storage *storage, dn_error *err) {
    dn_reservoir *control = dn_arena_copy(&storage->arena, reservoir, 1, sizeof *reservoir);
    if (!control)
        return dn_fail_out_of_memory(err);
    storage->reservoir = *reservoir;
    if (dn_has_drawn_states(reservoir->arrays->model)) { /* `reservoir` may own the model */
        DN_TRY(dn_model_copy(reservoir->arrays->model, storage->models, err));
        control->arrays->model = storage->reservoir.arrays->model = storage->models[0];
    }

    storage->reservoir.memoryless_control = control;
    DN_TRY(dn_trainer_export(&job->trainers[TRAINER_MEMORYLESS], &storage->arena, control->arrays,
                             err));
    return dn_trainer_export(&job->trainers[TRAINER_DEVICE], &storage->arena,
                             storage->reservoir.arrays, err);
}

dn_status dn_reservoir_train(const dn_reservoir *reservoir, const dn_task *task,
                             const dn_train_options *options, dn_reservoir **out,
                             dn_train_result *result, dn_error *err) {
    *out = NULL;
    DN_SCOPED_ARENA(scratch);
    DN_TRY(check_trainable(reservoir, task, err));
    DN_SCOPED_MODEL drawn_twin = NULL;
    DN_SCOPED_MODEL converted_twin = NULL;
    dn_reservoir initial = *reservoir;
    initial.arrays->read_noise = fmax(initial.arrays->read_noise, DN_DEFAULT_READ_NOISE);
    if (options->twin) { /* it has the kinds of variation that the device has */
        const dn_variation_info *variation = &initial.arrays->model->variation.info;
        DN_TRY(dn_model_draw_instances(options->twin, !variation->has_latent_states,
                                       variation->has_seed_state, &drawn_twin, err));
        DN_TRY(substitute_twin(&initial, drawn_twin ? drawn_twin : options->twin, task,
                               &converted_twin, err));
    }
    dn_progress_tracker tracker = {options->progress, .total_count = 1};
    dn_training_context context = {.seed = options->seed, .tracker = &tracker};
    DN_TRY(
        draw_datasets(task, dn_count_features(reservoir, &task->dataset), &context, &scratch, err));
    training_job *job = DN_NEW(&scratch, training_job, 1);
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    DN_TRY(start_trainers(job, &initial, &context, &scratch, err));
    const dn_trainer *trainer = &job->trainers[TRAINER_DEVICE];
    job->total_count = options->iteration_count ? options->iteration_count
                                                : compute_default_iteration_count(trainer);
    tracker.total_count = TRAINER_COUNT * job->total_count;
    DN_TRY(run_rounds(job, err));
    *result = (dn_train_result){trainer->iteration_count, trainer->parameter_count,
                                trainer->batch.sampler.training_row_count, trainer->initial_loss,
                                trainer->min_loss};
    dn_reservoir_storage *storage = calloc(1, sizeof *storage);
    const dn_status status =
        storage ? export_trainers(job, reservoir, storage, err) : dn_fail_out_of_memory(err);
    if (status == DN_OK)
        *out = &storage->reservoir;
    else
        dn_reservoir_destroy((dn_reservoir *)storage);
    return status;
}
