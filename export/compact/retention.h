/* retention.h: the non-volatile states of a compact model. */
#ifndef DN_EXPORT_COMPACT_RETENTION_H
#define DN_EXPORT_COMPACT_RETENTION_H

#include "export/compact/compact_model.h"

/* Sets is_non_volatile of each state, and moves the time constant of each non-volatile state into
 * its residual. */
dn_status dn_separate_non_volatile_states(dn_compact_model *compact, dn_error *err);

/* A voltage tolerance of 1 uV resolves 1 % of a distance if a monitor is divided by this. */
#define DN_MONITOR_SCALE 1e4

/* Records the value of a monitor node for each element of compact->distances. A simulator accepts a
 * Newton iterate that is within its tolerance of the next one. A fast state that should stop when
 * its drive recedes would then follow the drive back, a little in every step. These nodes converge
 * only once each distance has converged relative to itself. */
dn_value dn_record_convergence_monitors(dn_graph *graph, dn_value distances);

#endif
