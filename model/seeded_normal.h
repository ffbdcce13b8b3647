/* seeded_normal.h: a counter-based generator of standard normal values that a tape can express, so
 * that the library and every export draw the same values from a seed. */
#ifndef DN_MODEL_SEEDED_NORMAL_H
#define DN_MODEL_SEEDED_NORMAL_H

#include "autodiff/graph.h"

/* Two independent values within +/-3.3. `seed` and `counter` are scalars below 2^22 in magnitude,
 * and are rounded to integers. The result has no derivative. */
dn_value dn_record_normal_pair(dn_graph *graph, dn_value seed, dn_value counter);

/* The same values, computed directly. */
void dn_compute_normal_pair(int seed, int counter, double pair[2]);

#endif
