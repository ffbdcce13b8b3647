/* landscape.h: the energy landscape and the attractors of a Hopfield network. */
#ifndef DN_CIRCUITS_HOPFIELD_LANDSCAPE_H
#define DN_CIRCUITS_HOPFIELD_LANDSCAPE_H

#include "circuits/hopfield/recall.h"
#include "dynode/util/memory.h"

/* Fills result->points and result->attractors from `arena`, as the last phase of `progress`. */
dn_status dn_compute_energy_landscape(const dn_hopfield_network *network, uint64_t seed,
                                      dn_phase_progress *progress, dn_arena *arena,
                                      dn_hopfield_result *result, dn_error *err);

#endif
