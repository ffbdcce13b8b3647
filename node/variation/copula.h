/* copula.h: the distribution and the autoregression of a sequence of half cycles. */
#ifndef DN_NODE_VARIATION_COPULA_H
#define DN_NODE_VARIATION_COPULA_H

#include "model/variation_record.h"

typedef struct {
    int half;          /* 0 forward, 1 reverse */
    double latents[2]; /* of its drive and its gain */
} dn_half_cycle;

/* Sets all of `process` but its level. Reverse latents are 0 if no half cycle has them. */
dn_status dn_fit_copula(const dn_half_cycle *halves, size_t half_count, dn_cycle_process *process,
                        dn_error *err);

/* Stores in quantiles[DN_QUANTILE_COUNT] the local linear fits of `values` [count > 0] against
 * their normal scores, which are smooth even if the values are quantized. Sorts `values`. */
void dn_fit_quantiles(double *values, size_t count, double *quantiles);

#endif
