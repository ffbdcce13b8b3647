/* normal_equations.c: Schur complement and Cholesky factorisation. */
#include "solvers/normal_equations.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

dn_normal_equations dn_normal_equations_create(size_t parameter_count, size_t state_count,
                                               size_t window_count, dn_arena *arena) {
    dn_normal_equations equations = {parameter_count, state_count, window_count,
                                     .width = parameter_count + 1 + state_count};
    equations.shared_block = DN_NEW(arena, double, equations.width *equations.width);
    equations.reduced = DN_NEW(arena, double, equations.width *equations.width);
    equations.window_blocks = DN_NEW(arena, double, window_count *state_count *equations.width);
    equations.eliminated = DN_NEW(arena, double, window_count *state_count *equations.width);
    return equations;
}

double dn_normal_equations_get_gradient(const dn_normal_equations *equations, double *gradient) {
    double trace = 0;
    for (size_t i = 0; i < equations->parameter_count; i++) {
        gradient[i] = equations->shared_block[equations->parameter_count * equations->width + i];
        trace += equations->shared_block[i * equations->width + i];
    }
    for (size_t i = 0; i < equations->window_count * equations->state_count; i++) {
        const double *row =
            equations->window_blocks + i * equations->width + equations->parameter_count;
        gradient[equations->parameter_count + i] = row[0];
        trace += row[1 + i % equations->state_count];
    }
    return trace /
           (double)(equations->parameter_count + equations->window_count * equations->state_count);
}

/* A row-major lower triangle is a column-major upper one, which LAPACK accepts without a copy. */
static bool factorise_cholesky(double *matrix, size_t size, size_t stride) {
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', (int)size, matrix, (int)stride) == 0;
}

static void solve_triangular(const double *factor, size_t size, size_t stride, bool transpose,
                             double *x) {
    cblas_dtrsv(CblasRowMajor, CblasLower, transpose ? CblasTrans : CblasNoTrans, CblasNonUnit,
                (int)size, factor, (int)stride, x, 1);
}

/* `gradient` may be NULL. */
static bool eliminate_initial_states(dn_normal_equations *equations, const double *diagonal,
                                     const double *gradient) {
    const size_t width = equations->width, parameter_count = equations->parameter_count,
                 total_state_count = equations->window_count * equations->state_count;
    memcpy(equations->reduced, equations->shared_block,
           (parameter_count + 1) * width * sizeof(double));
    memcpy(equations->eliminated, equations->window_blocks,
           total_state_count * width * sizeof(double));
    for (size_t i = 0; i < parameter_count; i++) {
        equations->reduced[i * width + i] += diagonal[i];
        equations->reduced[parameter_count * width + i] = gradient ? gradient[i] : 0;
    }
    for (size_t i = 0; i < total_state_count; i++) {
        double *row = equations->eliminated + i * width + parameter_count;
        row[0] = gradient ? gradient[parameter_count + i] : 0;
        row[1 + i % equations->state_count] += diagonal[parameter_count + i];
    }
    for (size_t first = 0; first < total_state_count; first += equations->state_count) {
        double *block = equations->eliminated + first * width,
               *diagonal_block = block + parameter_count + 1;
        if (!factorise_cholesky(diagonal_block, equations->state_count, width))
            return false;
        cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit,
                    (int)equations->state_count, (int)parameter_count + 1, 1, diagonal_block,
                    (int)width, block, (int)width);
    }
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, (int)parameter_count + 1,
                (int)total_state_count, -1, equations->eliminated, (int)width, 1,
                equations->reduced, (int)width);
    return true;
}

bool dn_normal_equations_solve(dn_normal_equations *equations, const double *diagonal,
                               const double *gradient, double *update) {
    const size_t width = equations->width, parameter_count = equations->parameter_count,
                 total_state_count = equations->window_count * equations->state_count;
    if (!eliminate_initial_states(equations, diagonal, gradient) ||
        !factorise_cholesky(equations->reduced, parameter_count, width))
        return false;
    for (size_t i = 0; i < parameter_count; i++)
        update[i] = -equations->reduced[parameter_count * width + i];
    solve_triangular(equations->reduced, parameter_count, width, false, update);
    solve_triangular(equations->reduced, parameter_count, width, true, update);
    for (size_t i = 0; i < total_state_count; i++) {
        const double *row = equations->eliminated + i * width;
        update[parameter_count + i] =
            -row[parameter_count] - cblas_ddot((int)parameter_count, row, 1, update, 1);
    }
    for (size_t first = 0; first < total_state_count; first += equations->state_count)
        solve_triangular(equations->eliminated + first * width + parameter_count + 1,
                         equations->state_count, width, true, update + parameter_count + first);
    return true;
}

bool dn_normal_equations_reduce(dn_normal_equations *equations, const double *diagonal,
                                double *matrix) {
    if (!eliminate_initial_states(equations, diagonal, NULL))
        return false;
    for (size_t i = 0; i < equations->parameter_count; i++)
        for (size_t j = 0; j <= i; j++)
            matrix[i * equations->parameter_count + j] =
                matrix[j * equations->parameter_count + i] =
                    equations->reduced[i * equations->width + j];
    return true;
}
