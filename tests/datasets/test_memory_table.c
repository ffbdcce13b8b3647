/* test_memory_table.c: columns in memory get the roles, units and errors of a file. */
#include "dynode/memory_table.h"
#include "tests/support/device.h"

#include <string.h>

static const char *const headings[] = {"Current (mA)", "Time (ms)", "Voltage (V)",
                                       "Temperature (K)"};
static const double currents[] = {1, 3, 2, 5}, times[] = {0, 1, 2, 3}, voltages[] = {0, 1, 2, 1};
static const double cold[] = {250, 250, 250, 250}, hot[] = {350, 350, 350, 350};

Test(memory_table, infers_roles_units_and_conditions) {
    const dn_memory_table tables[] = {
        {4, 4, headings, (const double *const[]){currents, times, voltages, cold}},
        {4, 4, headings, (const double *const[]){currents, times, voltages, hot}}};
    DN_SCOPED_TRACES(set);
    ASSERT_OK(dn_traces_read_memory("columns", tables, 2, NULL, &set, &err));
    cr_assert_eq(set.count, 2);
    cr_assert_eq(set.signals.input_count, 2);
    cr_expect_str_eq(set.signals.outputs[0].unit, "A");
    cr_expect_eq(set.traces[1].time[3], 3e-3);
    cr_expect_eq(set.traces[1].inputs[0][2], 2);
    cr_expect_eq(set.traces[1].inputs[1][0], 350);
    cr_expect_eq(set.traces[1].outputs[0][3], 5e-3);
}

Test(memory_table, rejects_an_empty_table) {
    DN_SCOPED_TRACES(set);
    dn_error err;
    cr_expect_eq(dn_traces_read_memory("columns", &(dn_memory_table){0}, 1, NULL, &set, &err),
                 DN_ERR_DATA);
    cr_expect(strstr(err.message, "columns: table 0 has 0 numeric columns"), "%s", err.message);
}

Test(memory_table, parses_a_label) {
    dn_label label;
    cr_expect_eq(dn_parse_label("Current (mA)", &label), 1e-3);
    cr_expect_str_eq(label.name, "Current");
    cr_expect_str_eq(label.unit, "A");
}
