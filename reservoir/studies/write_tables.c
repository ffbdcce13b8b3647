/* write_tables.c: stimuli, states, predictions and sweep results as tables. */
#include "datasets/table_write.h"
#include "dynode/error.h"
#include "dynode/util/atomic_file.h"
#include "reservoir/engine/device_array.h"
#include "reservoir/engine/encoder.h"
#include "reservoir/engine/validate.h"
#include "reservoir/studies/result.h"
#include "reservoir/tasks/draw.h"

#include <math.h>
#include <string.h>

static void write_cell(FILE *stream, const char *text) {
    dn_write_text_cell(stream, text);
    fputc(',', stream);
}

static dn_status write_class_predictions(FILE *stream, const void *context, dn_error *err) {
    (void)err;
    const dn_reservoir_result *result = context;
    fputs("recording,role,expected,predicted,probability\n", stream);
    for (size_t row = 0; row < result->row_count; row++) {
        const double *expected = result->expected + row * result->output_count;
        const double *predicted = result->predicted + row * result->output_count;
        const size_t predicted_class = dn_find_argmax(predicted, result->output_count);
        write_cell(stream, result->row_names[row]);
        fprintf(stream, "%d,", result->roles[row]);
        write_cell(stream,
                   isnan(*expected)
                       ? ""
                       : result->output_names[dn_find_argmax(expected, result->output_count)]);
        write_cell(stream, result->output_names[predicted_class]);
        fprintf(stream, "%.6g\n", predicted[predicted_class]);
    }
    return DN_OK;
}

/* Columns of values[row][column]. Those after leading_count are named PREFIX1, PREFIX2, ... */
static dn_output_column *create_numbered_columns(const char *prefix, const double *values,
                                                 size_t column_count, size_t leading_count,
                                                 dn_arena *arena) {
    dn_output_column *columns = DN_NEW(arena, dn_output_column, column_count);
    for (size_t i = 0; columns && values && i < column_count; i++) {
        columns[i] = (dn_output_column){.values = values + i, .stride = column_count};
        snprintf(columns[i].label.name, DN_NAME_SIZE, "%s%zu", prefix, i + 1 - leading_count);
    }
    return columns;
}

dn_status dn_reservoir_result_write_predictions(const dn_reservoir_result *result, const char *path,
                                                dn_error *err) {
    if (result->is_classification)
        return dn_write_atomically(path, write_class_predictions, result, err);
    DN_SCOPED_ARENA(scratch);
    const size_t output_count = result->output_count,
                 column_count = 2 + (result->forecast ? 3 : 2) * output_count;
    dn_output_column *columns = DN_NEW(&scratch, dn_output_column, column_count);
    double *steps = DN_NEW(&scratch, double, result->row_count);
    double *roles = DN_NEW(&scratch, double, result->row_count);
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    for (size_t row = 0; row < result->row_count; row++) {
        steps[row] = (double)row;
        roles[row] = result->roles[row];
    }
    columns[0] = (dn_output_column){.label.name = "step", .values = steps};
    columns[1] = (dn_output_column){.label.name = "role", .values = roles};
    for (size_t i = 0; i < 2 * output_count; i++) {
        const double *values = i % 2 ? result->predicted : result->expected;
        columns[2 + i] = (dn_output_column){.values = values + i / 2, .stride = output_count};
        snprintf(columns[2 + i].label.name, DN_NAME_SIZE, "%s %s", i % 2 ? "predicted" : "expected",
                 result->output_names[i / 2]);
    }
    for (size_t i = 0; result->forecast && i < output_count; i++) {
        dn_output_column *column = &columns[2 + 2 * output_count + i];
        *column = (dn_output_column){.values = result->forecast + i, .stride = output_count};
        snprintf(column->label.name, DN_NAME_SIZE, "forecast %s", result->output_names[i]);
    }
    return dn_write_columns(path, columns, column_count, result->row_count, err);
}

dn_status dn_reservoir_result_write_states(const dn_reservoir_result *result, const char *path,
                                           dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    if (!result->states)
        return dn_fail(err, DN_ERR_ARG, "the result has no states; set options.keep_states");
    const dn_output_column *columns =
        create_numbered_columns("state", result->states, result->feature_count, 0, &scratch);
    return columns ? dn_write_columns(path, columns, result->feature_count, result->row_count, err)
                   : dn_fail_out_of_memory(err);
}

/* The columns of a stimulus table. */
enum { COLUMN_RUN, COLUMN_START, COLUMN_DURATION, COLUMN_READ, COLUMN_LEVELS };

