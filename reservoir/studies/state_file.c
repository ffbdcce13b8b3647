/* state_file.c: the devices' states, the last readings and the noise generators, in both
 * directions. */
#include "reservoir/studies/state_file.h"

#include "base/checksum.h"
#include "dynode/error.h"
#include "model/serializer.h"
#include "reservoir/studies/file_format.h"

#define FORMAT "dynode reservoir state"
enum { FORMAT_VERSION = 1 };

typedef struct {
    const dn_trained_reservoir *trained;
    dn_reservoir_stream *stream;
} state_context;

/* The readout depends on everything else in a reservoir, so it identifies one. */
static uint64_t compute_reservoir_checksum(const dn_trained_reservoir *trained) {
    const size_t weight_count =
        (trained->readout.feature_count + 1) * trained->task->dataset.output_count;
    return dn_update_checksum(DN_CHECKSUM_INITIAL, trained->readout.weights,
                              weight_count * sizeof(double));
}

static dn_status serialize_state(dn_serializer serializer, hid_t file,
                                 const state_context *context) {
    const uint64_t expected = compute_reservoir_checksum(context->trained);
    uint64_t stored = expected;
    dn_serialize_count(&serializer, file, "format_version", FORMAT_VERSION, FORMAT_VERSION);
    dn_serialize_uint64(&serializer, file, "reservoir_checksum", &stored);
    if (serializer.status == DN_OK && stored != expected)
        return dn_fail(serializer.err, DN_ERR_DATA, "holds the state of another reservoir");
    DN_SCOPED_ARENA(scratch);
    dn_feature_stream *stream = &context->stream->stream;
    const size_t value_count = stream->transfer_state(stream, NULL, true);
    double *values = DN_NEW(&scratch, double, value_count);
    if (!values)
        return dn_fail_out_of_memory(serializer.err);
    if (serializer.is_writing)
        stream->transfer_state(stream, values, true);
    dn_serialize_double_array(&serializer, file, "values", values, value_count, sizeof(double));
    if (!serializer.is_writing && serializer.status == DN_OK)
        stream->transfer_state(stream, values, false);
    for (size_t i = 0; i < context->stream->array_count; i++) {
        DN_SCOPED_HID group = dn_serialize_group(&serializer, file, "bank%zu", i);
        dn_serialize_uint64(&serializer, group, "noise", &context->stream->arrays[i].noise.state);
    }
    return serializer.status;
}

static dn_status write_file(hid_t file, const void *context, dn_error *err) {
    DN_TRY(dn_hdf5_write_string_attribute(file, "format", FORMAT, err));
    return serialize_state((dn_serializer){.is_writing = true, .err = err}, file, context);
}

static dn_status read_file(hid_t file, void *context, dn_error *err) {
    DN_TRY(dn_check_file_format(file, FORMAT, "a reservoir's state", err));
    DN_TRY(dn_hdf5_check_trailer(file, err));
    return serialize_state((dn_serializer){.err = err}, file, context);
}

dn_status dn_write_reservoir_state(const dn_trained_reservoir *trained, dn_reservoir_stream *stream,
                                   const char *path, dn_error *err) {
    return dn_hdf5_write_file_with_checksum(path, write_file, &(state_context){trained, stream},
                                            err);
}

dn_status dn_read_reservoir_state(const dn_trained_reservoir *trained, dn_reservoir_stream *stream,
                                  const char *path, dn_error *err) {
    return dn_hdf5_read_file(path, read_file, &(state_context){trained, stream}, err);
}
