/* network.h: the network type: a topology with node names, devices and voltage sources. */
#ifndef DN_CIRCUITS_NETWORK_NETWORK_H
#define DN_CIRCUITS_NETWORK_NETWORK_H

#include "circuits/network/voltage_source.h"
#include "circuits/solver/topology.h"
#include "dynode/network.h"
#include "dynode/util/text.h"
#include "physics/configuration.h"

enum { DN_NETLIST_NAME_SIZE = 48, DN_MAX_BRANCH_DEVICES = 1000 };

typedef struct {
    char name[DN_NETLIST_NAME_SIZE];
    int index;
    int terminal_index; /* -1 for a free node */
    size_t degree;
    size_t line_number; /* of its first occurrence; 0 outside a file */
} dn_circuit_node;

typedef struct {
    const char *specification; /* of the source, or NULL for a ground */
    dn_voltage_source source;
    size_t line_number;
} dn_network_terminal;

typedef struct {
    const char *label;            /* the name that branches refer to */
    const char *name, *overrides; /* the arguments of dn_device_open */
    dn_model *model;
    dn_model *capacitive_model;      /* `model` with its displacement current, or NULL */
    dn_physics_config configuration; /* its definition is NULL for a neural model */
} dn_branch_device;

struct dn_network {
    dn_topology topology;
    dn_circuit_node **nodes;
    dn_network_terminal *terminals;
    dn_branch_device devices[DN_MAX_BRANCH_DEVICES];
    const dn_model *models[DN_MAX_BRANCH_DEVICES];
    int *parallel_indices; /* [branch]: the number of earlier branches between the same nodes */
    void *node_tree;
    double default_duration;       /* s; 0 if the sources determine it */
    size_t default_interval_count; /* 0 if the sources determine it */
    dn_arena arena;
};

/* Orders node_tree. A key is a name or a dn_circuit_node, whose first member is its name. */
int dn_compare_node_names(const void *left, const void *right);
/* Returns NULL if there is no such node. */
const dn_circuit_node *dn_network_find_node(const dn_network *network, const char *name);

#endif
