/* validate.h: checks that a network can be solved. */
#ifndef DN_CIRCUITS_NETWORK_VALIDATE_H
#define DN_CIRCUITS_NETWORK_VALIDATE_H

#include "circuits/network/network.h"

/* Fails on the first missing terminal or floating node, and warns of the first dangling node. */
dn_status dn_validate_network(const dn_network *network, const dn_logger *logger, dn_error *err);

#endif
