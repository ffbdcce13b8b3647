/* netlist_file.h: parses a netlist file. */
#ifndef DN_CIRCUITS_NETWORK_NETLIST_FILE_H
#define DN_CIRCUITS_NETWORK_NETLIST_FILE_H

#include "circuits/network/builder.h"

dn_status dn_read_netlist(dn_netlist_builder *builder, const char *path, dn_error *err);

#endif
