/* builder.c: adds nodes, terminals, devices and branches to a network. */
#include "circuits/network/builder.h"

#include "circuits/network/branch_model.h"
#include "dynode/error.h"
#include "dynode/quantity.h"
#include "model/instance_draw.h"
#include "physics/request.h"

#include <math.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* Returns an array with capacity for count + 1 items, or NULL. The capacity doubles whenever
 * `count` is a power of two. */
static void *grow_array(dn_arena *arena, void *items, size_t count, size_t size) {
    if (count & (count - 1))
        return items;
    void *new_items = dn_arena_allocate(arena, count ? 2 * count : 1, size);
    return new_items && count ? memcpy(new_items, items, count * size) : new_items;
}
#define GROW_ARRAY(network, items, count)                                                          \
    ((items) = grow_array(&(network)->arena, items, count, sizeof(__typeof__(*(items)))))

static const char *copy_string(dn_network *network, const char *text) {
    return dn_arena_copy(&network->arena, text, strlen(text) + 1, 1);
}

/* Searches the netlist's directory before the working directory. */
static const char *resolve_path(const dn_netlist_builder *builder, const char *name) {
    const char *path = dn_arena_format(&builder->network->arena, "%s%s",
                                       *name == '/' ? "" : builder->base_directory, name);
    return path && access(path, F_OK) == 0 ? path : copy_string(builder->network, name);
}

static dn_status make_terminal(dn_netlist_builder *builder, dn_circuit_node *node,
                               const char *specification, dn_error *err) {
    dn_network *network = builder->network;
    size_t count = network->topology.terminal_count;
    dn_network_terminal terminal = {specification ? resolve_path(builder, specification) : NULL,
                                    .line_number = builder->line_number};
    if (!GROW_ARRAY(network, network->terminals, count) ||
        !GROW_ARRAY(network, network->topology.terminal_nodes, count) || network->arena.failed)
        return dn_fail_out_of_memory(err);
    node->terminal_index = (int)count;
    network->topology.terminal_nodes[count] = node->index;
    network->terminals[network->topology.terminal_count++] = terminal;
    return specification
               ? dn_voltage_source_open(&network->terminals[count].source, terminal.specification,
                                        builder->options->seed + count, err)
               : DN_OK;
}

static dn_status find_or_add_node(dn_netlist_builder *builder, const char *name, int *out,
                                  dn_error *err) {
    static const char valid_characters[] =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._";
    dn_network *network = builder->network;
    const dn_circuit_node *existing = dn_network_find_node(network, name);
    *out = existing ? existing->index : (int)network->topology.node_count;
    if (existing)
        return DN_OK;
    size_t length = strlen(name);
    if (length == 0 || length >= DN_NETLIST_NAME_SIZE || strspn(name, valid_characters) < length)
        return dn_fail(err, DN_ERR_DATA,
                       "'%.60s' is not a valid node name; use up to %d letters, digits, _ and .",
                       name, DN_NETLIST_NAME_SIZE - 1);
    dn_circuit_node *node = DN_NEW(&network->arena, dn_circuit_node, 1);
    if (!node || !GROW_ARRAY(network, network->nodes, network->topology.node_count))
        return dn_fail_out_of_memory(err);
    *node =
        (dn_circuit_node){.index = *out, .terminal_index = -1, .line_number = builder->line_number};
    memcpy(node->name, name, length + 1);
    network->nodes[network->topology.node_count++] = node;
    if (!tsearch(node, &network->node_tree, dn_compare_node_names))
        return dn_fail_out_of_memory(err);
    return strcasecmp(name, "gnd") == 0 ? make_terminal(builder, node, NULL, err) : DN_OK;
}

dn_status dn_builder_add_terminal(dn_netlist_builder *builder, const char *name,
                                  const char *specification, dn_error *err) {
    int index;
    DN_TRY(find_or_add_node(builder, name, &index, err));
    dn_circuit_node *node = builder->network->nodes[index];
    if (node->terminal_index < 0)
        return make_terminal(builder, node, specification, err);
    const dn_network_terminal *existing = &builder->network->terminals[node->terminal_index];
    if (!specification && !existing->specification)
        return DN_OK;
    char location[48] = "";
    if (existing->line_number)
        snprintf(location, sizeof location, " on line %zu", existing->line_number);
    return dn_fail(err, DN_ERR_DATA, "node %s has two sources: it is already %s%s", name,
                   existing->specification ? "driven" : "grounded", location);
}

static int find_device(const dn_network *network, const char *label) {
    for (int i = 0; i < (int)network->topology.device_count; i++)
        if (strcmp(network->devices[i].label, label) == 0)
            return i;
    return -1;
}

