/* source_scale.h: the source voltage and time scale at which a network's devices change state. */
#ifndef DN_CIRCUITS_NETWORK_SOURCE_SCALE_H
#define DN_CIRCUITS_NETWORK_SOURCE_SCALE_H

#include "circuits/network/network.h"

typedef struct {
    double voltage, time_constant;
    double mean_time_constant; /* of a branch with the mean branch voltage */
} dn_source_scale;

/* scale->voltage is the source amplitude, with equal or alternating signs, that takes the most
 * stressed device to 90 % of its typical voltage. It never exceeds the trained range of a neural
 * model. `progress` may be NULL. */
dn_status dn_network_estimate_source_scale(const dn_network *network,
                                           const dn_progress_monitor *progress,
                                           dn_source_scale *scale, dn_error *err);

#endif
