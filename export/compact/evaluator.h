/* evaluator.h: numerical evaluation of a compact model, and its steady state. */
#ifndef DN_EXPORT_COMPACT_EVALUATOR_H
#define DN_EXPORT_COMPACT_EVALUATOR_H

#include "autodiff/executor.h"
#include "export/compact/compact_model.h"

/* A transistor is evaluated at its drain bias. */
typedef struct {
    const dn_compact_model *compact;
    dn_executor executor;
    dn_value result;
    double *inputs, *state; /* scaled; the caller sets them */
    double *values;         /* [result.width] */
} dn_compact_evaluator;

/* `result` is a value of `graph`, which is the compact model's tape or an extended copy. */
dn_status dn_compact_evaluator_init(dn_compact_evaluator *evaluator,
                                    const dn_compact_model *compact, const dn_graph *graph,
                                    dn_value result, dn_arena *arena, dn_error *err);

/* Sets the inputs and the state to those of one sample of the reference trajectory. */
void dn_compact_evaluator_load_sample(dn_compact_evaluator *evaluator, size_t sample);

/* Sets input 0 to `level`, in its own unit, and any other input that is a voltage or a current
 * to 0. The drain voltage and the conditions keep their values. */
void dn_compact_evaluator_set_bias(dn_compact_evaluator *evaluator, double level);

/* Computes and returns evaluator->values. */
const double *dn_compact_evaluator_run(dn_compact_evaluator *evaluator);

typedef struct {
    dn_compact_evaluator evaluator;
    int free_count; /* the volatile states, which are the unknowns */
    int *free_indices, *pivots;
    double *matrix, *step, *last_step;
} dn_steady_state_solver;

dn_status dn_steady_state_solver_init(dn_steady_state_solver *solver,
                                      const dn_compact_model *compact, dn_arena *arena,
                                      dn_error *err);

/* Moves the volatile elements of solver->evaluator.state to a root of their residuals, by damped
 * Newton iteration. Returns false if that does not converge. */
bool dn_solve_steady_state(dn_steady_state_solver *solver);

/* The largest real part of an eigenvalue of the volatile states, per compact time unit. */
double dn_compute_growth_rate(dn_steady_state_solver *solver);

#endif
