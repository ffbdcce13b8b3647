/* cube.h: the built-in network "cube". */
#ifndef DN_CIRCUITS_NETWORK_CUBE_H
#define DN_CIRCUITS_NETWORK_CUBE_H

#include "circuits/network/builder.h"

dn_status dn_generate_cube_network(dn_netlist_builder *builder, dn_error *err);

#endif
