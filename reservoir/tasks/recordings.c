/* recordings.c: labelled audio or traces as a classification task. */
#include "reservoir/tasks/recordings.h"

#include "base/parallel.h"
#include "datasets/cochlea.h"
#include "reservoir/tasks/splits.h"

#include <math.h>
#include <string.h>

enum { FRAMES_PER_SECOND = 100, MAX_CLASSES = 1000 };

/* The cochlear model's gain control keeps speech near this level, so the scale is constant. */
static const double typical_speech_level = 5.5e-5;

typedef struct {
    const dn_recording_list *list;
    dn_task *task;
    int *sample_rates;
    size_t *channel_counts;
} cochleagram_job;

static dn_status compute_recording_cochleagram(void *context, size_t index, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const cochleagram_job *job = context;
    const char *path = job->list->files[index].path;
    dn_audio audio;
    dn_cochleagram cochleagram;
    DN_TRY(dn_audio_read(path, &scratch, &audio, err));
    dn_status status = dn_compute_cochleagram(&audio, (size_t)audio.sample_rate / FRAMES_PER_SECOND,
                                              &scratch, &cochleagram, err);
    if (status != DN_OK)
        return dn_fail(err, status, "%s: %s", path, err->message);
    if (cochleagram.frame_count == 0)
        return dn_fail(err, DN_ERR_DATA, "%s: is shorter than one frame of 10 ms", path);
    job->sample_rates[index] = audio.sample_rate;
    job->channel_counts[index] = cochleagram.channel_count;
    dn_input_sequence *sequence = &job->task->dataset.sequences[index];
    sequence->length = cochleagram.frame_count;
#pragma omp critical(dn_task_arena)
    sequence->inputs =
        dn_arena_copy(&job->task->arena, cochleagram.values,
                      cochleagram.frame_count * cochleagram.channel_count, sizeof(double));
    return sequence->inputs ? DN_OK : dn_fail_out_of_memory(err);
}

/* Boyer-Moore majority vote: the value of over half of the elements, if there is one. */
static int find_majority(const int *values, size_t count) {
    int candidate = 0;
    for (size_t i = 0, vote_count = 0; i < count; i++) {
        candidate = vote_count == 0 ? values[i] : candidate;
        vote_count = values[i] == candidate ? vote_count + 1 : vote_count - 1;
    }
    return candidate;
}

