/* create.c: creates a network from a netlist path or the name of a built-in network. */
#include "base/c_locale.h"
#include "circuits/network/cube.h"
#include "circuits/network/generate.h"
#include "circuits/network/netlist_file.h"
#include "circuits/network/source_scale.h"
#include "circuits/network/validate.h"
#include "datasets/error_context.h"
#include "model/instance_draw.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    int from, to, branch_index;
} branch_key;

static int compare_branch_keys(const void *left, const void *right) {
    const branch_key *a = left, *b = right;
    return a->from != b->from ? a->from - b->from
           : a->to != b->to   ? a->to - b->to
                              : a->branch_index - b->branch_index;
}

static dn_status number_parallel_branches(dn_network *network, dn_error *err) {
    const dn_topology *topology = &network->topology;
    DN_SCOPED_ARENA(scratch);
    branch_key *sorted = DN_NEW(&scratch, branch_key, topology->branch_count);
    network->parallel_indices = DN_NEW(&network->arena, int, topology->branch_count);
    if (!sorted || !network->parallel_indices)
        return dn_fail_out_of_memory(err);
    for (int i = 0; i < (int)topology->branch_count; i++)
        sorted[i] = (branch_key){topology->branches[i].from, topology->branches[i].to, i};
    qsort(sorted, topology->branch_count, sizeof *sorted, compare_branch_keys);
    for (size_t i = 1; i < topology->branch_count; i++)
        if (sorted[i].from == sorted[i - 1].from && sorted[i].to == sorted[i - 1].to)
            network->parallel_indices[sorted[i].branch_index] =
                network->parallel_indices[sorted[i - 1].branch_index] + 1;
    return DN_OK;
}

static dn_status set_default_sources(dn_network *network, const dn_progress_monitor *progress,
                                     dn_error *err) {
    dn_source_scale scale;
    DN_TRY(dn_network_estimate_source_scale(network, progress, &scale, err));
    char *text = DN_NEW(&network->arena, char, DN_TEXT_SIZE);
    if (!text)
        return dn_fail_out_of_memory(err);
    snprintf(text, DN_TEXT_SIZE, "sine:%.3gV,%.3gHz", scale.voltage, 0.1 / scale.time_constant);
    for (dn_network_terminal *t = network->terminals;
         t < network->terminals + network->topology.terminal_count; t++) {
        if (!t->specification)
            continue;
        dn_voltage_source_close(&t->source);
        DN_TRY(dn_voltage_source_open(&t->source, t->specification = text, 0, err));
    }
    return DN_OK;
}

static dn_status add_option_terminals(dn_netlist_builder *builder, dn_error *err) {
    const dn_network_options *options = builder->options;
    for (size_t i = 0; i < options->grounds.count; i++)
        DN_TRY(dn_builder_add_terminal(builder, options->grounds.items[i], NULL, err));
    for (size_t i = 0; i < options->sources.count; i++) {
        const char *text = options->sources.items[i];
        size_t length = strcspn(text, "=:");
        if (text[length] != '=')
            return dn_fail(err, DN_ERR_ARG,
                           "options.sources must have the form NODE=WAVE; got '%s'", text);
        char node[DN_TEXT_SIZE];
        snprintf(node, sizeof node, "%.*s", (int)length, text);
        DN_TRY(dn_builder_add_terminal(builder, node, text + length + 1, err));
    }
    return DN_OK;
}

static dn_status finalise_network(dn_netlist_builder *builder, dn_generator_kind generator,
                                  dn_error *err) {
    const dn_network_options *options = builder->options;
    dn_network *network = builder->network;
    DN_TRY(add_option_terminals(builder, err));
    if (network->topology.branch_count && !builder->uses_default_device &&
        (options->device || options->overrides.count))
        return dn_fail(err, DN_ERR_ARG,
                       "every branch names its own device, so options.device and its parameter "
                       "overrides would have no effect");
    bool has_cycles = false;
    for (size_t i = 0; i < network->topology.device_count; i++)
        has_cycles |= network->models[i]->variation.info.has_seed_state;
    if (options->is_stochastic && !has_cycles)
        return dn_fail_without_cycles(err);
    DN_TRY(dn_validate_network(network, &options->logger, err));
    DN_TRY(number_parallel_branches(network, err));
    dn_random random = dn_random_create_stream(options->seed, 1);
    dn_topology_apply_variation(&network->topology, options->variation, &random);
    if (generator == DN_GENERATOR_NONE || options->sources.count)
        return DN_OK;
    return set_default_sources(network, &options->progress, err);
}

static dn_status build_network(dn_netlist_builder *builder, const char *name, dn_error *err) {
    DN_SCOPED_C_LOCALE;
    const bool file_exists = access(name, F_OK) == 0;
    const dn_generator_kind generator =
        file_exists ? DN_GENERATOR_NONE : dn_find_network_generator(name);
    if (builder->options->wire_resistance != 0 && generator != DN_GENERATOR_CROSSBAR)
        return dn_fail(err, DN_ERR_ARG, "options.wire_resistance applies only to a crossbar");
    if (generator != DN_GENERATOR_NONE)
        DN_TRY(dn_prefix_error_path(name, dn_generate_network(builder, name, err), err));
    else if (strcmp(name, "cube") == 0)
        DN_TRY(dn_generate_cube_network(builder, err));
    else if (file_exists)
        DN_TRY(dn_read_netlist(builder, name, err));
    else
        return dn_fail(err, DN_ERR_IO,
                       "%s: no such netlist; the built-in networks are cube, lattice:RxC, "
                       "lattice:RxCxL, crossbar:RxC and mat:WIRES",
                       name);
    return dn_prefix_error_path(name, finalise_network(builder, generator, err), err);
}

dn_status dn_network_create(const char *name, const dn_network_options *options, dn_network **out,
                            dn_error *err) {
    static const dn_network_options defaults = {0};
    *out = NULL;
    options = options ? options : &defaults;
    if (!(options->variation >= 0 && options->variation <= 3))
        return dn_fail(err, DN_ERR_ARG,
                       "options.variation=%g is outside [0, 3]; it is a fraction such as 10%%",
                       options->variation);
    dn_network *network = calloc(1, sizeof *network);
    if (!network)
        return dn_fail_out_of_memory(err);
    network->topology.models = network->models;
    dn_netlist_builder builder = {network, options, .base_directory = "",
                                  .poller.monitor = options->progress};
    dn_status status = build_network(&builder, name, err);
    if (status == DN_OK)
        *out = network;
    else
        dn_network_destroy(network);
    return status;
}
