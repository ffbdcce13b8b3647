/* probes.c: the names of a network's signals. */
#include "circuits/network/probes.h"

#include <stdio.h>
#include <string.h>

enum { QUANTITY_COUNT = DN_BRANCH_VOLTAGE + 1 };

static const struct {
    char letter;
    const char *unit, *group;
} quantities[QUANTITY_COUNT] = {[DN_NODE_VOLTAGE] = {'v', "V", "voltages"},
                                [DN_NODE_CURRENT] = {'i', "A", "currents"},
                                [DN_BRANCH_RESISTANCE] = {'r', "Ohm", "resistances"},
                                [DN_BRANCH_CURRENT] = {'i', "A", "currents"},
                                [DN_BRANCH_VOLTAGE] = {'v', "V", "links"}};

static bool is_node_quantity(dn_network_quantity quantity) { return quantity <= DN_NODE_CURRENT; }

dn_label dn_network_get_probe_label(const dn_network *network, dn_network_probe probe) {
    char text[DN_TEXT_SIZE] = {quantities[probe.quantity].letter};
    if (is_node_quantity(probe.quantity)) {
        dn_append(text, "", "%s", network->nodes[probe.index]->name);
    } else {
        const dn_network_branch *branch = &network->topology.branches[probe.index];
        dn_append(text, "", "%s_%s", network->nodes[branch->from]->name,
                  network->nodes[branch->to]->name);
        if (network->parallel_indices[probe.index])
            dn_append(text, "", "#%d", network->parallel_indices[probe.index] + 1);
    }
    dn_label label;
    snprintf(label.name, sizeof label.name, "%s", text);
    snprintf(label.unit, sizeof label.unit, "%s", quantities[probe.quantity].unit);
    return label;
}

bool dn_network_is_internal_probe(const dn_network *network, dn_network_probe probe) {
    if (is_node_quantity(probe.quantity))
        return probe.quantity == DN_NODE_CURRENT || network->nodes[probe.index]->terminal_index < 0;
    return probe.quantity != DN_BRANCH_RESISTANCE ||
           network->topology.branches[probe.index].device_index != DN_RESISTOR;
}

static int compare_node_probes(const void *left, const void *right, void *context) {
    dn_circuit_node *const *nodes = context;
    return strverscmp(nodes[((const dn_network_probe *)left)->index]->name,
                      nodes[((const dn_network_probe *)right)->index]->name);
}

/* Stores every probe of `quantity` and returns their count. Only terminals have a node current. */
static size_t list_probes(const dn_network *network, dn_network_quantity quantity,
                          dn_network_probe *probes) {
    size_t count = 0, element_count = is_node_quantity(quantity) ? network->topology.node_count
                                                                 : network->topology.branch_count;
    for (size_t i = 0; i < element_count; i++)
        if (quantity != DN_NODE_CURRENT || network->nodes[i]->terminal_index >= 0)
            probes[count++] = (dn_network_probe){quantity, i};
    if (is_node_quantity(quantity))
        qsort_r(probes, count, sizeof *probes, compare_node_probes, network->nodes);
    return count;
}

static bool has_signal_name(const dn_network *network, const char *token, dn_network_probe probe) {
    size_t node = is_node_quantity(probe.quantity)
                      ? probe.index
                      : (size_t)network->topology.branches[probe.index].from;
    const char *node_name = network->nodes[node]->name;
    return strncmp(token + 1, node_name, strlen(node_name)) == 0 &&
           strcmp(token, dn_network_get_probe_label(network, probe).name) == 0;
}

typedef struct {
    const dn_network *network;
    dn_network_probe *candidates, *selected;
    bool *is_selected;
    size_t candidate_count, count;
} probe_selection;

/* Adds the probes that the group or signal name `token` selects. Returns false if none matches. */
static bool select_probes(probe_selection *selection, const char *token) {
    bool has_match = false, is_group_selected[QUANTITY_COUNT];
    for (int i = 0; i < QUANTITY_COUNT; i++)
        is_group_selected[i] = strcmp(token, "all") == 0 || strcmp(token, quantities[i].group) == 0;
    for (size_t i = 0; i < selection->candidate_count; i++) {
        dn_network_quantity quantity = selection->candidates[i].quantity;
        if (!is_group_selected[quantity] &&
            (*token != quantities[quantity].letter ||
             !has_signal_name(selection->network, token, selection->candidates[i])))
            continue;
        has_match = true;
        if (!selection->is_selected[i])
            selection->selected[selection->count++] = selection->candidates[i];
        selection->is_selected[i] = true;
    }
    return has_match;
}

dn_status dn_network_find_probes(const dn_network *network, const char *list, dn_arena *arena,
                                 dn_network_probe **probes, size_t *count, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    size_t capacity = 2 * network->topology.node_count + 3 * network->topology.branch_count;
    probe_selection selection = {.network = network,
                                 .selected = DN_NEW(arena, dn_network_probe, capacity)};
    selection.candidates = DN_NEW(&scratch, dn_network_probe, capacity);
    selection.is_selected = DN_NEW(&scratch, bool, capacity);
    char *tokens = dn_arena_copy(&scratch, list, strlen(list) + 1, 1), *rest;
    if (scratch.failed || arena->failed)
        return dn_fail_out_of_memory(err);
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        selection.candidate_count +=
            list_probes(network, quantity, selection.candidates + selection.candidate_count);
    for (char *token = strtok_r(tokens, ", ", &rest); token; token = strtok_r(NULL, ", ", &rest))
        if (!select_probes(&selection, token))
            return dn_fail(
                err, DN_ERR_ARG,
                "the network has no signal '%s'; expected voltages, resistances, currents, links, "
                "all, or a name such as %s or %s",
                token, dn_network_get_probe_label(network, selection.candidates[0]).name,
                dn_network_get_probe_label(network, (dn_network_probe){DN_BRANCH_RESISTANCE, 0})
                    .name);
    *probes = selection.selected;
    *count = selection.count;
    return DN_OK;
}
