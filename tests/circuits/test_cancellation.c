/* test_cancellation.c: every long phase polls the progress monitor and stops when it returns false.
 */
#include "circuits/network/network.h"
#include "circuits/solver/conductance_matrix.h"
#include "circuits/solver/transient.h"
#include "dynode/hopfield.h"
#include "tests/support/device.h"

typedef struct {
    double cancel_fraction; /* the monitor returns false from this fraction */
    size_t call_count;
    double last_fraction;
    bool is_cancelled, has_invalid_call;
} monitor_state;

static bool record_progress(void *context, const dn_progress *progress) {
    monitor_state *state = context;
    state->has_invalid_call |=
        state->is_cancelled ||
        !(progress->fraction >= state->last_fraction - 1e-9 && progress->fraction <= 1);
    state->call_count++;
    state->last_fraction = progress->fraction;
    state->is_cancelled = progress->fraction >= state->cancel_fraction;
    return !state->is_cancelled;
}

static dn_progress_monitor create_monitor(monitor_state *state) {
    return (dn_progress_monitor){record_progress, state};
}

static dn_network *create_network(const char *name) {
    dn_network *network;
    ASSERT_OK(dn_network_create(name, NULL, &network, &err));
    return network;
}

Test(cancellation, network_run_stops_between_two_samples) {
    dn_network *network = create_network("crossbar:16x16");
    monitor_state state = {.cancel_fraction = 0.05};
    const dn_network_run_options options = {.interval_count = 2,
                                            .progress = create_monitor(&state)};
    dn_network_result *result;
    cr_expect_eq(dn_network_run(network, &options, &result, NULL), DN_ERR_CANCELLED);
    cr_expect_null(result);
    cr_expect(state.last_fraction < 0.5 && !state.has_invalid_call);
    dn_network_destroy(network);
}

Test(cancellation, network_creation_stops) {
    const char *names[] = {"lattice:300x300", "mat:30000", "lattice:60x60"};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(names); i++) {
        monitor_state state = {0};
        const dn_network_options options = {.progress = create_monitor(&state)};
        dn_network *network;
        cr_expect_eq(dn_network_create(names[i], &options, &network, NULL), DN_ERR_CANCELLED, "%s",
                     names[i]);
        cr_expect(!network && state.call_count == 1, "%s", names[i]);
    }
}

Test(cancellation, a_cancelled_factorisation_can_be_repeated) {
    dn_network *network = create_network("lattice:10x10x10");
    DN_SCOPED_ARENA(arena);
    dn_conductance_matrix matrix;
    ASSERT_OK(dn_conductance_matrix_init(&matrix, &network->topology, &arena, &err));
    double *conductances = DN_NEW(&arena, double, matrix.branch_count);
    for (size_t i = 0; i < matrix.branch_count; i++)
        conductances[i] = 1;
    monitor_state state = {0};
    dn_progress_poller poller = {.monitor = create_monitor(&state)};
    cr_expect_not(dn_conductance_matrix_factorise(&matrix, conductances, &poller));
    cr_expect(poller.is_cancelled);
    cr_expect(dn_conductance_matrix_factorise(&matrix, conductances, &(dn_progress_poller){0}));
    dn_network_destroy(network);
}

/* A reservoir drives its network with dn_transient_solver_hold_voltages. */
Test(cancellation, every_method_stops_under_held_voltages) {
    dn_network *network = create_network("lattice:20x20");
    for (dn_network_method method = 0; method <= DN_NETWORK_EULER; method++) {
        DN_SCOPED_ARENA(arena);
        dn_transient_solver *solver;
        const dn_network_solver_options options = {.method = method};
        const double voltages[] = {1, 0};
        ASSERT_OK(dn_transient_solver_create(&network->topology, &options, &arena, &solver, &err));
        ASSERT_OK(dn_transient_solver_start(solver, voltages, &err));
        monitor_state state = {0};
        dn_transient_solver_set_monitor(solver, create_monitor(&state), 0);
        dn_status status = DN_OK;
        for (int i = 0; i < 100 && status == DN_OK; i++)
            status = dn_transient_solver_hold_voltages(solver, voltages, 1e-3, NULL);
        cr_expect(status == DN_ERR_CANCELLED && state.call_count == 1, "method %d", method);
    }
    dn_network_destroy(network);
}

Test(cancellation, hopfield_run_stops_in_every_phase) {
    /* Patterns, counters, recall, Monte Carlo counters, Monte Carlo recall and landscape. */
    const double phase_starts[] = {0, 0.01, 0.2, 0.4, 0.85, 0.95, 1};
    dn_dome_array array = {0};
    ASSERT_OK(dn_dome_array_set_default_patterns(&array, DN_DOME_DEFAULT_FORCE, &err));
    dn_hopfield_options options = dn_hopfield_get_default_options();
    options.array_count = 400;
    options.thread_count = 2;
    for (size_t i = 0; i + 1 < DN_ARRAY_LENGTH(phase_starts); i++) {
        monitor_state state = {.cancel_fraction = phase_starts[i] + 1e-6};
        options.progress = create_monitor(&state);
        dn_hopfield_result *result;
        cr_expect_eq(dn_hopfield_run(&array, &options, &result, NULL), DN_ERR_CANCELLED);
        cr_expect(!result && !state.has_invalid_call && state.last_fraction <= phase_starts[i + 1],
                  "phase %zu", i);
    }
    dn_dome_array_clear(&array);
}
