/* network.c: the accessors and the destructor of a network. */
#include "circuits/network/network.h"

#include <search.h>
#include <stdio.h>
#include <string.h>

dn_network_size dn_network_get_size(const dn_network *network) {
    dn_network_size size = {.node_count = network->topology.node_count,
                            .branch_count = network->topology.branch_count};
    for (size_t i = 0; i < network->topology.branch_count; i++)
        size.resistor_count += network->topology.branches[i].device_index == DN_RESISTOR;
    for (size_t i = 0; i < network->topology.terminal_count; i++)
        size.source_count += network->terminals[i].specification != NULL;
    size.ground_count = network->topology.terminal_count - size.source_count;
    return size;
}

const char *dn_network_get_source(const dn_network *network, size_t index, dn_label *node) {
    for (size_t i = 0; i < network->topology.terminal_count; i++) {
        if (network->terminals[i].specification && index-- == 0) {
            *node = (dn_label){.unit = "V"};
            snprintf(node->name, sizeof node->name, "%s",
                     network->nodes[network->topology.terminal_nodes[i]]->name);
            return network->terminals[i].specification;
        }
    }
    return NULL;
}

int dn_compare_node_names(const void *left, const void *right) { return strcmp(left, right); }

const dn_circuit_node *dn_network_find_node(const dn_network *network, const char *name) {
    dn_circuit_node *const *found = tfind(name, &network->node_tree, dn_compare_node_names);
    return found ? *found : NULL;
}

/* The arena owns the nodes. */
static void skip_node_free(void *node) { (void)node; }

void dn_network_destroy(dn_network *network) {
    if (!network)
        return;
    for (size_t i = 0; i < network->topology.device_count; i++) {
        dn_model_destroy(network->devices[i].model);
        dn_model_destroy(network->devices[i].capacitive_model);
    }
    for (size_t i = 0; network->terminals && i < network->topology.terminal_count; i++)
        dn_voltage_source_close(&network->terminals[i].source);
    tdestroy(network->node_tree, skip_node_free);
    dn_arena_free(&network->arena);
    free(network);
}
