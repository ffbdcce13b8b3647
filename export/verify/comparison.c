/* comparison.c: the deviation of a tool's results from the reference simulation. */
#include "export/verify/comparison.h"

#include "base/c_locale.h"
#include "base/interpolation.h"
#include "dynode/error.h"

#include <math.h>
#include <string.h>

dn_status dn_parse_result_table(const char *text, size_t output_count, dn_arena *arena,
                                dn_result_table *table, dn_error *err) {
    DN_SCOPED_C_LOCALE;
    size_t line_count = 1;
    for (const char *cursor = text; *cursor; cursor++)
        line_count += *cursor == '\n';
    *table = dn_create_result_table(line_count, output_count, arena);
    table->row_count = 0;
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    for (const char *line = text, *end; *line; line = end + (*end == '\n')) {
        end = strchrnul(line, '\n');
        size_t count = 0;
        for (char *cursor = (char *)line, *next; count <= output_count; count++, cursor = next) {
            table->columns[count][table->row_count] = strtod(cursor, &next);
            if (next == cursor || next > end)
                break;
        }
        table->row_count += count > output_count;
    }
    return DN_OK;
}

/* The error of one column relative to its peak. NaN counts as infinity. */
static double compute_column_deviation(const dn_comparison *comparison,
                                       const dn_result_table *table,
                                       const dn_result_table *expected, size_t column) {
    const bool has_same_grid =
        comparison->is_replay || (table->row_count == expected->row_count &&
                                  !dn_is_circuit_target(comparison->context->options.target));
    double peak = 0, max_error = 0;
    for (size_t k = 0, cursor = 0; k < expected->row_count; k++) {
        const double actual =
            has_same_grid
                ? table->columns[column][k]
                : dn_interpolate_linear(table->columns[0], table->columns[column], table->row_count,
                                        expected->columns[0][k], &cursor);
        const double reference = expected->columns[column][k];
        double difference = fabs(actual - reference);
        if (comparison->is_read) {
            difference =
                comparison->is_read[k] && difference != 0 ? difference / fabs(reference) : 0;
            peak = 1;
        } else {
            peak = fmax(peak, fabs(reference));
        }
        max_error = isnan(difference) ? INFINITY : fmax(max_error, difference);
    }
    return max_error > 0 ? max_error / peak : 0;
}

static dn_status compute_deviation(const dn_comparison *comparison, const dn_result_table *table,
                                   bool is_refined, double *deviation, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    dn_result_table expected;
    DN_TRY(dn_simulate_reference(comparison, is_refined, &scratch, &expected, err));
    *deviation = 0;
    for (size_t column = 1; column <= table->output_count; column++)
        *deviation =
            fmax(*deviation, compute_column_deviation(comparison, table, &expected, column));
    return DN_OK;
}

static void set_failure(dn_verification_run *run, const char *detail) {
    run->status = DN_VERIFICATION_TOOL_FAILED;
    snprintf(run->detail, sizeof run->detail, "%s", detail);
}

dn_status dn_compare_transient(const dn_comparison *comparison, double end_time,
                               dn_result_table *table, dn_verification_run *run, dn_error *err) {
    const dn_export_context *context = comparison->context;
    if (table->row_count == 0 || table->columns[0][table->row_count - 1] < (1 - 1e-5) * end_time) {
        set_failure(run, "the simulation stopped before the end of the stimulus");
        return DN_OK;
    }
    for (size_t i = 0; i < table->output_count; i++)
        if (dn_is_compared_by_charge(context, i)) {
            run->quantity = "charge";
            dn_integrate_column(table, 1 + i);
        }
    DN_TRY(compute_deviation(comparison, table, false, &run->deviation, err));
    run->refined_deviation = run->deviation;
    if (run->deviation > run->tolerance && context->options.target != DN_EXPORT_C)
        DN_TRY(compute_deviation(comparison, table, true, &run->refined_deviation, err));
    run->status = run->refined_deviation <= run->tolerance ? DN_VERIFICATION_PASSED
                                                           : DN_VERIFICATION_MISMATCH;
    return DN_OK;
}

void dn_compare_dc_sweep(const dn_export_context *context, const dn_bias_point *points,
                         const dn_result_table *table, dn_verification_run *run) {
    if (table->row_count != DN_VERIFICATION_BIAS_COUNT) {
        set_failure(run, "the DC sweep stopped before the last bias");
        return;
    }
    double peak = context->compact.output_scales[0], max_error = 0;
    for (size_t k = 0; k < DN_VERIFICATION_BIAS_COUNT; k++) {
        double nearest = INFINITY;
        for (size_t i = 0; i < points[k].root_count; i++) {
            double inputs[DN_MAX_SIGNALS] = {points[k].bias};
            const int drain = context->compact.pins.drain_input;
            if (drain)
                inputs[drain] = context->stimulus.traces->inputs[drain][0];
            const double expected =
                dn_compute_resistive_output(&context->compact, 0, points[k].roots[i].output, inputs,
                                            context->compact.drain_bias);
            nearest = fmin(nearest, fabs(table->columns[1][k] - expected));
            peak = fmax(peak, fabs(expected));
        }
        max_error = fmax(max_error, nearest);
    }
    run->deviation = run->refined_deviation = max_error / peak;
    run->status =
        run->deviation <= run->tolerance ? DN_VERIFICATION_PASSED : DN_VERIFICATION_MISMATCH;
}
