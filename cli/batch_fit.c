/* batch_fit.c: `fit --each`. Every MPI rank fits its devices; rank 0 summarises and prints. */
#include "cli/batch_fit.h"

#include "cli/model_summary.h"
#include "cli/mpi_jobs.h"
#include "cli/options.h"
#include "cli/physics_summary.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/traces.h"
#include "dynode/report/batch_fit.h"

#include <math.h>
#include <string.h>

enum { MAX_PRINTED_DEVICES = 50 };

/* Extends a device's record with what `fit --json` prints of its model. */
static void write_record(void *context, const dn_model *model, const char *record_json,
                         FILE *stream) {
    const cli_session *cli = context;
    cli_session record = {cli->command, .as_json = true, .json = json_loads(record_json, 0, NULL)};
    const json_t *notes = json_object_get(record.json, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        json_t *note = json_array_get(notes, i);
        json_string_set(note, cli_translate_message(cli->command, json_string_value(note)).text);
    }
    cli_print_model_summary(&record, model);
    cli_print_physics_summary(&record, model);
    json_dumpf(record.json, stream, JSON_INDENT(2));
    fputc('\n', stream);
    json_decref(record.json);
}

static void print_counts(cli_session *cli, const dn_batch *batch) {
    const size_t fitted_count = dn_batch_count_devices(batch, DN_BATCH_FITTED),
                 reused_count = dn_batch_count_devices(batch, DN_BATCH_REUSED),
                 failed_count = dn_batch_count_devices(batch, DN_BATCH_FAILED);
    cli_json_set_count(cli->json, "fitted", fitted_count);
    cli_json_set_count(cli->json, "kept", reused_count);
    cli_json_set_count(cli->json, "failed", failed_count);
    cli_print_text(cli, "%zu device%s: %zu fitted, %zu kept from an earlier run, %zu failed.\n",
                   batch->device_count, batch->device_count == 1 ? "" : "s", fitted_count,
                   reused_count, failed_count);
    if (failed_count > 0 && cli->exit_status == 0)
        cli->exit_status = EXIT_FAILURE;
}

static void print_cell(const cli_session *cli, double value) {
    if (isnan(value))
        cli_print_text(cli, " %11s", "-");
    else
        cli_print_text(cli, " %11.3g", value);
}

static void print_device_table(cli_session *cli, const dn_batch *batch) {
    int width = (int)strlen("device");
    for (size_t i = 0; i < batch->device_count; i++)
        width = (int)fmax(width, (double)strlen(batch->devices[i].name));
    cli_print_text(cli, "\n%-*s %-12s %11s %11s %11s\n", width, "device", "form", "NRMSE", "gain",
                   "departure");
    for (size_t i = 0; i < batch->device_count; i++) {
        const dn_batch_device *device = &batch->devices[i];
        cli_print_text(cli, "%-*s %-12s", width, device->name,
                       batch->outcomes[i].status == DN_BATCH_FAILED ? "failed"
                                                                    : device->structure_name);
        print_cell(cli, device->values[DN_BATCH_HELD_OUT_NRMSE]);
        print_cell(cli, device->values[DN_BATCH_GAIN]);
        print_cell(cli, device->values[DN_BATCH_RELATIVE_DEVIATION]);
        cli_print_text(cli, "\n");
    }
}

static void print_statistics(cli_session *cli, const dn_batch *batch) {
    static const char *const keys[] = {"median", "mean", "deviation", "low", "high"};
    cli_print_text(cli, "\n%-18s %7s", "spread", "devices");
    for (size_t k = 0; k < DN_ARRAY_LENGTH(keys); k++)
        cli_print_text(cli, " %11s", keys[k]);
    cli_print_text(cli, "\n");
    for (size_t i = 0; i < batch->quantity_count; i++) {
        const dn_batch_quantity *quantity = &batch->quantities[i];
        const double values[] = {quantity->median, quantity->mean, quantity->standard_deviation,
                                 quantity->minimum, quantity->maximum};
        json_t *entry = cli_json_append_object(cli->json, "spread");
        cli_json_set_string(entry, "name", quantity->label.name);
        cli_json_set_string(entry, "unit", quantity->label.unit);
        cli_json_set_count(entry, "devices", quantity->device_count);
        cli_print_text(cli, "%-18s %7zu", cli_format_label(&quantity->label).text,
                       quantity->device_count);
        for (size_t k = 0; k < DN_ARRAY_LENGTH(keys); k++) {
            cli_json_set_number(entry, keys[k], values[k]);
            print_cell(cli, values[k]);
        }
        cli_print_text(cli, "\n");
    }
    cli_json_set_string(cli->json, "drive", batch->stimulus.source->name);
    cli_print_text(cli,
                   "\nNRMSE is on held-out samples. Gain and departure compare each model with the "
                   "median response\nto the stimulus of %s; a departure below the NRMSE may be "
                   "fitting error.\n",
                   batch->stimulus.source->name);
}

