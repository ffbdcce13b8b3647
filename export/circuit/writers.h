/* writers.h: the writers of the circuit-simulator targets. */
#ifndef DN_EXPORT_CIRCUIT_WRITERS_H
#define DN_EXPORT_CIRCUIT_WRITERS_H

#include "export/context.h"

dn_status dn_export_spice(dn_export_context *context, dn_error *err);
dn_status dn_export_osdi(dn_export_context *context, dn_error *err);
dn_status dn_export_verilog_a(dn_export_context *context, dn_error *err);

/* The netlist testbench of all three targets. In ngspice it writes NAME_tran.txt (time and outputs)
 * and NAME_dc.txt (input 0 and outputs). */
dn_file_writer dn_write_netlist_testbench;

#endif
