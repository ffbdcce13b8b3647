/* network_serializer.c: reads and writes the topology, models and probes of a network, so that a
 * trained reservoir needs neither the netlist nor the model files. */
#include "reservoir/network/network_serializer.h"

#include "dynode/error.h"
#include "model/drawn_states.h"
#include "model/model_file.h"

#include <stdio.h>

enum { MAX_ITEMS = 32 * DN_MAX_BRANCHES };

/* One row of up to three stored integer columns. */
typedef struct {
    int first, second, third;
} int_triple;

static void *get_or_allocate_items(dn_serializer *serializer, dn_arena *arena, void *existing,
                                   size_t count, size_t size) {
    void *items = serializer->is_writing ? existing : dn_arena_allocate(arena, count, size);
    if (arena->failed)
        serializer->status = dn_fail_out_of_memory(serializer->err);
    return items;
}

/* Each index must lie in [minimum, limit). */
static void serialize_indices(dn_serializer *serializer, hid_t group, const char *name, int *first,
                              size_t count, size_t stride, int minimum, size_t limit) {
    dn_serialize_int_array(serializer, group, name, first, count, stride);
    for (size_t i = 0; i < count && serializer->status == DN_OK; i++) {
        const int index = first[i * (stride / sizeof(int))];
        if (index < minimum || index >= (int)limit)
            dn_serializer_fail(serializer, "an entry of '%s' is out of range", name);
    }
}

static void serialize_devices(dn_serializer *serializer, hid_t parent, dn_network *network) {
    dn_topology *topology = &network->topology;
    topology->device_count = dn_serialize_count(serializer, parent, "device_count",
                                                topology->device_count, DN_MAX_BRANCH_DEVICES);
    for (size_t i = 0; i < topology->device_count && serializer->status == DN_OK; i++) {
        DN_SCOPED_HID group = dn_serialize_group(serializer, parent, "device%zu", i);
        dn_branch_device *device = &network->devices[i];
        char name[DN_TEXT_SIZE];
        snprintf(name, sizeof name, "%s", serializer->is_writing ? device->name : "");
        dn_serialize_string(serializer, group, "name", name, sizeof name);
        const size_t count = dn_serialize_count(serializer, group, "model_count",
                                                device->capacitive_model ? 2 : 1, 2);
        if (serializer->is_writing) {
            for (size_t k = 0; k < count; k++)
                dn_serializer_write_model(serializer, group, k,
                                          k ? device->capacitive_model : device->model);
            continue;
        }
        device->name = dn_arena_copy(&network->arena, name, sizeof name, 1);
        network->models[i] = device->model = dn_serializer_read_model(serializer, group, 0);
        device->capacitive_model =
            count == 2 ? dn_serializer_read_model(serializer, group, 1) : NULL;
        if (serializer->status == DN_OK)
            serializer->status = dn_validate_branch_model(device->model, name, serializer->err);
    }
}

static void serialize_branches(dn_serializer *serializer, hid_t parent, dn_network *network) {
    DN_SCOPED_HID group = dn_serialize_group(serializer, parent, "links");
    dn_topology *topology = &network->topology;
    const size_t count = topology->branch_count =
        dn_serialize_count(serializer, group, "count", topology->branch_count, DN_MAX_BRANCHES);
    dn_network_branch *items = topology->branches = get_or_allocate_items(
        serializer, &network->arena, topology->branches, count, sizeof *items);
    if (serializer->status != DN_OK || count == 0)
        return;
    serialize_indices(serializer, group, "from", &items->from, count, sizeof *items, 0,
                      topology->node_count);
    serialize_indices(serializer, group, "to", &items->to, count, sizeof *items, 0,
                      topology->node_count);
    serialize_indices(serializer, group, "device", &items->device_index, count, sizeof *items,
                      DN_RESISTOR, topology->device_count);
    dn_serialize_double_array(serializer, group, "gain", &items->gain, count, sizeof *items);
    dn_serialize_double_array(serializer, group, "time_scale", &items->time_scale, count,
                              sizeof *items);
    bool has_seeds = false;
    for (size_t i = 0; i < topology->device_count; i++)
        has_seeds |= dn_has_drawn_states(network->models[i]);
    if (has_seeds)
        serialize_indices(serializer, group, "seed", &items->seed, count, sizeof *items, 0,
                          DN_SEED_PERIOD);
}

static void serialize_terminals(dn_serializer *serializer, hid_t parent, dn_network *network,
                                dn_arena *scratch) {
    DN_SCOPED_HID group = dn_serialize_group(serializer, parent, "terminals");
    dn_topology *topology = &network->topology;
    const size_t count = topology->terminal_count = dn_serialize_count(
        serializer, group, "count", topology->terminal_count, topology->node_count);
    int *is_source = DN_NEW(scratch, int, count);
    topology->terminal_nodes = get_or_allocate_items(serializer, &network->arena,
                                                     topology->terminal_nodes, count, sizeof(int));
    network->terminals = get_or_allocate_items(serializer, &network->arena, network->terminals,
                                               count, sizeof(dn_network_terminal));
    if (serializer->status != DN_OK || !is_source)
        return;
    for (size_t i = 0; i < count; i++)
        is_source[i] = network->terminals[i].specification != NULL;
    serialize_indices(serializer, group, "node", topology->terminal_nodes, count, sizeof(int), 0,
                      topology->node_count);
    serialize_indices(serializer, group, "driven", is_source, count, sizeof(int), 0, 2);
    for (size_t i = 0; i < count && !serializer->is_writing; i++)
        network->terminals[i].specification = is_source[i] ? "the reservoir's drive" : NULL;
}

