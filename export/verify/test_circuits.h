/* test_circuits.h: the netlists of examples/, with parameters that suit an exported device. */
#ifndef DN_EXPORT_VERIFY_TEST_CIRCUITS_H
#define DN_EXPORT_VERIFY_TEST_CIRCUITS_H

#include "export/context.h"

enum { DN_MAX_TEST_CIRCUITS = 4 };

/* A netlist writes result.txt: time, the current of output 0, input 0, and one optional column. */
typedef struct {
    const char *tool, *netlist;
    enum { DN_NO_COLUMN, DN_DRAIN_VOLTAGE_COLUMN, DN_READ_MARKER_COLUMN } last_column;
    double period_count; /* its duration */
} dn_test_circuit;

typedef struct {
    const dn_export_context *context;
    const dn_test_circuit *circuits[DN_MAX_TEST_CIRCUITS];
    size_t circuit_count;
    double inputs[DN_MAX_SIGNALS]; /* the constant values of the inputs that no circuit drives */
    /* The parameters of the netlists, in SI units. */
    double period, low, high, resistance, low_current, high_current, supply;
} dn_test_plan;

dn_status dn_plan_test_circuits(const dn_export_context *context, dn_test_plan *plan,
                                dn_error *err);

typedef struct {
    const dn_test_plan *plan;
    const dn_test_circuit *circuit;
} dn_test_netlist;

/* Writes a dn_test_netlist: the circuit, with the example's device and parameters replaced. */
dn_file_writer dn_write_test_netlist;

#endif
