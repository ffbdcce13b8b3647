/* gradient.h: accumulates the parameter gradient of a program over lanes and executions. */
#ifndef DN_AUTODIFF_GRADIENT_H
#define DN_AUTODIFF_GRADIENT_H

#include "autodiff/executor.h"

typedef struct {
    void *lane_sums;                    /* narrow layers: [parameter][vector] */
    void *wide_sums;                    /* wide layers: [parameter] */
    void *packed_rows, *packed_columns; /* the operands of one wide layer's matrix product */
} dn_gradient_accumulator;

dn_status dn_gradient_accumulator_init(dn_gradient_accumulator *gradient,
                                       const dn_executor *executor, dn_arena *arena, dn_error *err);

/* Accumulates the gradient terms in the selected frame, whose backward section must have run with a
 * seed of zero in the padding lanes. Wide layers use oneDNN or OpenBLAS with the current OpenMP
 * thread count. */
void dn_gradient_accumulator_add(dn_gradient_accumulator *gradient, const dn_executor *executor);

/* Adds the sums to total[parameter] and resets them. */
void dn_gradient_accumulator_flush(dn_gradient_accumulator *gradient, const dn_executor *executor,
                                   double *total);

#endif
