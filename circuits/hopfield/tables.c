/* tables.c: writes the pairs and the energy landscape of a result as tables. */
#include "datasets/table_write.h"
#include "dynode/error.h"
#include "dynode/hopfield.h"
#include "dynode/util/memory.h"

#include <math.h>
#include <string.h>

enum { PAIR_COLUMN_COUNT = 8, POINT_COLUMN_COUNT = 4 };

static dn_status write_rows(const char *path, const dn_label *labels, size_t column_count,
                            const double *values, size_t row_count, dn_error *err) {
    dn_output_column columns[PAIR_COLUMN_COUNT];
    for (size_t i = 0; i < column_count; i++)
        columns[i] = (dn_output_column){labels[i], values + i, .stride = column_count};
    return dn_write_columns(path, columns, column_count, row_count, err);
}

dn_status dn_hopfield_write_pairs(const dn_hopfield_result *result, const char *path,
                                  dn_error *err) {
    static const dn_label labels[PAIR_COLUMN_COUNT] = {
        {"first", ""},       {"second", ""},   {"pulses", ""}, {"initialised", "V"},
        {"calibrated", "V"}, {"trained", "V"}, {"count", ""},  {"interaction", ""}};
    DN_SCOPED_ARENA(scratch);
    double *values = DN_NEW(&scratch, double, result->pair_count *PAIR_COLUMN_COUNT),
           *next = values;
    if (!values)
        return dn_fail_out_of_memory(err);
    const dn_unit_pair *pair = result->pairs;
    for (int i = 0, unit_count = (int)result->unit_count; i < unit_count; i++) {
        for (int j = i + 1; j < unit_count; j++, pair++, next += PAIR_COLUMN_COUNT) {
            double expected_count =
                isnan(result->recall.any_pattern) ? (double)NAN : pair->expected_count;
            const double row[] = {i + 1,
                                  j + 1,
                                  expected_count,
                                  pair->read_voltages[0],
                                  pair->read_voltages[1],
                                  pair->read_voltages[2],
                                  pair->count,
                                  result->interactions[i * unit_count + j]};
            memcpy(next, row, sizeof row);
        }
    }
    return write_rows(path, labels, PAIR_COLUMN_COUNT, values, result->pair_count, err);
}

dn_status dn_hopfield_write_landscape(const dn_hopfield_result *result, const char *path,
                                      dn_error *err) {
    static const dn_label labels[POINT_COLUMN_COUNT] = {
        {"x", ""}, {"y", ""}, {"energy", ""}, {"minimum", ""}};
    DN_SCOPED_ARENA(scratch);
    double *values = DN_NEW(&scratch, double, result->point_count *POINT_COLUMN_COUNT);
    if (!values)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < result->point_count; i++) {
        const dn_landscape_point *point = &result->points[i];
        const double row[] = {point->x, point->y, point->energy, point->is_minimum};
        memcpy(values + i * POINT_COLUMN_COUNT, row, sizeof row);
    }
    return write_rows(path, labels, POINT_COLUMN_COUNT, values, result->point_count, err);
}
