/* validate.c: checks the terminals and the connectivity of a network. */
#include "circuits/network/validate.h"

#include "circuits/network/union_find.h"
#include "dynode/error.h"

#include <stdio.h>

typedef struct {
    char text[DN_NETLIST_NAME_SIZE + 48];
} node_text;

static node_text format_node(const dn_circuit_node *node) {
    node_text out;
    if (node->line_number)
        snprintf(out.text, sizeof out.text, "line %zu: node %s", node->line_number, node->name);
    else
        snprintf(out.text, sizeof out.text, "node %s", node->name);
    return out;
}

static dn_status validate_terminals(const dn_network *network, dn_error *err) {
    for (size_t i = 0; i < network->topology.terminal_count; i++) {
        const dn_circuit_node *node = network->nodes[network->topology.terminal_nodes[i]];
        if (node->degree == 0)
            return dn_fail(err, DN_ERR_DATA, "%s is %s, but has no branch", format_node(node).text,
                           network->terminals[i].specification ? "driven" : "grounded");
    }
    const dn_network_size size = dn_network_get_size(network);
    if (size.ground_count == 0)
        return dn_fail(err, DN_ERR_DATA,
                       "%s and all other nodes have no ground; add a line 'ground NODE' or set "
                       "options.grounds",
                       format_node(network->nodes[0]).text);
    if (size.source_count == 0)
        return dn_fail(err, DN_ERR_DATA,
                       "no node is driven; add a line 'drive NODE WAVE' or set options.sources");
    return DN_OK;
}

static dn_status validate_connectivity(const dn_network *network, dn_error *err) {
    const dn_topology *topology = &network->topology;
    DN_SCOPED_ARENA(scratch);
    int *parents = dn_union_find_create(&scratch, topology->node_count);
    if (!parents)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < topology->branch_count; i++)
        dn_union_find_merge(parents, topology->branches[i].from, topology->branches[i].to);
    for (size_t i = 1; i < topology->terminal_count; i++)
        dn_union_find_merge(parents, topology->terminal_nodes[i], topology->terminal_nodes[0]);
    for (int i = 0; i < (int)topology->node_count; i++)
        if (dn_union_find_get_root(parents, i) !=
            dn_union_find_get_root(parents, topology->terminal_nodes[0]))
            return dn_fail(err, DN_ERR_DATA,
                           "%s is floating: it has no path to a source or a ground",
                           format_node(network->nodes[i]).text);
    return DN_OK;
}

static void warn_of_dangling_node(const dn_network *network, const dn_logger *logger) {
    for (size_t i = 0; i < network->topology.node_count; i++) {
        const dn_circuit_node *node = network->nodes[i];
        if (node->line_number && node->degree == 1 && node->terminal_index < 0) {
            dn_log_warning(logger, "%s has only one branch, which therefore carries no current",
                           format_node(node).text);
            return;
        }
    }
}

dn_status dn_validate_network(const dn_network *network, const dn_logger *logger, dn_error *err) {
    if (network->topology.branch_count == 0)
        return dn_fail(err, DN_ERR_DATA, "the network has no branches");
    DN_TRY(validate_terminals(network, err));
    DN_TRY(validate_connectivity(network, err));
    warn_of_dangling_node(network, logger);
    return DN_OK;
}