static dn_status read_audio_files(dn_task *task, const dn_recording_list *list,
                                  const dn_task *training_task,
                                  const dn_recording ***row_recordings, dn_error *err) {
    dn_arena *arena = &task->arena;
    dn_task_dataset *dataset = &task->dataset;
    cochleagram_job job = {list, task, DN_NEW(arena, int, list->count),
                           DN_NEW(arena, size_t, list->count)};
    dataset->sequence_count = list->count;
    dataset->sequences = DN_NEW(arena, dn_input_sequence, dataset->sequence_count);
    dataset->row_names = DN_NEW(arena, const char *, dataset->sequence_count);
    *row_recordings = DN_NEW(arena, const dn_recording *, dataset->sequence_count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    DN_TRY(dn_run_parallel(compute_recording_cochleagram, &job, list->count, 0, err));
    task->sample_rate =
        training_task ? training_task->sample_rate : find_majority(job.sample_rates, list->count);
    for (size_t i = 0; i < list->count; i++) {
        if (job.sample_rates[i] != task->sample_rate)
            return dn_fail(err, DN_ERR_DATA, "%s is sampled at %d Hz, but %s at %d Hz; resample it",
                           list->files[i].path, job.sample_rates[i],
                           training_task ? "the reservoir was trained" : "the other recordings",
                           task->sample_rate);
        (*row_recordings)[i] = &list->files[i];
        dataset->row_names[i] = list->files[i].path;
    }
    dataset->channel_count = job.channel_counts[0];
    dataset->half_saturation_level = typical_speech_level;
    return DN_OK;
}

/* Every trace of a file is an example, and every signal but time is an input. */
static dn_status read_trace_files(dn_task *task, const dn_recording_list *list,
                                  const dn_task *training_task,
                                  const dn_recording ***row_recordings, dn_error *err) {
    DN_SCOPED_TRACES(set);
    dn_arena *arena = &task->arena;
    dn_task_dataset *dataset = &task->dataset;
    dn_read_options read_options = task->options.read_options;
    read_options.time_optional = true;
    read_options.output_optional = !training_task || training_task->signals.output_count == 0;
    read_options.expected_signals = training_task ? &training_task->signals : NULL;
    size_t *end_rows = DN_NEW(arena, size_t, list->count);
    for (size_t i = 0; end_rows && i < list->count; end_rows[i++] = set.count)
        DN_TRY(dn_traces_read(list->files[i].path, &read_options, &set, err));
    task->signals = set.signals;
    DN_TRY(dn_compute_sample_intervals(set.traces, set.count, &task->sample_intervals, err));
    if (training_task ? training_task->signals.output_count == 0
                      : read_options.input_count && !read_options.output_count)
        task->signals.output_count = 0;
    dataset->channel_count = task->signals.input_count + task->signals.output_count;
    dataset->sequence_count = set.count;
    dataset->sequences = DN_NEW(arena, dn_input_sequence, dataset->sequence_count);
    dataset->row_names = DN_NEW(arena, const char *, dataset->sequence_count);
    *row_recordings = DN_NEW(arena, const dn_recording *, dataset->sequence_count);
    if (!end_rows || arena->failed)
        return dn_fail_out_of_memory(err);
    for (size_t row = 0, file = 0; row < set.count; row++) {
        const dn_trace *trace = &set.traces[row];
        while (row >= end_rows[file])
            file++;
        (*row_recordings)[row] = &list->files[file];
        dataset->row_names[row] = dn_arena_copy(arena, trace->source, strlen(trace->source) + 1, 1);
        DN_TRY(dn_convert_trace_to_sequence(trace, &task->signals, arena, &dataset->sequences[row],
                                            err));
    }
    return DN_OK;
}

static dn_status collect_class_names(dn_task *task, const dn_recording_list *list, dn_error *err) {
    dn_task_dataset *dataset = &task->dataset;
    if (!(dataset->output_names = DN_NEW(&task->arena, const char *, list->count)))
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < list->count; i++)
        dataset->output_names[i] = list->files[i].label;
    dataset->output_count = dn_sort_unique_names(dataset->output_names, list->count);
    if (dataset->output_count < 2 || dataset->output_count > MAX_CLASSES)
        return dn_fail(err, DN_ERR_DATA,
                       "%s has %zu class%s, outside [2, %d]. A recording's class is its "
                       "subdirectory, or its file name up to the first _",
                       task->options.data_path, dataset->output_count,
                       dataset->output_count == 1 ? "" : "es", MAX_CLASSES);
    return DN_OK;
}

static dn_status label_rows(dn_task *task, const dn_recording *const *row_recordings,
                            dn_error *err) {
    dn_task_dataset *dataset = &task->dataset;
    dataset->is_classification = true;
    dataset->row_count = dataset->sequence_count;
    dataset->fold_count = 1;
    dataset->targets = DN_NEW(&task->arena, double, dataset->row_count * dataset->output_count);
    dataset->roles = DN_NEW(&task->arena, unsigned char, dataset->row_count);
    if (task->arena.failed)
        return dn_fail_out_of_memory(err);
    for (size_t row = 0; row < dataset->row_count; row++) {
        const size_t label = dn_find_name_index(dataset->output_names, dataset->output_count,
                                                row_recordings[row]->label);
        const bool is_known = label < dataset->output_count;
        dataset->sequences[row].first_row = row;
        dataset->roles[row] = is_known ? DN_ROW_TEST : DN_ROW_UNUSED;
        for (size_t c = 0; c < dataset->output_count; c++)
            dataset->targets[row * dataset->output_count + c] =
                is_known ? (double)(c == label) : NAN;
    }
    return DN_OK;
}

dn_status dn_read_classification_task(dn_task *task, const dn_task *training_task, dn_error *err) {
    dn_recording_list list;
    const dn_recording **row_recordings = NULL;
    DN_TRY(dn_scan_recordings(task, &list, err));
    if (!training_task) {
        DN_TRY(collect_class_names(task, &list, err));
    } else if (list.is_audio != (training_task->sample_rate > 0)) {
        return dn_fail(err, DN_ERR_DATA, "%s contains %s, but the reservoir was trained on %s",
                       task->options.data_path, list.is_audio ? "audio" : "traces",
                       list.is_audio ? "traces" : "audio");
    } else {
        task->dataset.output_count = training_task->dataset.output_count;
        task->dataset.output_names = training_task->dataset.output_names;
    }
    DN_TRY((list.is_audio ? read_audio_files : read_trace_files)(task, &list, training_task,
                                                                 &row_recordings, err));
    DN_TRY(label_rows(task, row_recordings, err));
    return training_task ? DN_OK : dn_split_recordings(task, row_recordings, err);
}