dn_status dn_builder_add_device(dn_netlist_builder *builder, const char *label, const char *name,
                                const char *overrides, dn_error *err) {
    dn_network *network = builder->network;
    if (find_device(network, label) >= 0)
        return dn_fail(err, DN_ERR_DATA, "the device label '%s' is already defined", label);
    if (network->topology.device_count == DN_MAX_BRANCH_DEVICES)
        return dn_fail(err, DN_ERR_DATA,
                       "the netlist exceeds the limit of %d devices; write per-branch values as "
                       "separate NAME=VALUE fields",
                       DN_MAX_BRANCH_DEVICES);
    dn_branch_device *device = &network->devices[network->topology.device_count];
    device->label = copy_string(network, label);
    device->name =
        dn_is_physics_model_name(name) ? copy_string(network, name) : resolve_path(builder, name);
    device->overrides = copy_string(network, overrides);
    if (network->arena.failed)
        return dn_fail_out_of_memory(err);
    DN_TRY(dn_device_open(device->name, &overrides, *overrides != 0, &builder->options->logger,
                          &device->model, err));
    dn_model *drawn_model;
    const dn_status status =
        dn_model_draw_instances(device->model, builder->options->uses_typical_device,
                                builder->options->is_stochastic, &drawn_model, err);
    if (drawn_model || status != DN_OK) {
        dn_model_destroy(device->model);
        device->model = drawn_model;
    }
    DN_TRY(status);
    DN_TRY(dn_select_branch_model(device, &builder->options->logger, err));
    network->models[network->topology.device_count++] = device->model;
    return dn_recover_physics_config(device->model, &network->arena, &device->configuration, err);
}

static dn_status find_or_add_device(dn_netlist_builder *builder, const char *name, int *out,
                                    dn_error *err) {
    const dn_network_options *options = builder->options;
    const char *default_name = options->device ? options->device : "threshold";
    name = name ? name : default_name;
    *out = find_device(builder->network, name);
    if (*out >= 0)
        return DN_OK;
    char overrides[DN_TEXT_SIZE] = "";
    if (strcmp(name, default_name) == 0) {
        builder->uses_default_device = true;
        for (size_t i = 0; i < options->overrides.count; i++)
            dn_append(overrides, ",", "%s", options->overrides.items[i]);
    }
    *out = (int)builder->network->topology.device_count;
    return dn_builder_add_device(builder, name, name, overrides, err);
}

static dn_status parse_positive_number(const char *name, const char *text, const char *unit,
                                       double *value, dn_error *err) {
    if (dn_parse_quantity(text, unit, value) && *value > 0 && isfinite(1 / *value))
        return DN_OK;
    return dn_fail(err, DN_ERR_DATA, "%s must be a positive number; got '%.40s'", name, text);
}

static dn_status set_resistance(dn_network_branch *branch, const char *name, const char *text,
                                dn_error *err) {
    double resistance;
    if (strcasecmp(name, "r") != 0)
        return dn_fail(err, DN_ERR_DATA, "a resistor has only the parameter r; got '%.40s'", name);
    DN_TRY(parse_positive_number("a resistance", text, "Ohm", &resistance, err));
    branch->gain = 1 / resistance;
    return DN_OK;
}

static dn_status set_seed(dn_network_branch *branch, const char *text, dn_error *err) {
    double seed;
    if (!dn_parse_quantity(text, "", &seed) || !(seed >= 0 && seed < DN_SEED_PERIOD) ||
        seed != floor(seed))
        return dn_fail(err, DN_ERR_DATA, "seed must be an integer in [0, %d); got '%.40s'",
                       DN_SEED_PERIOD, text);
    branch->seed = (int)seed;
    return DN_OK;
}

/* Matches `name` case-insensitively if there is no exact match, as for column headings. */
static dn_status set_parameter(dn_physics_config *config, const char *name, const char *text,
                               dn_error *err) {
    for (size_t i = 0;
         dn_physics_config_find_parameter(config, name) < 0 && i <= config->parameter_count; i++)
        if (strcasecmp(dn_physics_config_get_parameter(config, i)->name, name) == 0)
            name = dn_physics_config_get_parameter(config, i)->name;
    char override[DN_TEXT_SIZE];
    snprintf(override, sizeof override, "%s=%s", name, text);
    return dn_physics_config_apply_overrides(config, (const char *[]){override}, 1, err);
}

