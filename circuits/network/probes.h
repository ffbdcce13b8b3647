/* probes.h: selects a network's signals by name. */
#ifndef DN_CIRCUITS_NETWORK_PROBES_H
#define DN_CIRCUITS_NETWORK_PROBES_H

#include "circuits/network/network.h"

/* Parses `list`, which has the syntax of dn_network_run_options.recorded_signals. *probes [out] is
 * allocated from `arena`. */
dn_status dn_network_find_probes(const dn_network *network, const char *list, dn_arena *arena,
                                 dn_network_probe **probes, size_t *count, dn_error *err);
/* False for the signals that no device affects: a terminal's voltage and a resistor's resistance.
 */
bool dn_network_is_internal_probe(const dn_network *network, dn_network_probe probe);

#endif
