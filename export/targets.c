/* targets.c: the table of export targets. */
#include "export/targets.h"

#include "export/c/header.h"
#include "export/circuit/writers.h"
#include "export/fmu/fmu.h"

static const struct {
    dn_status (*write_model)(dn_export_context *context, dn_error *err);
    dn_file_writer *write_testbench;
} targets[] = {
    [DN_EXPORT_C] = {dn_export_c, dn_write_c_testbench},
    [DN_EXPORT_SPICE] = {dn_export_spice, dn_write_netlist_testbench},
    [DN_EXPORT_OSDI] = {dn_export_osdi, dn_write_netlist_testbench},
    [DN_EXPORT_VERILOG_A] = {dn_export_verilog_a, dn_write_netlist_testbench},
    [DN_EXPORT_FMU] = {dn_export_fmu, dn_write_fmu_testbench},
};

dn_status dn_write_testbench(const dn_export_context *context, const char *path, dn_error *err) {
    return dn_write_atomically(path, targets[context->options.target].write_testbench, context,
                               err);
}

dn_status dn_write_target(dn_export_context *context, dn_error *err) {
    return targets[context->options.target].write_model(context, err);
}