static dn_status parse_overrides(const char *overrides, dn_network_branch *branch,
                                 dn_physics_config *config, bool accepts_seed, dn_error *err) {
    char list[2 * DN_TEXT_SIZE], *rest;
    snprintf(list, sizeof list, "%s", overrides);
    for (char *name = strtok_r(list, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
        char *text = strchr(name, '=');
        if (!text)
            return dn_fail(err, DN_ERR_DATA,
                           "a branch override must have the form NAME=VALUE; got '%.40s'", name);
        *text++ = '\0';
        if (branch->device_index == DN_RESISTOR)
            DN_TRY(set_resistance(branch, name, text, err));
        else if (strcasecmp(name, "gain") == 0)
            DN_TRY(parse_positive_number(name, text, "", &branch->gain, err));
        else if (strcasecmp(name, "time_scale") == 0)
            DN_TRY(parse_positive_number(name, text, "", &branch->time_scale, err));
        else if (strcasecmp(name, "seed") == 0 && accepts_seed)
            DN_TRY(set_seed(branch, text, err));
        else
            DN_TRY(set_parameter(config, name, text, err));
    }
    return DN_OK;
}

static dn_status add_override(dn_network *network, bool is_state, size_t index, double value,
                              dn_error *err) {
    dn_topology *topology = &network->topology;
    if (!GROW_ARRAY(network, topology->overrides, topology->override_count))
        return dn_fail_out_of_memory(err);
    topology->overrides[topology->override_count++] =
        (dn_branch_override){topology->branch_count, is_state, index, value};
    return DN_OK;
}

/* Stores the differences between `config` and `base` as overrides of the next branch. */
static dn_status add_config_overrides(dn_network *network, const dn_physics_config *base,
                                      const dn_physics_config *config, dn_error *err) {
    size_t series_resistance_index = config->parameter_count;
    if (memcmp(config->is_choice_selected, base->is_choice_selected,
               sizeof config->is_choice_selected) != 0 ||
        config->is_reversed != base->is_reversed ||
        config->outputs_conductance != base->outputs_conductance ||
        (config->values[series_resistance_index] > 0) !=
            (base->values[series_resistance_index] > 0))
        return dn_fail(err, DN_ERR_DATA,
                       "an override that changes the equations must be on a line 'device LABEL "
                       "MODEL NAME=VALUE', not on a branch");
    DN_TRY(dn_physics_config_validate(config, err));
    for (size_t i = 0; i <= series_resistance_index; i++)
        if (config->values[i] != base->values[i])
            DN_TRY(add_override(network, false, i, config->values[i], err));
    for (size_t i = 0; i < config->state_count; i++)
        if (!isnan(config->initial_state[i]))
            DN_TRY(add_override(network, true, i, config->initial_state[i], err));
    return DN_OK;
}

static dn_status assign_device(dn_netlist_builder *builder, dn_network_branch *branch,
                               const char *device, const char *overrides, dn_error *err) {
    double resistance;
    bool is_number = device && dn_parse_quantity(device, "Ohm", &resistance);
    if (is_number || (device && strcasecmp(device, "resistor") == 0)) {
        branch->device_index = DN_RESISTOR;
        branch->gain = 0;
        if (is_number)
            DN_TRY(set_resistance(branch, "r", device, err));
        DN_TRY(parse_overrides(overrides, branch, NULL, false, err));
        return branch->gain > 0
                   ? DN_OK
                   : dn_fail(err, DN_ERR_DATA, "a resistor requires a resistance, as in r=10k");
    }
    DN_TRY(find_or_add_device(builder, device, &branch->device_index, err));
    const dn_model *model = builder->network->models[branch->device_index];
    if (dn_has_drawn_states(model))
        branch->seed = (int)dn_derive_instance_seed(builder->options->seed,
                                                    builder->network->topology.branch_count);
    const dn_physics_config *base = &builder->network->devices[branch->device_index].configuration;
    dn_physics_config config = *base;
    DN_TRY(parse_overrides(
        overrides, branch, &config,
        model->variation.info.device_count + model->variation.info.cycle_count > 0, err));
    return *overrides ? add_config_overrides(builder->network, base, &config, err) : DN_OK;
}

dn_status dn_builder_add_branch(dn_netlist_builder *builder, const char *from, const char *to,
                                const char *device, const char *overrides, dn_error *err) {
    dn_network *network = builder->network;
    dn_network_branch branch = {.gain = 1, .time_scale = 1};
    if (!dn_poll_progress(&builder->poller, 1))
        return dn_fail_circuit_cancelled(err);
    if (network->topology.branch_count == DN_MAX_BRANCHES)
        return dn_fail(err, DN_ERR_DATA, "the network exceeds the limit of %d branches",
                       DN_MAX_BRANCHES);
    DN_TRY(find_or_add_node(builder, from, &branch.from, err));
    DN_TRY(find_or_add_node(builder, to, &branch.to, err));
    if (branch.from == branch.to)
        return dn_fail(err, DN_ERR_DATA, "the branch connects node %s to itself", from);
    DN_TRY(assign_device(builder, &branch, device, overrides, err));
    if (!GROW_ARRAY(network, network->topology.branches, network->topology.branch_count))
        return dn_fail_out_of_memory(err);
    network->topology.branches[network->topology.branch_count++] = branch;
    network->nodes[branch.from]->degree++;
    network->nodes[branch.to]->degree++;
    return DN_OK;
}
