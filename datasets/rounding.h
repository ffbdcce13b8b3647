/* rounding.h: rounding a default that users see to a short number. */
#ifndef DN_DATASETS_ROUNDING_H
#define DN_DATASETS_ROUNDING_H

#include <math.h>

/* Rounds a positive `value` to one significant digit. */
static inline double dn_round_to_one_digit(double value) {
    const double decade = pow(10, floor(log10(value)));
    return round(value / decade) * decade;
}

#endif
