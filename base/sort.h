/* sort.h: sorting an array of numbers. */
#ifndef DN_BASE_SORT_H
#define DN_BASE_SORT_H

#include <stdlib.h>

static inline int dn_compare_numbers(const void *a, const void *b) {
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

/* Sorts `values` [count], none of which is NaN, in increasing order. */
static inline void dn_sort_numbers(double *values, size_t count) {
    qsort(values, count, sizeof *values, dn_compare_numbers);
}

#endif