static bool is_override_valid(const dn_topology *topology, const dn_branch_override *override) {
    const int device = topology->branches[override->branch_index].device_index;
    const dn_model_info *info = device == DN_RESISTOR ? NULL : &topology->models[device]->info;
    return info &&
           override->index < (override->is_state ? info->state_count : info->parameter_count);
}

static void serialize_overrides(dn_serializer *serializer, hid_t parent, dn_network *network,
                                dn_arena *scratch) {
    DN_SCOPED_HID group = dn_serialize_group(serializer, parent, "settings");
    dn_topology *topology = &network->topology;
    const size_t count = topology->override_count =
        dn_serialize_count(serializer, group, "count", topology->override_count, MAX_ITEMS);
    dn_branch_override *items = topology->overrides = get_or_allocate_items(
        serializer, &network->arena, topology->overrides, count, sizeof *items);
    int_triple *stored = DN_NEW(scratch, int_triple, count);
    if (serializer->status != DN_OK || count == 0 || !stored)
        return;
    for (size_t i = 0; i < count; i++)
        stored[i] =
            (int_triple){(int)items[i].branch_index, items[i].is_state, (int)items[i].index};
    serialize_indices(serializer, group, "link", &stored->first, count, sizeof *stored, 0,
                      topology->branch_count);
    serialize_indices(serializer, group, "is_state", &stored->second, count, sizeof *stored, 0, 2);
    serialize_indices(serializer, group, "index", &stored->third, count, sizeof *stored, 0,
                      INT32_MAX);
    dn_serialize_double_array(serializer, group, "value", &items->value, count, sizeof *items);
    for (size_t i = 0; i < count && !serializer->is_writing && serializer->status == DN_OK; i++) {
        items[i] = (dn_branch_override){stored[i].first, stored[i].second, stored[i].third,
                                        items[i].value};
        if (!is_override_valid(topology, &items[i]))
            dn_serializer_fail(
                serializer, "a branch overrides a parameter or state that its model does not have");
    }
}

static dn_network_probe *serialize_probes(dn_serializer *serializer, hid_t parent,
                                          dn_network *network, dn_network_probe *items,
                                          size_t *count, dn_arena *scratch) {
    DN_SCOPED_HID group = dn_serialize_group(serializer, parent, "probes");
    *count = dn_serialize_count(serializer, group, "count", *count, MAX_ITEMS);
    items = get_or_allocate_items(serializer, &network->arena, items, *count, sizeof *items);
    int_triple *stored = DN_NEW(scratch, int_triple, *count);
    if (serializer->status != DN_OK || *count == 0 || !stored)
        return items;
    for (size_t i = 0; i < *count; i++)
        stored[i] = (int_triple){.first = (int)items[i].quantity, .second = (int)items[i].index};
    serialize_indices(serializer, group, "quantity", &stored->first, *count, sizeof *stored, 0,
                      DN_BRANCH_VOLTAGE + 1);
    serialize_indices(serializer, group, "index", &stored->second, *count, sizeof *stored, 0,
                      INT32_MAX);
    for (size_t i = 0; i < *count && !serializer->is_writing && serializer->status == DN_OK; i++) {
        items[i] = (dn_network_probe){stored[i].first, stored[i].second};
        const bool is_node_probe = items[i].quantity <= DN_NODE_CURRENT;
        if (items[i].index >=
            (is_node_probe ? network->topology.node_count : network->topology.branch_count))
            dn_serializer_fail(serializer, "a probe index is out of range");
    }
    return items;
}

static dn_network_probe *serialize_network(dn_serializer *serializer, hid_t parent,
                                           dn_network *network, dn_network_probe *probes,
                                           size_t *probe_count) {
    DN_SCOPED_ARENA(scratch);
    DN_SCOPED_HID group = dn_serialize_group(serializer, parent, "network");
    network->topology.node_count = dn_serialize_count(
        serializer, group, "node_count", network->topology.node_count, 2 * (size_t)DN_MAX_BRANCHES);
    serialize_devices(serializer, group, network);
    serialize_branches(serializer, group, network);
    serialize_terminals(serializer, group, network, &scratch);
    serialize_overrides(serializer, group, network, &scratch);
    probes = serialize_probes(serializer, group, network, probes, probe_count, &scratch);
    if (scratch.failed || network->arena.failed)
        serializer->status = dn_fail_out_of_memory(serializer->err);
    return probes;
}

void dn_write_network_factory(dn_serializer *serializer, hid_t parent,
                              const dn_backend_factory *factory) {
    DN_SCOPED_ARENA(scratch);
    const dn_network_factory_context *context = factory->context;
    /* The serialisers assign to the members even when writing. */
    dn_network *copy = dn_arena_copy(&scratch, context->network, 1, sizeof *copy);
    size_t probe_count = factory->signal_count;
    if (copy)
        serialize_network(serializer, parent, copy, context->probes, &probe_count);
    else
        serializer->status = dn_fail_out_of_memory(serializer->err);
}

const dn_backend_factory *dn_read_network_factory(dn_serializer *serializer, hid_t parent,
                                                  dn_network **out) {
    dn_network *network = *out = calloc(1, sizeof *network);
    dn_backend_factory *factory = network ? DN_NEW(&network->arena, dn_backend_factory, 1) : NULL;
    if (!factory) {
        serializer->status = dn_fail_out_of_memory(serializer->err);
        return NULL;
    }
    network->topology.models = network->models;
    size_t count = 0;
    dn_network_probe *probes = serialize_network(serializer, parent, network, NULL, &count);
    if (serializer->status == DN_OK)
        serializer->status = dn_create_network_factory_from_probes(
            network, probes, count, &network->arena, factory, serializer->err);
    return factory;
}