static void append_device_json(cli_session *cli, const dn_batch *batch, size_t index) {
    const dn_batch_device *device = &batch->devices[index];
    const bool has_failed = batch->outcomes[index].status == DN_BATCH_FAILED;
    json_t *entry = cli_json_append_object(cli->json, "devices");
    cli_json_set_string(entry, "name", device->name);
    cli_json_set_string(entry, "status", has_failed ? "failed" : "ok");
    cli_json_set_string(entry, "file", device->path);
    if (device->group_path)
        cli_json_set_string(entry, "group", device->group_path);
    cli_json_set_string(entry, "remark", dn_batch_get_message(batch, index));
    if (has_failed)
        return;
    cli_json_set_string(entry, "model", device->model_path);
    cli_json_set_string(entry, "form", device->structure_name);
    for (size_t i = 0; i < batch->quantity_count; i++)
        if (!isnan(device->values[i]))
            cli_json_set_number(entry, batch->quantities[i].label.name, device->values[i]);
}

static void print_summary(cli_session *cli, const dn_batch *batch) {
    print_counts(cli, batch);
    if (batch->device_count <= MAX_PRINTED_DEVICES)
        print_device_table(cli, batch);
    if (batch->stimulus.source)
        print_statistics(cli, batch);
    cli_print_text(cli, "The models, summary.csv and spread.csv are in %s.\n",
                   batch->options.output_directory);
    size_t warned_count = 0;
    for (size_t i = 0; i < batch->device_count; i++) {
        append_device_json(cli, batch, i);
        warned_count += batch->devices[i].warnings != NULL;
        if (batch->outcomes[i].status == DN_BATCH_FAILED)
            cli_warn(cli, "%s failed: %s", batch->devices[i].name, dn_batch_get_message(batch, i));
    }
    if (warned_count > 0)
        cli_warn(cli, "the last column of summary.csv has warnings for %zu of the models",
                 warned_count);
}

/* An option that every device rejects is a usage error. */
static dn_status check_usage(cli_session *cli, const dn_batch *batch) {
    for (size_t i = 0; i < batch->device_count; i++)
        if (batch->outcomes[i].error.status != DN_ERR_ARG)
            return DN_OK;
    return dn_fail(cli->err, DN_ERR_ARG, "%s", batch->outcomes->error.message);
}

static dn_status fit_and_summarize(cli_session *cli, dn_batch *batch) {
    dn_progress_monitor progress =
        cli->rank == 0 ? cli_progress_begin("Fitting") : (dn_progress_monitor){0};
    dn_status status = dn_batch_fit_devices(batch, cli->rank, cli->rank_count, &progress, cli->err);
    cli->exit_status = cli_progress_end();
    DN_TRY(status);
    DN_TRY(cli_gather_results(cli, batch->outcomes, batch->device_count, sizeof *batch->outcomes));
    if (cli->rank > 0)
        return DN_OK;
    DN_TRY(check_usage(cli, batch));
    const bool was_interrupted =
        cli->exit_status != 0 || dn_batch_count_devices(batch, DN_BATCH_PENDING) > 0;
    json_object_set_new(cli->json, "interrupted", json_boolean(was_interrupted));
    if (was_interrupted) {
        print_counts(cli, batch);
        cli_warn(cli, "interrupted; the same command keeps the finished models and fits the rest");
        return DN_OK;
    }
    progress = cli_progress_begin("Summarising");
    status = dn_batch_summarize(batch, &progress, cli->err);
    cli->exit_status = cli_progress_end();
    DN_TRY(status);
    for (size_t i = 0; i < batch->device_count; i++) {
        dn_error *error = &batch->outcomes[i].error;
        dn_set_error(error, error->status, "%s",
                     cli_translate_message(cli->command, error->message).text);
    }
    DN_TRY(dn_batch_write_tables(batch, cli->err));
    print_summary(cli, batch);
    return cli->report ? dn_report_add_batch_fit(cli->report, batch, cli->err) : DN_OK;
}

dn_status cli_run_batch_fit(cli_session *cli, dn_batch_options options) {
    dn_read_options read_options;
    dn_batch *batch;
    DN_TRY(cli_init_mpi(cli));
    DN_TRY(cli_get_read_options(cli, &read_options));
    options.read = &read_options;
    options.write_record = write_record;
    options.record_context = cli;
    DN_TRY(dn_batch_create(cli->arguments.items, cli->arguments.count, &options, &batch, cli->err));
    const dn_status status = fit_and_summarize(cli, batch);
    dn_batch_destroy(batch);
    return status;
}
