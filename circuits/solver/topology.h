/* topology.h: a circuit as index arrays: its branches, their models, and its terminals. */
#ifndef DN_CIRCUITS_SOLVER_TOPOLOGY_H
#define DN_CIRCUITS_SOLVER_TOPOLOGY_H

#include "base/random.h"
#include "model/model.h"

enum { DN_RESISTOR = -1 };

/* The branch voltage is V(from) - V(to), and a positive current flows from `from` to `to`. */
typedef struct {
    int from, to;
    int device_index;  /* into dn_topology.models, or DN_RESISTOR */
    int seed;          /* for dn_model_draw_state, if the model has drawn states */
    double gain;       /* multiplies the current; for a resistor, the conductance */
    double time_scale; /* multiplies all time constants of the model */
} dn_network_branch;

/* A value of one branch that replaces the value in its model. */
typedef struct {
    size_t branch_index;
    bool is_state; /* whether `index` selects an initial state instead of a parameter */
    size_t index;
    double value;
} dn_branch_override;

/* A terminal is a node with a prescribed voltage. Every node must have a path to one. */
typedef struct {
    size_t node_count, branch_count, terminal_count, device_count, override_count;
    dn_network_branch *branches;
    int *terminal_nodes;
    const dn_model **models;
    dn_branch_override *overrides;
} dn_topology;

/* Fails unless `model` outputs a current that depends only on its state and instantaneous voltage.
 * `name` starts the message. */
dn_status dn_validate_branch_model(const dn_model *model, const char *name, dn_error *err);

/* Multiplies the gain and time scale of each device branch by independent log-normal factors. */
void dn_topology_apply_variation(dn_topology *topology, double log_deviation, dn_random *random);

#endif
