/* conjugate_gradient.c: conjugate gradients, preconditioned by the factor of the resistors. */
#include "circuits/solver/conjugate_gradient.h"

#include <math.h>
#include <string.h>

enum { MIN_USEFUL_ITERATIONS = 30, MAX_ITERATIONS = 2000 };

dn_status dn_conjugate_gradient_init(dn_conjugate_gradient_solver *solver,
                                     const dn_conductance_matrix *matrix,
                                     const dn_topology *topology, dn_arena *arena, dn_error *err) {
    *solver = (dn_conjugate_gradient_solver){0};
    const double vector_flops = 12.0 * matrix->size + 4.0 * (double)matrix->branch_count;
    size_t resistor_count = 0;
    for (size_t i = 0; i < topology->branch_count; i++)
        resistor_count += topology->branches[i].device_index == DN_RESISTOR;
    if (2 * resistor_count < (size_t)matrix->size ||
        matrix->factorisation_flops <= MIN_USEFUL_ITERATIONS * vector_flops)
        return DN_OK;
    dn_conductance_matrix *preconditioner = &solver->preconditioner;
    DN_TRY(dn_conductance_matrix_init_preconditioner(preconditioner, matrix, topology, arena, err));
    double **vectors[] = {&solver->residual, &solver->preconditioned, &solver->direction,
                          &solver->product};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(vectors); i++)
        *vectors[i] = DN_NEW(arena, double, topology->node_count);
    const double iteration_count =
        (matrix->factorisation_flops - preconditioner->factorisation_flops) /
        (vector_flops + 4.0 * preconditioner->factor.starts[matrix->size]);
    if (iteration_count >= MIN_USEFUL_ITERATIONS)
        solver->max_iteration_count = (int)fmin(iteration_count, MAX_ITERATIONS);
    return arena->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

/* Computes `product` from `direction`, which is 0 at the terminals. Returns their dot product. */
static double multiply_matrix(dn_conjugate_gradient_solver *s, const dn_conductance_matrix *matrix,
                              const double *conductances) {
    double power = 0;
    memset(s->product, 0, (size_t)matrix->size * sizeof *s->product);
    for (size_t i = 0; i < matrix->branch_count; i++) {
        const double voltage = s->direction[matrix->from[i]] - s->direction[matrix->to[i]];
        const double current = conductances[i] * voltage;
        s->product[matrix->from[i]] += current;
        s->product[matrix->to[i]] -= current;
        power += current * voltage;
    }
    return power;
}

/* Computes `preconditioned` from `residual`. Returns their dot product. */
static double apply_preconditioner(dn_conjugate_gradient_solver *s) {
    double sum = 0;
    memcpy(s->preconditioned, s->residual, (size_t)s->preconditioner.size * sizeof *s->residual);
    dn_conductance_matrix_solve(&s->preconditioner, s->preconditioned);
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < s->preconditioner.size; i++)
        sum += s->residual[i] * s->preconditioned[i];
    return sum;
}

bool dn_conjugate_gradient_solve(dn_conjugate_gradient_solver *s,
                                 const dn_conductance_matrix *matrix, const double *conductances,
                                 double relative_error, double absolute_error, double *values,
                                 dn_progress_poller *poller) {
    const int size = matrix->size;
    if (!dn_conductance_matrix_factorise(&s->preconditioner, conductances, poller))
        return false;
    for (int i = 0; i < size; i++) {
        s->residual[i] = values[i];
        values[i] = s->direction[i] = 0;
    }
    double previous_norm = 1, max_step = 1, max_value = 0;
    for (int iteration = 0; iteration < s->max_iteration_count; iteration++) {
        const double norm = apply_preconditioner(s), weight = norm / previous_norm;
        double max_correction = 0;
#pragma omp simd reduction(max : max_correction)
        for (int i = 0; i < size; i++) {
            const double correction = fabs(s->preconditioned[i]);
            max_correction = correction > max_correction ? correction : max_correction;
            s->direction[i] = s->preconditioned[i] + weight * s->direction[i];
        }
        /* The error exceeds the correction by up to the condition number, which grows as the square
         * of the iteration count. */
        const double amplification = fmax(max_step, 0.04 * iteration * iteration);
        if (norm == 0 || (iteration > 0 && amplification * max_correction <=
                                               fmax(relative_error * max_value, absolute_error)))
            return true;
        const double step = norm / multiply_matrix(s, matrix, conductances);
        if (!(step > 0 && step < INFINITY) || !dn_poll_progress(poller, matrix->branch_count))
            return false;
        max_value = 0;
#pragma omp simd reduction(max : max_value)
        for (int i = 0; i < size; i++) {
            values[i] += step * s->direction[i];
            s->residual[i] -= step * s->product[i];
            max_value = fabs(values[i]) > max_value ? fabs(values[i]) : max_value;
        }
        max_step = fmax(max_step, step);
        previous_norm = norm;
    }
    return false;
}
