/* splits.c: assigning recordings to training and test in each fold of a scenario. */
#include "reservoir/tasks/splits.h"

#include "dynode/error.h"

#include <stdio.h>
#include <string.h>

enum { MAX_FOLDS = 256, FOLD_NAME_SIZE = 256 };

static unsigned char get_file_role(const dn_recording *file) {
    return file->is_test ? DN_ROW_TEST : DN_ROW_TRAINING;
}

/* The binomial coefficient; any value above MAX_FOLDS if it exceeds that limit. */
static size_t count_combinations(size_t count, size_t subset_size) {
    size_t combination_count = 1;
    for (size_t i = 1; i <= subset_size && combination_count <= MAX_FOLDS; i++)
        combination_count = combination_count * (count - subset_size + i) / i;
    return combination_count;
}

static void advance_combination(size_t *indices, size_t subset_size, size_t count) {
    size_t position = subset_size - 1;
    while (position > 0 && indices[position] == count - subset_size + position)
        position--;
    indices[position]++;
    for (size_t i = position + 1; i < subset_size; i++)
        indices[i] = indices[i - 1] + 1;
}

static void fill_fold(dn_task *task, const dn_recording *const *row_recordings, size_t fold,
                      const char *const *training_speakers, size_t count) {
    const dn_task_dataset *dataset = &task->dataset;
    char name[FOLD_NAME_SIZE] = "";
    for (size_t i = 0; i < count; i++)
        snprintf(name + strlen(name), sizeof name - strlen(name), "%s%s", i ? "+" : "",
                 training_speakers[i]);
    dataset->fold_names[fold] = dn_arena_copy(&task->arena, name, sizeof name, 1);
    for (size_t row = 0; row < dataset->row_count; row++) {
        const bool is_training_speaker =
            dn_find_name_index(training_speakers, count, row_recordings[row]->speaker) < count;
        unsigned char *role = &dataset->roles[fold * dataset->row_count + row];
        if (task->options.scenario == DN_CROSS_SPEAKER)
            *role = is_training_speaker ? DN_ROW_TRAINING : DN_ROW_TEST;
        else
            *role = is_training_speaker ? get_file_role(row_recordings[row]) : DN_ROW_UNUSED;
    }
}

static dn_status split_by_speaker(dn_task *task, const dn_recording *const *row_recordings,
                                  dn_error *err) {
    dn_arena *arena = &task->arena;
    dn_task_dataset *dataset = &task->dataset;
    const bool is_cross_speaker = task->options.scenario == DN_CROSS_SPEAKER;
    const size_t subset_size = is_cross_speaker ? task->options.training_speaker_count : 1;
    const char **speakers = DN_NEW(arena, const char *, dataset->row_count);
    if (!speakers)
        return dn_fail_out_of_memory(err);
    for (size_t row = 0; row < dataset->row_count; row++)
        speakers[row] = row_recordings[row]->speaker;
    const size_t count = dn_sort_unique_names(speakers, dataset->row_count);
    if (is_cross_speaker && subset_size >= count)
        return dn_fail(
            err, DN_ERR_DATA,
            "options.training_speaker_count=%zu leaves none of the %zu speakers for testing",
            subset_size, count);
    if ((dataset->fold_count = count_combinations(count, subset_size)) > MAX_FOLDS)
        return dn_fail(
            err, DN_ERR_DATA,
            "options.training_speaker_count=%zu of %zu speakers exceeds the limit of %d folds",
            subset_size, count, MAX_FOLDS);
    dataset->roles = DN_NEW(arena, unsigned char, dataset->fold_count * dataset->row_count);
    dataset->fold_names = DN_NEW(arena, const char *, dataset->fold_count);
    size_t *indices = DN_NEW(arena, size_t, subset_size);
    const char **training_speakers = DN_NEW(arena, const char *, subset_size);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < subset_size; i++)
        indices[i] = i;
    for (size_t fold = 0; fold < dataset->fold_count; fold++) {
        for (size_t i = 0; i < subset_size; i++)
            training_speakers[i] = speakers[indices[i]];
        fill_fold(task, row_recordings, fold, training_speakers, subset_size);
        advance_combination(indices, subset_size, count);
    }
    return DN_OK;
}

dn_status dn_split_recordings(dn_task *task, const dn_recording *const *row_recordings,
                              dn_error *err) {
    const bool is_digits = task->options.kind == DN_TASK_DIGITS;
    if (is_digits && task->options.scenario != DN_ALL_SPEAKERS)
        return split_by_speaker(task, row_recordings, err);
    size_t test_count = 0;
    for (size_t row = 0; row < task->dataset.row_count; row++) {
        task->dataset.roles[row] = get_file_role(row_recordings[row]);
        test_count += row_recordings[row]->is_test;
    }
    if (is_digits && (test_count == 0 || test_count == task->dataset.row_count))
        return dn_fail(
            err, DN_ERR_DATA,
            "%s: recordings with index 0 to 4 are the test set and the others train, but "
            "there are no %s; `classify` splits at random",
            task->options.data_path, test_count ? "others" : "such recordings");
    task->is_split_randomly = test_count == 0;
    return DN_OK;
}
