/* test_examples.c: each netlist of examples/, run by the commands in its own first lines. */
#include "base/interpolation.h"
#include "export/verify/verifier.h"
#include "tests/export/export_fixture.h"

/* Returns the first two columns after time. */
static dn_result_table run_example(const char *name, dn_arena *arena) {
    const char *log = run_checked("cp '" DN_SOURCE_DIR "/examples/%s.cir' . && "
                                  "sed -n 's/^\\*     //p' %s.cir | sh -e 2>&1",
                                  name, name);
    cr_assert_null(dn_find_error_message(log), "%.300s", dn_find_error_message(log));
    dn_result_table table;
    ASSERT_OK(dn_parse_result_table(read_text_file(get_temporary_path("result.txt")), 2, arena,
                                    &table, &err));
    cr_assert_gt(table.row_count, 100);
    return table;
}

static double get_value(const dn_result_table *table, size_t column, double time) {
    size_t cursor = 0;
    return dn_interpolate_linear(table->columns[0], table->columns[column], table->row_count, time,
                                 &cursor);
}

static double get_resistance(const dn_result_table *table, double time) {
    return get_value(table, 2, time) / get_value(table, 1, time);
}

/* The pedot model lies between 1.31 and 15.2 kOhm, and starts at the latter. */
Test(examples, a_sweep_sets_and_resets_the_device) {
    DN_SCOPED_ARENA(arena);
    const char *const names[] = {"series_resistor", "current_drive"};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(names); i++) {
        const dn_result_table table = run_example(names[i], &arena);
        cr_expect_float_eq(get_resistance(&table, 0.1), 15200, 1, "%s", names[i]);
        cr_expect_lt(get_resistance(&table, 9), 5000, "%s", names[i]);
    }
}

Test(examples, one_of_two_anti_serial_devices_switches_in_each_half_period) {
    DN_SCOPED_ARENA(arena);
    const dn_result_table table = run_example("anti_serial", &arena);
    cr_expect_lt(get_resistance(&table, 9), 0.9 * get_resistance(&table, 0.1));
}

Test(examples, the_memory_cell_reads_what_was_written) {
    DN_SCOPED_ARENA(arena);
    const dn_result_table table = run_example("memory_cell", &arena);
    cr_expect_float_eq(get_resistance(&table, 4 * 1001.5), 1310, 200);
    cr_expect_gt(get_resistance(&table, 4 * 2003.5), 10000);
}

Test(examples, the_inverter_inverts) {
    DN_SCOPED_ARENA(arena);
    const dn_result_table table = run_example("inverter", &arena);
    cr_expect_float_eq(get_value(&table, 1, 0), 0, 1e-7);
    cr_expect_float_eq(get_value(&table, 1, 3), 0.5 / 20e3, 0.3 * 0.5 / 20e3);
}

Test(examples, only_the_first_pund_pulse_of_a_pair_leaves_a_charge) {
    DN_SCOPED_ARENA(arena);
    dn_result_table table = run_example("pund", &arena);
    dn_integrate_column(&table, 1);
    const double first = get_value(&table, 1, 1e-3) - get_value(&table, 1, 0.5e-3);
    const double second = get_value(&table, 1, 1.5e-3) - get_value(&table, 1, 1e-3);
    cr_expect_gt(first, 10 * fabs(second));
}
