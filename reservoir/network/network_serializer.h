/* network_serializer.h: a network's back-end factory in an HDF5 file. */
#ifndef DN_RESERVOIR_NETWORK_NETWORK_SERIALIZER_H
#define DN_RESERVOIR_NETWORK_NETWORK_SERIALIZER_H

#include "model/serializer.h"
#include "reservoir/network/network_backend.h"

void dn_write_network_factory(dn_serializer *serializer, hid_t parent,
                              const dn_backend_factory *factory);

/* The result is allocated in *out, which the caller destroys even after a failure. That network
 * has no node names or source waveforms, and is valid only for this factory. */
const dn_backend_factory *dn_read_network_factory(dn_serializer *serializer, hid_t parent,
                                                  dn_network **out);

#endif
