/* discovery.c: creates a batch of uniquely named devices from files, directories and HDF5 groups.
 */
#include "analysis/batch/device_files.h"
#include "datasets/arrays/hdf5_groups.h"
#include "datasets/hdf5_io.h"
#include "dynode/util/text.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { NAME_SIZE = 200 }; /* file systems allow 255 bytes, including suffixes */

static dn_status add_device(dn_batch *batch, const char *path, const char *group_path,
                            dn_error *err) {
    const size_t count = batch->device_count;
    if (count == DN_BATCH_MAX_DEVICES)
        return dn_fail(err, DN_ERR_DATA, "%s: the device count exceeds the limit of %d", path,
                       DN_BATCH_MAX_DEVICES);
    if ((count & (count - 1)) == 0) { /* the capacity doubles at each power of two */
        dn_batch_device *grown = DN_NEW(&batch->arena, dn_batch_device, count ? 2 * count : 1);
        if (!grown)
            return dn_fail_out_of_memory(err);
        batch->devices = count ? memcpy(grown, batch->devices, count * sizeof *grown) : grown;
    }
    batch->devices[batch->device_count++] =
        (dn_batch_device){.path = path, .group_path = group_path};
    return DN_OK;
}

typedef struct {
    const char *group_path;
    bool has_output;
} output_search;

static void detect_output_column(void *context, const dn_column_info *column) {
    output_search *search = context;
    search->has_output |=
        column->role == DN_ROLE_OUTPUT &&
        strncmp(column->heading, search->group_path, strlen(search->group_path)) == 0;
}

/* False for groups such as /voltage and /current, which are parts of one device. */
static bool has_self_contained_group(const dn_batch *batch, const char *path,
                                     const dn_hdf5_group_list *groups) {
    for (size_t i = 0; i < groups->count; i++) {
        DN_SCOPED_TRACES(traces);
        output_search search = {groups->paths[i], false};
        dn_read_options options = dn_get_device_read_options(batch, search.group_path);
        options.column_callback = detect_output_column;
        options.column_context = &search;
        if (dn_traces_read_all(&path, 1, &options, &traces, NULL) == DN_OK && search.has_output)
            return true;
    }
    return false;
}

