/* conductance_matrix.c: sparse LDL' factorisation by SuiteSparse's AMD and LDL. CHOLMOD is avoided
 * because its shared library holds GPL code. */
#include "circuits/solver/conductance_matrix.h"

#include "dynode/error.h"

#include <string.h>
#include <suitesparse/amd.h>
#include <suitesparse/ldl.h>

enum { MAX_FACTOR_ENTRIES = 200000000 };

typedef struct {
    int column, row;
    int branch_index; /* -1 on the diagonal */
} matrix_entry;

static int compare_entries(const void *left, const void *right) {
    const matrix_entry *a = left, *b = right;
    return a->column != b->column ? a->column - b->column : a->row - b->row;
}

/* Builds the upper triangle for the current node_indices. Parallel branches share an entry. */
static void build_sparsity_pattern(dn_conductance_matrix *m, const dn_topology *topology,
                                   bool omits_devices, matrix_entry *entries) {
    size_t count = 0;
    for (int node = 0; node < m->size; node++)
        entries[count++] = (matrix_entry){node, node, -1};
    for (int i = 0; i < (int)m->branch_count; i++) {
        int a = m->from[i] = m->node_indices[topology->branches[i].from];
        int b = m->to[i] = m->node_indices[topology->branches[i].to];
        m->entry_indices[i] = -1;
        if (a < m->size && b < m->size &&
            !(omits_devices && topology->branches[i].device_index != DN_RESISTOR))
            entries[count++] = a > b ? (matrix_entry){a, b, i} : (matrix_entry){b, a, i};
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    int stored_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare_entries(&entries[i - 1], &entries[i]) != 0)
            m->upper.rows[stored_count++] = entries[i].row;
        m->upper.starts[entries[i].column + 1] = stored_count;
        if (entries[i].branch_index >= 0)
            m->entry_indices[entries[i].branch_index] = stored_count - 1;
    }
}

static void number_nodes(dn_conductance_matrix *m, const dn_topology *topology) {
    for (size_t i = 0; i < topology->terminal_count; i++)
        m->node_indices[topology->terminal_nodes[i]] = -1;
    for (int node = 0, next = 0; node < (int)topology->node_count; node++)
        if (m->node_indices[node] == 0)
            m->node_indices[node] = next++;
    for (int i = 0; i < (int)topology->terminal_count; i++)
        m->node_indices[topology->terminal_nodes[i]] = m->size + i;
}

static dn_status reorder_free_nodes(dn_conductance_matrix *m, const dn_topology *topology,
                                    dn_error *err) {
    int *order = m->pattern, *inverse_order = m->flags;
    double info[AMD_INFO];
    if (amd_order(m->size, m->upper.starts, m->upper.rows, order, NULL, info) < AMD_OK)
        return dn_fail_out_of_memory(err);
    if (info[AMD_LNZ] > MAX_FACTOR_ENTRIES)
        return dn_fail(err, DN_ERR_DATA,
                       "the network is too densely connected: its matrix factor would have %.3g "
                       "entries, and the limit is %.3g",
                       info[AMD_LNZ], (double)MAX_FACTOR_ENTRIES);
    for (int i = 0; i < m->size; i++)
        inverse_order[order[i]] = i;
    for (size_t node = 0; node < topology->node_count; node++)
        if (m->node_indices[node] < m->size)
            m->node_indices[node] = inverse_order[m->node_indices[node]];
    return DN_OK;
}

/* `complete` is NULL, or the matrix that *m is to be the preconditioner of. */
static dn_status init_matrix(dn_conductance_matrix *m, const dn_topology *topology,
                             const dn_conductance_matrix *complete, dn_arena *arena,
                             dn_error *err) {
    size_t size = topology->node_count - topology->terminal_count,
           branch_count = topology->branch_count;
    *m = (dn_conductance_matrix){.size = (int)size, .branch_count = branch_count};
    DN_SCOPED_ARENA(scratch);
    matrix_entry *entries = DN_NEW(&scratch, matrix_entry, size + branch_count);
    int **branch_arrays[] = {&m->from, &m->to, &m->entry_indices};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(branch_arrays); i++)
        *branch_arrays[i] = DN_NEW(arena, int, branch_count);
    int **node_arrays[] = {&m->node_indices, &m->upper.starts, &m->factor.starts, &m->parents,
                           &m->counts,       &m->pattern,      &m->flags};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(node_arrays); i++)
        *node_arrays[i] = DN_NEW(arena, int, topology->node_count + 1);
    m->upper.rows = DN_NEW(arena, int, size + branch_count);
    m->upper.values = DN_NEW(arena, double, size + branch_count);
    m->pivots = DN_NEW(arena, double, size);
    m->work = DN_NEW(arena, double, size);
    if (arena->failed || scratch.failed)
        return dn_fail_out_of_memory(err);

    if (complete) {
        memcpy(m->node_indices, complete->node_indices, topology->node_count * sizeof(int));
    } else {
        number_nodes(m, topology);
        build_sparsity_pattern(m, topology, false, entries);
        DN_TRY(reorder_free_nodes(m, topology, err));
    }
    build_sparsity_pattern(m, topology, complete != NULL, entries);
    ldl_symbolic(m->size, m->upper.starts, m->upper.rows, m->factor.starts, m->parents, m->counts,
                 m->flags, NULL, NULL);
    for (size_t i = 0; i < size; i++)
        m->factorisation_flops += (double)m->counts[i] * (m->counts[i] + 2);
    m->factor.rows = DN_NEW(arena, int, m->factor.starts[size]);
    m->factor.values = DN_NEW(arena, double, m->factor.starts[size]);
    return arena->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

dn_status dn_conductance_matrix_init(dn_conductance_matrix *m, const dn_topology *topology,
                                     dn_arena *arena, dn_error *err) {
    return init_matrix(m, topology, NULL, arena, err);
}

dn_status dn_conductance_matrix_init_preconditioner(dn_conductance_matrix *m,
                                                    const dn_conductance_matrix *complete,
                                                    const dn_topology *topology, dn_arena *arena,
                                                    dn_error *err) {
    return init_matrix(m, topology, complete, arena, err);
}

bool dn_conductance_matrix_factorise(dn_conductance_matrix *m, const double *conductances,
                                     dn_progress_poller *poller) {
    double *values = m->upper.values;
    const int *ends = m->upper.starts + 1;
    memset(values, 0, m->upper.starts[m->size] * sizeof *values);
    for (size_t i = 0; i < m->branch_count; i++) {
        if (m->from[i] < m->size)
            values[ends[m->from[i]] - 1] += conductances[i];
        if (m->to[i] < m->size)
            values[ends[m->to[i]] - 1] += conductances[i];
        if (m->entry_indices[i] >= 0)
            values[m->entry_indices[i]] -= conductances[i];
    }
    const int pivot_count = ldl_numeric(
        m->size, m->upper.starts, m->upper.rows, values, m->factor.starts, m->parents, m->counts,
        m->factor.rows, m->factor.values, m->pivots, m->work, m->pattern, m->flags, NULL, NULL);
    int positive_count = 0;
    while (positive_count < pivot_count && m->pivots[positive_count] > 0)
        positive_count++;
    return dn_poll_progress(poller, (size_t)m->factor.starts[m->size]) && positive_count == m->size;
}

void dn_conductance_matrix_solve(const dn_conductance_matrix *m, double *values) {
    ldl_lsolve(m->size, values, m->factor.starts, m->factor.rows, m->factor.values);
    ldl_dsolve(m->size, values, m->pivots);
    ldl_ltsolve(m->size, values, m->factor.starts, m->factor.rows, m->factor.values);
}
