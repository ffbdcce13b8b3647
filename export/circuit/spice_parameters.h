/* spice_parameters.h: the initial state of a subcircuit's instance, as .param lines. */
#ifndef DN_EXPORT_CIRCUIT_SPICE_PARAMETERS_H
#define DN_EXPORT_CIRCUIT_SPICE_PARAMETERS_H

#include "export/circuit/spice_netlist.h"

/* Defines xN_start, the scaled initial value of state N, from s0, s1, ..., r0 and seed. */
dn_status dn_write_initial_state_parameters(FILE *stream, const dn_dialect_info *dialect,
                                            const dn_compact_model *compact, dn_error *err);

#endif
