/* trend.h: detecting states that drift through a measurement of many cycles. */
#ifndef DN_NODE_SEARCH_TREND_H
#define DN_NODE_SEARCH_TREND_H

#include "training/context.h"

/* Whether one of the first state_count states follows a trend, not the cycles, in the latest
 * rollout. Such a state imitates wear, and extrapolates it without physical limits. */
bool dn_has_trending_state(const dn_training_context *training, size_t state_count);

#endif
