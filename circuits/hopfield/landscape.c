/* landscape.c: evaluates every state of a small network, or a sample of the states of a large one.
 */
#include "circuits/hopfield/landscape.h"

#include "dynode/error.h"

#include <lapacke.h>
#include <string.h>

enum { MAX_ENUMERATED_UNITS = 12, SAMPLED_POINT_COUNT = 2000 };

/* Computes the two leading eigenvectors of the interaction matrix as axes[unit][2], the leading one
 * last. */
static dn_status compute_axes(const dn_hopfield_network *network, double *axes, dn_error *err) {
    int n = (int)network->unit_count, eigenvalue_count, support[4];
    DN_SCOPED_ARENA(scratch);
    double *matrix = DN_NEW(&scratch, double, network->unit_count * network->unit_count);
    double *eigenvalues = DN_NEW(&scratch, double, n);
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    for (int i = 0; i < n * n; i++)
        matrix[i] = network->interactions[i];
    if (LAPACKE_dsyevr(LAPACK_ROW_MAJOR, 'V', 'I', 'U', n, matrix, n, 0, 0, n - 1, n, 0,
                       &eigenvalue_count, eigenvalues, axes, 2, support) != 0)
        return dn_fail(err, DN_ERR_DIVERGED,
                       "the eigendecomposition of the interaction matrix failed");
    return DN_OK;
}

/* Uniform random states of a large network are far from every pattern, so each sample is a pattern
 * with a random fraction of its units flipped. */
static void generate_state(const dn_hopfield_network *network, size_t index, dn_random *random,
                           signed char *state) {
    size_t unit_count = network->unit_count;
    if (unit_count <= MAX_ENUMERATED_UNITS) {
        for (size_t i = 0; i < unit_count; i++)
            state[i] = index >> i & 1 ? -1 : 1;
        return;
    }
    double flip_probability = network->pattern_count ? dn_random_draw_uniform(random) : 0.5;
    if (network->pattern_count)
        memcpy(state, network->patterns + index % network->pattern_count * unit_count, unit_count);
    else
        memset(state, 1, unit_count);
    for (size_t i = 0; i < unit_count; i++)
        state[i] =
            (signed char)(dn_random_draw_uniform(random) < flip_probability ? -state[i] : state[i]);
}

static dn_landscape_point project_state(const dn_hopfield_network *network, const double *axes,
                                        const signed char *state) {
    dn_landscape_point point = {.energy = dn_hopfield_compute_energy(network, state),
                                .is_minimum = dn_hopfield_is_fixed_point(network, state)};
    for (size_t i = 0; i < network->unit_count; i++) {
        point.x += axes[2 * i + 1] * state[i];
        point.y += axes[2 * i] * state[i];
    }
    return point;
}

static void add_to_basin(const dn_hopfield_network *network, const signed char *state,
                         dn_arena *arena, dn_hopfield_result *result) {
    dn_attractor *a = result->attractors, *end = a + result->attractor_count;
    while (a < end && !dn_are_equal_up_to_sign(a->state, state, network->unit_count))
        a++;
    if (a == end) {
        *a = (dn_attractor){dn_arena_copy(arena, state, network->unit_count, 1),
                            dn_hopfield_compute_energy(network, state), 0,
                            dn_hopfield_is_stored_pattern(network, state)};
        result->attractor_count += a->state != NULL;
    }
    a->basin_fraction += 1 / (double)result->point_count;
}

static int compare_attractors(const void *left, const void *right) {
    const dn_attractor *a = left, *b = right;
    if (a->energy != b->energy)
        return a->energy < b->energy ? -1 : 1;
    return (a->basin_fraction < b->basin_fraction) - (a->basin_fraction > b->basin_fraction);
}

dn_status dn_compute_energy_landscape(const dn_hopfield_network *network, uint64_t seed,
                                      dn_phase_progress *progress, dn_arena *arena,
                                      dn_hopfield_result *result, dn_error *err) {
    size_t count = network->unit_count <= MAX_ENUMERATED_UNITS ? (size_t)1 << network->unit_count
                                                               : SAMPLED_POINT_COUNT;
    result->point_count = count;
    result->points = DN_NEW(arena, dn_landscape_point, count);
    result->attractors = DN_NEW(arena, dn_attractor, count);
    double *axes = DN_NEW(arena, double, 2 * network->unit_count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    dn_begin_phase(progress, 1, count);
    DN_TRY(compute_axes(network, axes, err));
    dn_random random = dn_random_create_stream(seed, UINT64_MAX - 1);
    for (size_t i = 0; i < count; i++) {
        signed char state[DN_MAX_DOMES];
        generate_state(network, i, &random, state);
        result->points[i] = project_state(network, axes, state);
        dn_hopfield_update_until_converged(network, DN_UPDATE_ASYNC, &random, state);
        add_to_basin(network, state, arena, result);
        DN_TRY(dn_advance_phase(progress, 1, err));
    }
    qsort(result->attractors, result->attractor_count, sizeof(dn_attractor), compare_attractors);
    return arena->failed ? dn_fail_out_of_memory(err) : DN_OK;
}
