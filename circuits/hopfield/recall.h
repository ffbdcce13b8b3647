/* recall.h: the dynamics of a Hopfield network. States are arrays of +1 and -1. */
#ifndef DN_CIRCUITS_HOPFIELD_RECALL_H
#define DN_CIRCUITS_HOPFIELD_RECALL_H

#include "base/random.h"
#include "circuits/hopfield/progress.h"
#include "dynode/hopfield.h"

typedef struct {
    size_t unit_count;
    const int *interactions; /* [unit][unit], symmetric */
    size_t pattern_count;
    const signed char *patterns; /* [pattern][unit] */
} dn_hopfield_network;

double dn_hopfield_compute_energy(const dn_hopfield_network *network, const signed char *state);
/* Whether no update would change the state. */
bool dn_hopfield_is_fixed_point(const dn_hopfield_network *network, const signed char *state);
/* Whether the state is a stored pattern or its negative. */
bool dn_hopfield_is_stored_pattern(const dn_hopfield_network *network, const signed char *state);
bool dn_are_equal_up_to_sign(const signed char *a, const signed char *b, size_t unit_count);

/* Updates `state` [in, out]: a unit takes the sign of its field, and is unchanged if the field is
 * 0. */
void dn_hopfield_update_until_converged(const dn_hopfield_network *network, dn_update_rule rule,
                                        dn_random *random, signed char *state);

/* Corrupts and updates `trial_count` patterns, each one item of `progress`. A trial's noise depends
 * only on options->seed and its index, counted from `first_trial`, so that different networks are
 * compared on the same trials. */
dn_status dn_hopfield_measure_recall(const dn_hopfield_network *network,
                                     const dn_hopfield_options *options, size_t first_trial,
                                     size_t trial_count, dn_phase_progress *progress,
                                     dn_recall_rates *rates, dn_error *err);

#endif