/* Writes a row for each interval at *next_row, and advances *next_row. */
static dn_status append_sequence_rows(const dn_encoder *encoder, const dn_task_dataset *dataset,
                                      size_t run, double **next_row, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const dn_device_array *array = encoder->array;
    dn_pulse_train stimulus;
    memset(encoder->charges, 0, encoder->routing.port_count * sizeof(double));
    DN_TRY(dn_encode_sequence(encoder, &dataset->sequences[run], &scratch, &stimulus, err));
    double time = 0;
    for (size_t s = 0; s < stimulus.interval_count; s++) {
        double *row = *next_row;
        row[COLUMN_RUN] = (double)run;
        row[COLUMN_START] = time;
        time += row[COLUMN_DURATION] = stimulus.durations[s];
        row[COLUMN_READ] = stimulus.is_read[s];
        for (size_t node = 0; node < array->node_count; node++)
            row[COLUMN_LEVELS + node] =
                stimulus.levels[s * stimulus.port_count + node % stimulus.port_count] +
                (array->model
                     ? dn_interpolate_node_profile(&array->offsets, node, array->node_count, 0)
                     : 0);
        *next_row += COLUMN_LEVELS + array->node_count;
    }
    return DN_OK;
}

dn_status dn_reservoir_write_stimulus(const dn_reservoir *reservoir, const dn_task *task,
                                      uint64_t seed, const char *path, dn_error *err) {
    static const dn_label labels[COLUMN_LEVELS] = {
        {"run", ""}, {"start", "s"}, {"duration", "s"}, {"read", ""}};
    DN_SCOPED_ARENA(scratch);
    const dn_device_array *array = reservoir->arrays;
    if (reservoir->array_count != 1 || array->time_scales.count > 0)
        return dn_fail(err, DN_ERR_ARG,
                       "a stimulus table has one time axis, so it requires a single device array "
                       "without time scales or pulse widths");
    if (array->encoding == DN_ENCODE_COUPLED)
        return dn_fail(err, DN_ERR_ARG,
                       "coupled nodes have no stimulus table, because their levels "
                       "depend on their readings; export the reservoir to C for its encoder");
    DN_TRY(dn_validate_reservoir(reservoir, &task->dataset, err));
    dn_task_dataset dataset;
    dn_encoder encoder;
    DN_TRY(dn_task_draw_dataset(task, seed, &scratch, &dataset, err));
    const dn_value_range *ranges = dn_compute_input_ranges(&dataset, &scratch);
    DN_TRY(dn_encoder_init(&encoder, array, &dataset, ranges, seed, &scratch, err));
    const size_t column_count = COLUMN_LEVELS + array->node_count;
    size_t row_count = 0;
    for (size_t run = 0; run < dataset.sequence_count; run++)
        row_count += dn_encoder_count_intervals(&encoder, &dataset.sequences[run]);
    double *next_row = DN_NEW(&scratch, double, row_count *column_count);
    dn_output_column *columns =
        create_numbered_columns("node", next_row, column_count, COLUMN_LEVELS, &scratch);
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < COLUMN_LEVELS; i++)
        columns[i].label = labels[i];
    for (size_t run = 0; run < dataset.sequence_count; run++)
        DN_TRY(append_sequence_rows(&encoder, &dataset, run, &next_row, err));
    return dn_write_columns(path, columns, column_count, row_count, err);
}

dn_status dn_sweep_result_write_table(const dn_sweep_result *result, const char *path,
                                      dn_error *err) {
    static const char *const prefixes[] = {"", "deviation of ", "control "};
    const dn_sweep_point *points = result->points;
    const dn_metric_summary *best = &points[result->best_index].test;
    const size_t stride = sizeof *points / sizeof(double);
    dn_output_column columns[DN_HYPERPARAMETER_COUNT + 3 * DN_METRIC_COUNT], *column = columns;
    for (size_t i = 0; i < result->sweep->axis_count; i++) {
        *column = (dn_output_column){.values = &points->coordinates[i], .stride = stride};
        snprintf(column++->label.name, DN_NAME_SIZE, "%s",
                 dn_get_hyperparameter_name(result->sweep->axes[i].hyperparameter));
    }
    for (dn_metric metric = 0; metric < DN_METRIC_COUNT; metric++) {
        const double *deviations = &points->test.standard_deviation[metric];
        const double *values[] = {&points->test.mean[metric], deviations,
                                  &points->control.mean[metric]};
        for (size_t i = 0; i < DN_ARRAY_LENGTH(values) && !isnan(best->mean[metric]); i++) {
            if (values[i] == deviations && isnan(best->standard_deviation[metric]))
                continue;
            *column = (dn_output_column){.values = values[i], .stride = stride};
            snprintf(column++->label.name, DN_NAME_SIZE, "%s%s", prefixes[i],
                     dn_get_metric_name(metric));
        }
    }
    return dn_write_columns(path, columns, (size_t)(column - columns), result->point_count, err);
}
