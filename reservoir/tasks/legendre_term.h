/* legendre_term.h: orthogonal products of delayed inputs (Dambre et al. 2012). */
#ifndef DN_RESERVOIR_TASKS_LEGENDRE_TERM_H
#define DN_RESERVOIR_TASKS_LEGENDRE_TERM_H

#include "dynode/reservoir.h"

/* A product of the inputs at delays[degree], which are in ascending order. */
typedef struct {
    size_t degree, delays[DN_MAX_CAPACITY_DEGREE];
} dn_legendre_term;

/* The term at step k of `inputs`, which are 0 before step 0. Powers become Legendre polynomials,
 * so all terms are orthogonal for inputs that are uniform in [-1, 1]. */
static inline double dn_evaluate_legendre_term(const dn_legendre_term *term, const double *inputs,
                                               size_t k) {
    double product = 1;
    for (size_t i = 0; i < term->degree;) {
        const size_t delay = term->delays[i++];
        const double u = k < delay ? 0 : inputs[k - delay];
        double previous = 1, polynomial = u;
        for (int order = 1; i < term->degree && term->delays[i] == delay; i++, order++) {
            const double next = ((2 * order + 1) * u * polynomial - order * previous) / (order + 1);
            previous = polynomial;
            polynomial = next;
        }
        product *= polynomial;
    }
    return product;
}

#endif
