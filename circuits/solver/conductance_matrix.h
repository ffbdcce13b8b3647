/* conductance_matrix.h: the nodal conductance matrix, analysed once and factorised repeatedly. */
#ifndef DN_CIRCUITS_SOLVER_CONDUCTANCE_MATRIX_H
#define DN_CIRCUITS_SOLVER_CONDUCTANCE_MATRIX_H

#include "circuits/solver/progress_poller.h"
#include "circuits/solver/topology.h"

/* Nodes are renumbered: first the free nodes in elimination order, then the terminals in the
 * topology's order. */
typedef struct {
    int size; /* the number of free nodes */
    size_t branch_count;
    int *node_indices;  /* [topology node]: its index in the matrix */
    int *from, *to;     /* [branch]: the matrix indices of its nodes */
    int *entry_indices; /* [branch]: its entry in `upper`, or -1 if it has none */
    struct {
        int *starts, *rows;
        double *values;
    } upper, factor; /* compressed columns; a column of `upper` ends with its diagonal */
    double *pivots, *work;
    int *parents, *counts, *pattern, *flags;
    double factorisation_flops;
} dn_conductance_matrix;

/* Allocates from `arena`. */
dn_status dn_conductance_matrix_init(dn_conductance_matrix *matrix, const dn_topology *topology,
                                     dn_arena *arena, dn_error *err);

/* The same matrix without the off-diagonal entries of devices, and with the same node indices. Its
 * factor is as sparse as the network of resistors. */
dn_status dn_conductance_matrix_init_preconditioner(dn_conductance_matrix *matrix,
                                                    const dn_conductance_matrix *complete,
                                                    const dn_topology *topology, dn_arena *arena,
                                                    dn_error *err);

/* Returns false if the matrix of `conductances` [branch] is not positive definite, or if `poller`
 * is cancelled. */
bool dn_conductance_matrix_factorise(dn_conductance_matrix *matrix, const double *conductances,
                                     dn_progress_poller *poller);

/* Replaces `values` [in, out, free node], the injected currents, by the node voltages. */
void dn_conductance_matrix_solve(const dn_conductance_matrix *matrix, double *values);

#endif
