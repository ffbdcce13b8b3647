/* ports.h: the port currents and charges that follow from a model's outputs. */
#ifndef DN_EXPORT_COMPACT_PORTS_H
#define DN_EXPORT_COMPACT_PORTS_H

#include "export/compact/compact_model.h"

/* Replaces each scaled output in resistive_output by the current and the charge of its port, and
 * rescales it. Sets the drain bias, the conductance and the noise. */
dn_status dn_record_port_equations(dn_compact_model *compact, const dn_export_options *options,
                                   dn_error *err);

#endif