static bool is_same_directory(const char *first_path, const char *second_path) {
    struct stat first, second;
    return stat(first_path, &first) == 0 && stat(second_path, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* A file whose groups cannot be listed is one device, which fails when it is read. */
static dn_status add_file(dn_batch *batch, const char *path, dn_error *err) {
    const size_t *depth = batch->options.group_depth;
    const char *slash = strrchr(path, '/');
    const char *directory =
        dn_arena_format(&batch->arena, "%.*s.", slash ? (int)(slash - path + 1) : 0, path);
    if (directory && is_same_directory(directory, batch->options.output_directory))
        return dn_fail(err, DN_ERR_IO,
                       "%s: the output directory contains the input %s, which a model could "
                       "overwrite; choose another directory",
                       batch->options.output_directory, path);
    const char *root = dn_get_device_read_options(batch, NULL).table_name;
    dn_hdf5_group_list groups;
    if ((depth && *depth == 0) || !dn_is_hdf5_file(path) ||
        dn_hdf5_list_groups(path, root, depth, &batch->arena, &groups, NULL) != DN_OK ||
        groups.count == 0 || (!depth && !has_self_contained_group(batch, path, &groups)))
        return add_device(batch, path, NULL, err);
    for (size_t i = 0; i < groups.count; i++)
        DN_TRY(add_device(batch, path, groups.paths[i], err));
    return DN_OK;
}

static bool is_directory(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static dn_status add_directory(dn_batch *batch, const char *directory, dn_error *err) {
    struct dirent **entries;
    const int entry_count = scandir(directory, &entries, NULL, versionsort);
    if (entry_count < 0)
        return dn_fail(err, DN_ERR_IO, "%s: cannot read: %s", directory, strerror(errno));
    const char *separator = directory[strlen(directory) - 1] == '/' ? "" : "/";
    dn_status status = DN_OK;
    for (int i = 0; i < entry_count; i++) {
        const char *name = entries[i]->d_name;
        const char *path = dn_arena_format(&batch->arena, "%s%s%s", directory, separator, name);
        if (status == DN_OK && path && *name != '.' && !is_directory(path))
            status = add_file(batch, path, err);
        free(entries[i]);
    }
    free(entries);
    return status;
}

/* The length of the directory prefix that all device paths have in common. */
static size_t find_common_prefix_length(const dn_batch *batch) {
    const char *first = batch->devices->path;
    size_t length = strlen(first);
    for (size_t i = 0; i < batch->device_count; i++)
        while (length > 0 &&
               (first[length - 1] != '/' || strncmp(first, batch->devices[i].path, length) != 0))
            length--;
    return length;
}

/* The path "lot/w1.h5" and the group "/die 3" give "lot-w1-die 3". */
static void format_base_name(const char *path, const char *group_path, char name[NAME_SIZE]) {
    path += strspn(path, "./");
    const char *dot = strrchr(path, '.');
    const size_t stem_length = dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path);
    snprintf(name, NAME_SIZE, "%.*s%s", (int)stem_length, *path ? path : "device",
             group_path ? group_path : "");
    for (char *c = name; *c; c++)
        if (*c == '/' || (unsigned char)*c < ' ')
            *c = '-';
}

static dn_status assign_names(dn_batch *batch, dn_error *err) {
    dn_arena *arena = &batch->arena;
    const char *directory = batch->options.output_directory;
    const size_t prefix_length = find_common_prefix_length(batch);
    json_t *used_names = json_object(); /* as a hash set */
    for (size_t i = 0; i < batch->device_count && used_names; i++) {
        dn_batch_device *device = &batch->devices[i];
        char base_name[NAME_SIZE];
        format_base_name(device->path + prefix_length, device->group_path, base_name);
        device->name = dn_arena_format(arena, "%s", base_name);
        for (int suffix = 2; device->name && json_object_get(used_names, device->name); suffix++)
            device->name = dn_arena_format(arena, "%s-%d", base_name, suffix);
        if (!device->name)
            break;
        json_object_set_new_nocheck(used_names, device->name, json_true());
        device->model_path = dn_arena_format(arena, "%s/%s.h5", directory, device->name);
        device->record_path = dn_arena_format(arena, "%s/%s.json", directory, device->name);
    }
    const bool failed = arena->failed || !used_names;
    json_decref(used_names);
    return failed ? dn_fail_out_of_memory(err) : DN_OK;
}

static dn_status discover_devices(dn_batch *batch, const char *const *paths, size_t path_count,
                                  dn_error *err) {
    for (size_t i = 0; i < path_count; i++) {
        const char *path = dn_arena_format(&batch->arena, "%s", paths[i]);
        if (!path)
            return dn_fail_out_of_memory(err);
        DN_TRY((is_directory(path) ? add_directory : add_file)(batch, path, err));
    }
    if (batch->device_count == 0)
        return dn_fail(err, DN_ERR_DATA, "%s: the directory contains no file", paths[0]);
    batch->outcomes = DN_NEW(&batch->arena, dn_batch_outcome, batch->device_count);
    return assign_names(batch, err);
}

dn_status dn_batch_create(const char *const *paths, size_t path_count,
                          const dn_batch_options *options, dn_batch **out, dn_error *err) {
    *out = NULL;
    if (path_count == 0 || !options || !options->output_directory)
        return dn_fail(err, DN_ERR_ARG,
                       "a batch requires path_count > 0 and options.output_directory");
    dn_batch *batch = calloc(1, sizeof *batch);
    if (!batch)
        return dn_fail_out_of_memory(err);
    batch->options = *options;
    const dn_status status = discover_devices(batch, paths, path_count, err);
    if (status == DN_OK)
        *out = batch;
    else
        dn_batch_destroy(batch);
    return status;
}

void dn_batch_destroy(dn_batch *batch) {
    if (batch)
        dn_arena_free(&batch->arena);
    free(batch);
}
