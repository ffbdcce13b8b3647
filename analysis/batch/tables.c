/* tables.c: writes the summary of a batch as two CSV tables. */
#include "datasets/number.h"
#include "datasets/table_write.h"
#include "dynode/batch_fit.h"
#include "dynode/util/atomic_file.h"

#include <limits.h>
#include <math.h>

const char *dn_batch_get_message(const dn_batch *batch, size_t index) {
    if (batch->outcomes[index].status == DN_BATCH_FAILED)
        return batch->outcomes[index].error.message;
    return batch->devices[index].warnings ? batch->devices[index].warnings : "";
}

static void append_number(FILE *stream, double value) {
    char text[DN_NUMBER_SIZE];
    fprintf(stream, ",%.*s", isfinite(value) ? (int)dn_format_number(value, text) : 0, text);
}

static void append_string(FILE *stream, const char *text) {
    fputc(',', stream);
    dn_write_text_cell(stream, text ? text : "");
}

static void write_label(FILE *stream, const dn_label *label) {
    char text[sizeof *label + 4];
    snprintf(text, sizeof text, *label->unit ? "%s (%s)" : "%s%s", label->name, label->unit);
    dn_write_text_cell(stream, text);
}

static dn_status write_device_rows(FILE *stream, const void *context, dn_error *err) {
    (void)err;
    const dn_batch *batch = context;
    fputs("device,status,form,", stream);
    for (size_t k = 0; k < batch->quantity_count; k++) {
        write_label(stream, &batch->quantities[k].label);
        fputc(',', stream);
    }
    fputs("file,group,remark\n", stream);
    for (size_t i = 0; i < batch->device_count; i++) {
        const dn_batch_device *device = &batch->devices[i];
        dn_write_text_cell(stream, device->name);
        append_string(stream, batch->outcomes[i].status == DN_BATCH_FAILED ? "failed" : "ok");
        append_string(stream, device->structure_name);
        for (size_t k = 0; k < batch->quantity_count; k++)
            append_number(stream, device->values[k]);
        append_string(stream, device->path);
        append_string(stream, device->group_path);
        append_string(stream, dn_batch_get_message(batch, i));
        fputc('\n', stream);
    }
    return DN_OK;
}

static dn_status write_quantity_rows(FILE *stream, const void *context, dn_error *err) {
    (void)err;
    const dn_batch *batch = context;
    fputs("quantity,devices,median,mean,deviation,low,high\n", stream);
    for (size_t i = 0; i < batch->quantity_count; i++) {
        const dn_batch_quantity *quantity = &batch->quantities[i];
        write_label(stream, &quantity->label);
        append_number(stream, (double)quantity->device_count);
        append_number(stream, quantity->median);
        append_number(stream, quantity->mean);
        append_number(stream, quantity->standard_deviation);
        append_number(stream, quantity->minimum);
        append_number(stream, quantity->maximum);
        fputc('\n', stream);
    }
    return DN_OK;
}

dn_status dn_batch_write_tables(const dn_batch *batch, dn_error *err) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/summary.csv", batch->options.output_directory);
    DN_TRY(dn_write_atomically(path, write_device_rows, batch, err));
    snprintf(path, sizeof path, "%s/spread.csv", batch->options.output_directory);
    return dn_write_atomically(path, write_quantity_rows, batch, err);
}
