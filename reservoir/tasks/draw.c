/* draw.c: random test splits and validation splits. */
#include "reservoir/tasks/draw.h"

#include "reservoir/tasks/benchmark_series.h"

#include <math.h>
#include <string.h>

/* Stratified split: `fraction` of each class's training rows, but never all, become test rows. */
static dn_status hold_out_at_random(dn_task_dataset *dataset, double fraction, dn_random random,
                                    dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    size_t *class_rows = DN_NEW(&scratch, size_t, dataset->row_count);
    if (!class_rows)
        return dn_fail_out_of_memory(err);
    for (size_t label = 0; label < dataset->output_count; label++) {
        size_t count = 0;
        for (size_t row = 0; row < dataset->row_count; row++)
            if (dataset->roles[row] == DN_ROW_TRAINING &&
                dataset->targets[row * dataset->output_count + label] == 1)
                class_rows[count++] = row;
        dn_random_shuffle(&random, class_rows, count);
        const size_t test_count = (size_t)fmax(1, round(fraction * (double)count));
        for (size_t i = 0; i < test_count && i + 1 < count; i++)
            dataset->roles[class_rows[i]] = DN_ROW_TEST;
    }
    return DN_OK;
}

dn_status dn_task_draw_dataset(const dn_task *task, uint64_t seed, dn_arena *arena,
                               dn_task_dataset *out, dn_error *err) {
    if (dn_task_is_generated(task->options.kind))
        return dn_generate_benchmark_dataset(task, seed, arena, out, err);
    *out = task->dataset;
    if (!task->is_split_randomly)
        return DN_OK;
    if (!(out->roles = DN_NEW(arena, unsigned char, out->row_count)))
        return dn_fail_out_of_memory(err);
    memset(out->roles, DN_ROW_TRAINING, out->row_count);
    return hold_out_at_random(out, task->options.test_fraction,
                              dn_create_reservoir_random_stream(seed, DN_RANDOM_TASK, 0), err);
}

dn_status dn_task_draw_validation_dataset(const dn_task *task, uint64_t seed, dn_arena *arena,
                                          dn_task_dataset *out, dn_error *err) {
    const double fraction = 0.3;
    if (dn_task_is_generated(task->options.kind))
        return dn_generate_benchmark_dataset(task, ~seed, arena, out, err);
    if (task->options.scenario == DN_CROSS_SPEAKER)
        return dn_fail(err, DN_ERR_ARG,
                       "options.scenario=cross-speaker cannot be tuned: every recording is test "
                       "data in some fold");
    DN_TRY(dn_task_draw_dataset(task, seed, arena, out, err));
    unsigned char *roles = DN_NEW(arena, unsigned char, out->row_count);
    if (!roles)
        return dn_fail_out_of_memory(err);
    size_t training_count = 0;
    for (size_t i = 0; i < out->fold_count * out->row_count; i++)
        if (out->roles[i] == DN_ROW_TRAINING) {
            roles[i % out->row_count] = DN_ROW_TRAINING;
            training_count++;
        }
    out->roles = roles;
    out->fold_count = 1;
    if (out->is_classification)
        return hold_out_at_random(out, fraction,
                                  dn_create_reservoir_random_stream(seed, DN_RANDOM_TASK, 1), err);
    for (size_t row = out->row_count, remaining = (size_t)(fraction * (double)training_count);
         remaining > 0;)
        if (roles[--row] == DN_ROW_TRAINING) {
            roles[row] = DN_ROW_TEST;
            remaining--;
        }
    return DN_OK;
}

dn_status dn_task_draw_gradient_dataset(const dn_task *task, uint64_t seed, dn_arena *arena,
                                        dn_task_dataset *out, dn_error *err) {
    enum { GENERATED_STEP_COUNT = 20000 };
    if (!dn_task_is_generated(task->options.kind))
        return dn_task_draw_validation_dataset(task, seed, arena, out, err);
    dn_task extended = *task;
    extended.dataset.row_count = extended.options.step_count = GENERATED_STEP_COUNT;
    extended.options.test_fraction = 0;
    return dn_generate_benchmark_dataset(&extended, seed ^ UINT64_C(1) << 62, arena, out, err);
}

dn_status dn_add_input_noise(dn_task_dataset *dataset, double nmse, uint64_t seed, dn_arena *arena,
                             dn_error *err) {
    const size_t channel_count = dataset->channel_count;
    const double *variances = dn_compute_target_variances(dataset, arena);
    dn_random random = dn_create_reservoir_random_stream(seed, DN_RANDOM_TASK, 2);
    dataset->sequences = dn_arena_copy(arena, dataset->sequences, dataset->sequence_count,
                                       sizeof(dn_input_sequence));
    for (size_t i = 0; !arena->failed && i < dataset->sequence_count; i++) {
        dn_input_sequence *s = &dataset->sequences[i];
        s->inputs = dn_arena_copy(arena, s->inputs, s->length * channel_count, sizeof(double));
        for (size_t k = 0; s->inputs && k < s->length * channel_count; k++)
            if (dataset->roles[s->first_row + k / channel_count] == DN_ROW_TRAINING)
                s->inputs[k] +=
                    2 * sqrt(nmse * variances[k % channel_count]) * dn_random_draw_normal(&random);
    }
    return arena->failed ? dn_fail_out_of_memory(err) : DN_OK;
}
