/* directory_scan.h: the files of a classification task, and the labels in their paths. */
#ifndef DN_RESERVOIR_TASKS_DIRECTORY_SCAN_H
#define DN_RESERVOIR_TASKS_DIRECTORY_SCAN_H

#include "reservoir/tasks/task.h"

typedef struct {
    const char *path;
    const char *label;   /* the subdirectory, or the file name up to the first _ */
    const char *speaker; /* DN_TASK_DIGITS only */
    bool is_test;
} dn_recording;

typedef struct {
    size_t count;
    dn_recording *files;
    bool is_audio;
} dn_recording_list;

/* Lists the files under data_path and test_path, sorted by name, in the task's arena. */
dn_status dn_scan_recordings(dn_task *task, dn_recording_list *out, dn_error *err);

/* Sorts `names` in version order and removes duplicates. Returns the remaining count. */
size_t dn_sort_unique_names(const char **names, size_t count);
/* The index of `name`, or `count` if it is absent. */
size_t dn_find_name_index(const char *const *names, size_t count, const char *name);

#endif
