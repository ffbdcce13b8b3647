/* read_population.c: reading the devices of a batch into one set of traces. */
#include "analysis/batch/device_files.h"

static dn_status read_devices(dn_batch *batch, dn_traces *set, dn_arena *arena,
                              const size_t **device_indices, dn_error *err) {
    size_t *ends = DN_NEW(&batch->arena, size_t, batch->device_count);
    if (!ends)
        return dn_fail_out_of_memory(err);
    for (size_t d = 0; d < batch->device_count; d++) {
        dn_read_options options = dn_get_device_read_options(batch, batch->devices[d].group_path);
        if (batch->options.read)
            options.logger = batch->options.read->logger;
        DN_TRY(dn_traces_read(batch->devices[d].path, &options, set, err));
        ends[d] = set->count;
    }
    size_t *indices = DN_NEW(arena, size_t, set->count);
    if (!indices)
        return dn_fail_out_of_memory(err);
    for (size_t t = 0, d = 0; t < set->count; t++) {
        d += t == ends[d];
        indices[t] = d;
    }
    *device_indices = indices;
    return DN_OK;
}

dn_status dn_read_population(const char *const *paths, size_t path_count,
                             const dn_read_options *read, const size_t *group_depth, dn_traces *set,
                             dn_arena *arena, const size_t **device_indices, dn_error *err) {
    dn_batch *batch;
    const dn_batch_options options = {
        .output_directory = "", .read = read, .group_depth = group_depth};
    DN_TRY(dn_batch_create(paths, path_count, &options, &batch, err));
    const dn_status status = read_devices(batch, set, arena, device_indices, err);
    dn_batch_destroy(batch);
    return status;
}
