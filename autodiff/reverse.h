/* reverse.h: reverse-mode differentiation. The reverse sweep is recorded on the same tape as
 * further operations, so it can be executed, exported and differentiated again. */
#ifndef DN_AUTODIFF_REVERSE_H
#define DN_AUTODIFF_REVERSE_H

#include "autodiff/graph.h"

/* One use of the parameter block at `offset`. It adds the outer product rows x columns, laid out
 * like a layer's weights, to the gradient, followed by `columns` itself if has_bias is set. */
typedef struct {
    int offset;
    dn_value rows, columns;
    bool has_bias;
} dn_gradient_term;

/* A zeroed struct is an empty list. */
typedef struct {
    dn_gradient_term *items;
    size_t count;
} dn_gradient_terms;

void dn_gradient_terms_free(dn_gradient_terms *terms);

#define DN_SCOPED_GRADIENT_TERMS(name)                                                             \
    __attribute__((cleanup(dn_gradient_terms_free))) dn_gradient_terms name = {0}

/* Records the gradient of sum(seed * output), and replaces each value in `wrt` by the gradient with
 * respect to it. The sweep treats those values as independent and stops at them. If `terms` is not
 * NULL, the gradient with respect to the parameters is appended to it. */
void dn_record_reverse_sweep(dn_graph *graph, dn_value output, dn_value seed, dn_value *wrt,
                             size_t wrt_count, dn_gradient_terms *terms);

/* Records the sum of `terms`. gradient[parameter] is a slot map, which receives the slot of each
 * element that a term adds to. Returns 1 more than the last such parameter. */
size_t dn_record_gradient_terms(dn_graph *graph, const dn_gradient_terms *terms, int *gradient);

/* Records the Jacobian; d output[i] / d wrt[j] is element i * wrt.width + j of the result. */
dn_value dn_record_jacobian(dn_graph *graph, dn_value output, dn_value wrt);

#endif
