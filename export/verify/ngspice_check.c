/* ngspice_check.c: running a subcircuit or an OSDI device in ngspice, alone and in circuits. */
#include "dynode/error.h"
#include "export/targets.h"
#include "export/verify/test_circuits.h"
#include "export/verify/verifier.h"

#include <math.h>
#include <string.h>

/* A fraction of the peak, or of each read current. The library is driven by the device voltage that
 * ngspice found, and a switching rate amplifies any error of that voltage. */
static const double TEST_CIRCUIT_TOLERANCE = 1e-2;

static dn_status read_testbench_result(const dn_verifier *v, const char *analysis,
                                       const char **text) {
    char name[DN_EXPORT_NAME_SIZE + 16];
    snprintf(name, sizeof name, "%s_%s.txt", v->context->result.name, analysis);
    return dn_temporary_directory_read_file(v->directory, name, text, NULL, NULL);
}

/* Runs bench.cir. *log is NULL if that completed `run`, as skipped or as failed. */
static dn_status run_ngspice(const dn_verifier *v, dn_verification_run *run, const char **log) {
    dn_subprocess_result process;
    *log = NULL;
    DN_TRY(dn_run_subprocess(
        v->directory,
        "rm -f ./*_tran.txt ./*_dc.txt result.txt; \"${DYNODE_NGSPICE:-ngspice}\" -n -b bench.cir",
        &process, v->err));
    if (process.command_not_found)
        return dn_skip_run(run, "needs ngspice on the PATH, or its full path in DYNODE_NGSPICE");
    if (strstr(process.output, "osdi: no such command"))
        return dn_skip_run(
            run, "this ngspice was built without OSDI; set DYNODE_NGSPICE to one with OSDI");
    const char *error_message = dn_find_error_message(process.output);
    if (error_message)
        return dn_fail_run(run, process.output, error_message);
    *log = process.output;
    return DN_OK;
}

static dn_status check_testbench(const dn_verifier *v, const void *argument,
                                 dn_verification_run *run) {
    (void)argument;
    const char *log, *text;
    DN_TRY(dn_write_testbench(v->context,
                              dn_temporary_directory_get_path(v->directory, "bench.cir"), v->err));
    DN_TRY(run_ngspice(v, run, &log));
    if (!log)
        return DN_OK;
    if (read_testbench_result(v, "tran", &text) != DN_OK)
        return dn_fail_run(run, log, NULL);
    return dn_compare_output(v, v->context->model, text, run);
}

/* Drives the library with the voltages in `table`, and compares the current. */
static dn_status compare_replay(const dn_verifier *v, const dn_test_netlist *netlist,
                                dn_result_table *table, dn_verification_run *run) {
    DN_SCOPED_ARENA(scratch);
    const dn_compact_model *c = &v->context->compact;
    const double *last_column = table->columns[table->output_count];
    dn_trace stimulus = {table->row_count, table->columns[0], {table->columns[2]}};
    bool *is_read = DN_NEW(&scratch, bool, table->row_count);
    for (int i = 1; i < c->inputs.width; i++)
        stimulus.inputs[i] = DN_NEW(&scratch, double, table->row_count);
    if (scratch.failed)
        return dn_fail_out_of_memory(v->err);
    for (size_t k = 0; k < table->row_count; k++) {
        is_read[k] = last_column[k] / c->read_voltage > 0.5;
        for (int i = 1; i < c->inputs.width; i++)
            stimulus.inputs[i][k] =
                i == c->pins.drain_input ? last_column[k] : netlist->plan->inputs[i];
    }
    dn_comparison comparison = {v->context, c->model, &stimulus, .is_replay = true};
    if (netlist->circuit->last_column == DN_DRAIN_VOLTAGE_COLUMN)
        comparison.drain_voltages = last_column;
    if (netlist->circuit->last_column == DN_READ_MARKER_COLUMN) {
        comparison.is_read = is_read;
        run->quantity = "read current";
    }
    table->output_count = 1;
    return dn_compare_transient(&comparison, netlist->circuit->period_count * netlist->plan->period,
                                table, run, v->err);
}

static dn_status check_circuit(const dn_verifier *v, const void *argument,
                               dn_verification_run *run) {
    DN_SCOPED_ARENA(scratch);
    const dn_test_netlist *netlist = argument;
    const char *log, *text;
    dn_result_table table;
    DN_TRY(dn_write_atomically(dn_temporary_directory_get_path(v->directory, "bench.cir"),
                               dn_write_test_netlist, netlist, v->err));
    DN_TRY(run_ngspice(v, run, &log));
    if (!log)
        return DN_OK;
    if (dn_temporary_directory_read_file(v->directory, "result.txt", &text, NULL, NULL) != DN_OK)
        return dn_fail_run(run, log, NULL);
    DN_TRY(dn_parse_result_table(text, netlist->circuit->last_column ? 3 : 2, &scratch, &table,
                                 v->err));
    return compare_replay(v, netlist, &table, run);
}

dn_status dn_verify_in_ngspice(const dn_verifier *v) {
    const dn_export_options *options = &v->context->options;
    dn_verification_run *run =
        dn_begin_run(v, "ngspice transient", dn_get_transient_tolerance(v->context));
    if (options->target == DN_EXPORT_SPICE && options->dialect != DN_DIALECT_NGSPICE)
        return dn_skip_run(run, "only the ngspice dialect can be run");
    DN_TRY(dn_run_with_refinement(v, check_testbench, NULL, run));
    const char *text;
    if (read_testbench_result(v, "dc", &text) == DN_OK) /* a constant input is not swept */
        DN_TRY(dn_compare_dc_output(v, "ngspice DC sweep", text));
    if (run->status != DN_VERIFICATION_PASSED)
        return DN_OK;
    dn_test_plan plan;
    DN_TRY(dn_plan_test_circuits(v->context, &plan, v->err));
    for (size_t i = 0; i < plan.circuit_count; i++)
        DN_TRY(dn_run_with_refinement(
            v, check_circuit, &(dn_test_netlist){&plan, plan.circuits[i]},
            dn_begin_run(v, plan.circuits[i]->tool, TEST_CIRCUIT_TOLERANCE)));
    return DN_OK;
}
