/* network_backend.h: a network as the back end of a reservoir. Its source nodes are the ports. */
#ifndef DN_RESERVOIR_NETWORK_NETWORK_BACKEND_H
#define DN_RESERVOIR_NETWORK_NETWORK_BACKEND_H

#include "circuits/network/voltage_monitor.h"
#include "reservoir/engine/backend.h"

/* The `context` of a network's factory. */
typedef struct {
    const dn_network *network;
    dn_network_probe *probes;     /* [signal] */
    dn_voltage_monitor *monitors; /* [device], merged from the back ends destroyed so far */
} dn_network_factory_context;

/* `signals` has the syntax of dn_network_run's recorded signals; those that depend only on the
 * sources are omitted. *out refers to `network` and `arena`. */
dn_status dn_create_network_factory(const dn_network *network, const char *signals, dn_arena *arena,
                                    dn_backend_factory *out, dn_error *err);

/* The same for `probes` [probe_count], without default levels or step duration. */
dn_status dn_create_network_factory_from_probes(const dn_network *network, dn_network_probe *probes,
                                                size_t probe_count, dn_arena *arena,
                                                dn_backend_factory *out, dn_error *err);

#endif
