/* device_files.c: reading a batch device's traces, and saving and loading its record. */
#include "analysis/batch/device_files.h"

#include "dynode/util/atomic_file.h"
#include "dynode/util/text.h"
#include "model/model.h"

#include <string.h>
#include <unistd.h>

dn_read_options dn_get_device_read_options(const dn_batch *batch, const char *group_path) {
    dn_read_options options = batch->options.read ? *batch->options.read : (dn_read_options){0};
    options.logger = (dn_logger){0};
    options.group_path = group_path;
    options.table_name = group_path ? NULL : options.table_name;
    return options;
}

/* A path in `text` may be invalid UTF-8, which JSON cannot represent. */
static json_t *create_json_string(const char *text) {
    json_t *string = json_string(text);
    if (string)
        return string;
    char ascii[sizeof(dn_error)] = "";
    for (size_t i = 0; text[i] && i + 1 < sizeof ascii; i++)
        ascii[i] = (char)((unsigned char)text[i] < 0x80 ? text[i] : '?');
    return json_string(ascii);
}

void dn_append_record_warning(void *record, const char *message) {
    if (!json_object_get(record, "notes"))
        json_object_set_new(record, "notes", json_array());
    json_array_append_new(json_object_get(record, "notes"), create_json_string(message));
}

typedef struct {
    const dn_batch_options *options;
    const dn_model *model;
    const json_t *record;
} record_context;

static dn_status write_record(FILE *stream, const void *opaque, dn_error *err) {
    const record_context *context = opaque;
    const dn_batch_options *options = context->options;
    char *text = json_dumps(context->record, JSON_INDENT(2));
    if (!text)
        return dn_fail_out_of_memory(err);
    if (options->write_record)
        options->write_record(options->record_context, context->model, text, stream);
    else
        fprintf(stream, "%s\n", text);
    free(text);
    return DN_OK;
}

dn_status dn_save_device(const dn_batch *batch, const dn_batch_device *device,
                         const dn_model *model, const json_t *record, dn_error *err) {
    /* If the process is killed between the writes, the old record must not match the new model. */
    unlink(device->record_path);
    DN_TRY(dn_model_save(model, device->model_path, err));
    return dn_write_atomically(device->record_path, write_record,
                               &(record_context){&batch->options, model, record}, err);
}

bool dn_is_device_up_to_date(const dn_batch_device *device, const char *fingerprint) {
    DN_SCOPED_MODEL model = NULL;
    json_t *record = json_load_file(device->record_path, 0, NULL);
    const char *stored = json_string_value(json_object_get(record, "fingerprint"));
    const bool matches = stored && strcmp(stored, fingerprint) == 0;
    json_decref(record);
    return matches && dn_model_load(device->model_path, &model, NULL) == DN_OK;
}

const char *dn_load_device_warnings(const dn_batch_device *device, dn_arena *arena) {
    char line[4 * sizeof(dn_error)] = "";
    json_t *record = json_load_file(device->record_path, 0, NULL);
    const json_t *notes = json_object_get(record, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (json_is_string(json_array_get(notes, i)))
            dn_append(line, " | ", "%s", json_string_value(json_array_get(notes, i)));
    json_decref(record);
    return *line ? dn_arena_format(arena, "%s", line) : NULL;
}
