/* builder.h: adds nodes, terminals, devices and branches to a network. */
#ifndef DN_CIRCUITS_NETWORK_BUILDER_H
#define DN_CIRCUITS_NETWORK_BUILDER_H

#include "circuits/network/network.h"
#include "circuits/solver/progress_poller.h"

typedef struct {
    dn_network *network;
    const dn_network_options *options;
    const char *base_directory; /* of relative paths: empty, or ending in a slash */
    size_t line_number;         /* in the netlist; 0 outside a file */
    bool uses_default_device;   /* whether a branch uses options->device */
    dn_progress_poller poller;
} dn_netlist_builder;

/* `specification` is that of a voltage source, or NULL for a ground. */
dn_status dn_builder_add_terminal(dn_netlist_builder *builder, const char *name,
                                  const char *specification, dn_error *err);
/* Opens the model `name` with comma-separated `overrides`, and registers it as `label`. */
dn_status dn_builder_add_device(dn_netlist_builder *builder, const char *label, const char *name,
                                const char *overrides, dn_error *err);
/* `device` is a label, a model, "resistor", a resistance, or NULL for the default device.
 * `overrides` are comma-separated. */
dn_status dn_builder_add_branch(dn_netlist_builder *builder, const char *from, const char *to,
                                const char *device, const char *overrides, dn_error *err);

#endif
