/* runge_kutta.h: one explicit Runge-Kutta step, recorded on a tape from its tableau. */
#ifndef DN_SOLVERS_RUNGE_KUTTA_H
#define DN_SOLVERS_RUNGE_KUTTA_H

#include "autodiff/graph.h"

enum { DN_MAX_STAGES = 7 };

typedef struct {
    int stage_count;
    double a[DN_MAX_STAGES][DN_MAX_STAGES], b[DN_MAX_STAGES], c[DN_MAX_STAGES];
    double embedded_b[DN_MAX_STAGES]; /* weights of the embedded solution, one order lower */
} dn_butcher_tableau;

/* Kutta's fourth-order 3/8 rule. */
extern const dn_butcher_tableau dn_rk38_tableau;
/* Dormand and Prince's pair of orders 5 and 4. */
extern const dn_butcher_tableau dn_dormand_prince_tableau;

/* Records the derivative at `state` for one stage. */
typedef dn_value dn_stage_rhs(void *context, int stage, dn_value state);

/* Records the increment of `state` over one step of step_size. */
dn_value dn_record_runge_kutta_increment(dn_graph *graph, const dn_butcher_tableau *tableau,
                                         dn_stage_rhs *rhs, void *context, dn_value state,
                                         dn_value step_size);

/* from + fraction * (to - from) */
dn_value dn_record_lerp(dn_graph *graph, dn_value from, dn_value to, double fraction);

#endif
