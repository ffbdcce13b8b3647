/* normal_equations.h: the normal equations of a fit in which each window has an initial state. */
#ifndef DN_SOLVERS_NORMAL_EQUATIONS_H
#define DN_SOLVERS_NORMAL_EQUATIONS_H

#include "dynode/util/memory.h"

/* The Gram matrix of the rows [d residual / d parameters | residual | d residual / d initial
 * state], each of `width` elements. Only lower triangles are stored. The unknowns are the
 * parameters, then the initial state of each window. */
typedef struct {
    size_t parameter_count, state_count, window_count, width;
    double *shared_block;         /* [width][width]; the initial-state rows are workspace */
    double *window_blocks;        /* [window][state][width]: each window's initial-state rows */
    double *reduced, *eliminated; /* workspace copies of shared_block and window_blocks */
} dn_normal_equations;

/* Check arena->failed afterwards. */
dn_normal_equations dn_normal_equations_create(size_t parameter_count, size_t state_count,
                                               size_t window_count, dn_arena *arena);

/* Stores J'r, half the gradient of the squared error, in gradient[unknown]. Returns the mean
 * diagonal element of J'J. */
double dn_normal_equations_get_gradient(const dn_normal_equations *equations, double *gradient);

/* Solves (J'J + diagonal) update = -gradient. The initial states are eliminated first, so the cost
 * is linear in window_count. Returns false if the matrix is not positive definite. */
bool dn_normal_equations_solve(dn_normal_equations *equations, const double *diagonal,
                               const double *gradient, double *update);

/* Stores in matrix[parameter][parameter] the Schur complement of J'J + diagonal that eliminates the
 * initial states. Returns false if an initial-state block is not positive definite. */
bool dn_normal_equations_reduce(dn_normal_equations *equations, const double *diagonal,
                                double *matrix);

#endif
