/* directory_scan.c: finding recordings, and parsing their labels from their paths. */
#include "reservoir/tasks/directory_scan.h"

#include "datasets/audio.h"
#include "dynode/error.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MAX_FILES = 1000000, TEST_INDEX_COUNT = 5 };

static int compare_names(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

size_t dn_sort_unique_names(const char **names, size_t count) {
    qsort(names, count, sizeof *names, compare_names);
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++)
        if (kept_count == 0 || strcmp(names[i], names[kept_count - 1]) != 0)
            names[kept_count++] = names[i];
    return kept_count;
}

size_t dn_find_name_index(const char *const *names, size_t count, const char *name) {
    size_t index = 0;
    while (index < count && strcmp(names[index], name) != 0)
        index++;
    return index;
}

static const char *copy_string(dn_task *task, const char *text, size_t length) {
    char *copy = DN_NEW(&task->arena, char, length + 1);
    return copy ? memcpy(copy, text, length) : "";
}

static void warn_skipped_file(const dn_task *task, const char *path) {
    dn_log_warning(&task->options.read_options.logger, "%s is not a recording and is skipped",
                   path);
}

/* DIGIT_SPEAKER_INDEX.wav */
static dn_status parse_digit_name(dn_task *task, const char *name, dn_recording *file,
                                  dn_error *err) {
    const char *first = strchr(name, '_'), *last = strrchr(name, '_');
    const size_t digit_count = last ? strspn(last + 1, "0123456789") : 0;
    if (first == last || digit_count == 0 || last[1 + digit_count] != '.')
        return dn_fail(err, DN_ERR_DATA,
                       "%s is not named DIGIT_SPEAKER_INDEX, as in 7_jackson_32.wav; `classify` "
                       "takes other names",
                       file->path);
    file->label = copy_string(task, name, (size_t)(first - name));
    file->speaker = copy_string(task, first + 1, (size_t)(last - first - 1));
    file->is_test = strtoul(last + 1, NULL, 10) < TEST_INDEX_COUNT;
    return DN_OK;
}

/* Directories named train and test give the role; any other directory gives the label. */
static void parse_example_path(dn_task *task, const FTSENT *entry, dn_recording *file) {
    file->label = copy_string(task, entry->fts_name, strcspn(entry->fts_name, "_."));
    for (const FTSENT *ancestor = entry->fts_parent; ancestor->fts_level > 0;
         ancestor = ancestor->fts_parent)
        if (strcasecmp(ancestor->fts_name, "test") == 0)
            file->is_test = true;
        else if (strcasecmp(ancestor->fts_name, "train") != 0)
            file->label = copy_string(task, ancestor->fts_name, ancestor->fts_namelen);
}

static bool is_metadata_file(const char *name) {
    static const char *const prefixes[] = {"readme", "license", "licence", "thumbs.db",
                                           "desktop.ini"};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(prefixes); i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static dn_status add_file(dn_task *task, const FTSENT *entry, bool is_test, dn_recording_list *list,
                          dn_error *err) {
    if (list->count == MAX_FILES)
        return dn_fail(err, DN_ERR_DATA, "the number of recordings exceeds the limit of %d",
                       MAX_FILES);
    if ((list->count & (list->count + 1)) == 0) { /* the capacity, 2^n - 1, is reached */
        dn_recording *grown = DN_NEW(&task->arena, dn_recording, 2 * list->count + 1);
        if (!grown)
            return dn_fail_out_of_memory(err);
        list->files = list->count ? memcpy(grown, list->files, list->count * sizeof *grown) : grown;
    }
    dn_recording *file = &list->files[list->count++];
    *file = (dn_recording){.path = copy_string(task, entry->fts_path, entry->fts_pathlen),
                           .is_test = is_test};
    list->is_audio |= dn_has_audio_extension(file->path);
    if (task->options.kind == DN_TASK_DIGITS)
        return parse_digit_name(task, entry->fts_name, file, err);
    parse_example_path(task, entry, file);
    return DN_OK;
}

static dn_status visit_entry(dn_task *task, FTS *traversal, FTSENT *entry, bool is_test,
                             dn_recording_list *list, dn_error *err) {
    const char *name = entry->fts_name;
    if (entry->fts_level > 0 && (name[0] == '.' || strcmp(name, "__MACOSX") == 0)) {
        fts_set(traversal, entry, FTS_SKIP);
        return DN_OK;
    }
    if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP)
        return DN_OK;
    if (entry->fts_info != FTS_F)
        return dn_fail(err, DN_ERR_IO, "cannot read %s: %s", entry->fts_path,
                       entry->fts_errno ? strerror(entry->fts_errno) : "not a regular file");
    if (is_metadata_file(name) ||
        (task->options.kind == DN_TASK_DIGITS && !dn_has_audio_extension(name))) {
        warn_skipped_file(task, entry->fts_path);
        return DN_OK;
    }
    return add_file(task, entry, is_test, list, err);
}

static int compare_entries(const FTSENT **a, const FTSENT **b) {
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static dn_status scan_directory(dn_task *task, const char *path, bool is_test,
                                dn_recording_list *list, dn_error *err) {
    FTS *traversal =
        fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_entries);
    if (!traversal)
        return dn_fail(err, DN_ERR_IO, "cannot read %s: %s", path, strerror(errno));
    const size_t initial_count = list->count;
    dn_status status = DN_OK;
    for (FTSENT *entry; status == DN_OK && (entry = fts_read(traversal));)
        status = visit_entry(task, traversal, entry, is_test, list, err);
    fts_close(traversal);
    if (status == DN_OK && list->count == initial_count)
        return dn_fail(err, DN_ERR_DATA, "%s contains no recordings", path);
    return status;
}

dn_status dn_scan_recordings(dn_task *task, dn_recording_list *out, dn_error *err) {
    *out = (dn_recording_list){0};
    DN_TRY(scan_directory(task, task->options.data_path, false, out, err));
    if (task->options.test_path)
        DN_TRY(scan_directory(task, task->options.test_path, true, out, err));
    size_t kept_count = 0;
    for (size_t i = 0; i < out->count; i++)
        if (!out->is_audio || dn_has_audio_extension(out->files[i].path))
            out->files[kept_count++] = out->files[i];
        else
            warn_skipped_file(task, out->files[i].path);
    out->count = kept_count;
    return task->arena.failed ? dn_fail_out_of_memory(err) : DN_OK;
}
