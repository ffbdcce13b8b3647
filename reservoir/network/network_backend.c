/* network_backend.c: transient simulation of a network under a pulse train. */
#include "reservoir/network/network_backend.h"

#include "circuits/network/probes.h"
#include "circuits/network/source_scale.h"

#include <string.h>

/* The error estimate is conservative, so the actual error stays below the default read noise. */
static const double solver_tolerance = 1e-3;

typedef struct {
    dn_reservoir_backend backend;
    const dn_network_factory_context *context;
    size_t probe_count;
    dn_transient_solver *solver;
    double *voltages;
    dn_voltage_monitor *monitors;
    dn_progress_tracker *tracker;
    bool is_displacement_checked;
    dn_arena arena;
} network_backend;

static dn_status simulate_network(dn_reservoir_backend *backend, const dn_pulse_train *stimulus,
                                  double *readings, dn_error *err) {
    network_backend *self = (network_backend *)backend;
    const dn_network *network = self->context->network;
    if (!stimulus->is_continuation) {
        memset(self->voltages, 0, network->topology.terminal_count * sizeof *self->voltages);
        DN_TRY(dn_transient_solver_start(self->solver, self->voltages, err));
    }
    for (size_t interval = 0; interval < stimulus->interval_count; interval++) {
        DN_TRY(dn_check_cancellation(self->tracker, err));
        const double *level = stimulus->levels + interval * stimulus->port_count;
        for (size_t i = 0; i < network->topology.terminal_count; i++)
            self->voltages[i] = network->terminals[i].specification ? *level++ : 0;
        DN_TRY(dn_transient_solver_hold_voltages(self->solver, self->voltages,
                                                 stimulus->durations[interval], err));
        dn_update_voltage_monitors(network, self->solver, stimulus->durations[interval],
                                   self->monitors);
        for (size_t i = 0; stimulus->is_read[interval] && i < self->probe_count; i++)
            *readings++ = dn_transient_solver_read_probe(self->solver, self->context->probes[i]);
    }
    const bool is_first_sequence =
        !self->is_displacement_checked; /* all sequences have similar slew rates */
    self->is_displacement_checked = true;
    return is_first_sequence ? dn_check_displacement_currents(network, self->monitors, err) : DN_OK;
}

static void destroy_backend(dn_reservoir_backend *backend) {
    network_backend *self = (network_backend *)backend;
#pragma omp critical(dn_merge_monitors)
    for (size_t i = 0; self->monitors && i < self->context->network->topology.device_count; i++)
        dn_merge_voltage_monitor(&self->context->monitors[i], &self->monitors[i]);
    dn_arena_free(&self->arena);
    free(backend);
}

static dn_status create_backend(const dn_backend_factory *factory, uint64_t seed,
                                dn_progress_tracker *tracker, dn_reservoir_backend **out,
                                dn_error *err) {
    (void)seed; /* the network is identical for every seed */
    *out = NULL;
    network_backend *self = malloc(sizeof *self);
    if (!self)
        return dn_fail_out_of_memory(err);
    *self = (network_backend){{simulate_network, destroy_backend},
                              factory->context,
                              .probe_count = factory->signal_count,
                              .tracker = tracker};
    const dn_topology *topology = &self->context->network->topology;
    const dn_network_solver_options solver_options = {.tolerance = solver_tolerance,
                                                      .thread_count = 1};
    self->voltages = DN_NEW(&self->arena, double, topology->terminal_count);
    self->monitors = DN_NEW(&self->arena, dn_voltage_monitor, topology->device_count);
    dn_status status =
        dn_transient_solver_create(topology, &solver_options, &self->arena, &self->solver, err);
    if (status != DN_OK) {
        destroy_backend(&self->backend);
        return status;
    }
    dn_transient_solver_set_monitor(self->solver, dn_create_nested_monitor(tracker), 0);
    *out = &self->backend;
    return DN_OK;
}

static void log_warnings(const dn_backend_factory *factory, const dn_logger *logger) {
    const dn_network_factory_context *context = factory->context;
    dn_log_voltage_warnings(context->network, context->monitors, logger);
}

dn_status dn_create_network_factory_from_probes(const dn_network *network, dn_network_probe *probes,
                                                size_t probe_count, dn_arena *arena,
                                                dn_backend_factory *out, dn_error *err) {
    dn_network_factory_context *context = DN_NEW(arena, dn_network_factory_context, 1);
    dn_voltage_monitor *monitors =
        DN_NEW(arena, dn_voltage_monitor, network->topology.device_count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    *context = (dn_network_factory_context){network, probes, monitors};
    *out = (dn_backend_factory){.name = "network",
                                .port_count = dn_network_get_size(network).source_count,
                                .signal_count = probe_count,
                                .context = context,
                                .create = create_backend,
                                .log_warnings = log_warnings};
    return DN_OK;
}

dn_status dn_create_network_factory(const dn_network *network, const char *signals, dn_arena *arena,
                                    dn_backend_factory *out, dn_error *err) {
    dn_network_probe *probes;
    size_t probe_count, internal_count = 0;
    DN_TRY(dn_network_find_probes(network, signals, arena, &probes, &probe_count, err));
    for (size_t i = 0; i < probe_count; i++)
        if (dn_network_is_internal_probe(network, probes[i]))
            probes[internal_count++] = probes[i];
    if (internal_count == 0)
        return dn_fail(
            err, DN_ERR_ARG,
            "options.probes='%s' selects no signal that depends on the network's devices", signals);
    dn_source_scale scale;
    DN_TRY(dn_network_estimate_source_scale(network, NULL, &scale, err));
    DN_TRY(dn_create_network_factory_from_probes(network, probes, internal_count, arena, out, err));
    out->low_level = -scale.voltage;
    out->high_level = scale.voltage;
    out->step_duration = scale.mean_time_constant;
    return DN_OK;
}
