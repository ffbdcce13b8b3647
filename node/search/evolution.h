/* evolution.h: the evolutionary search over architectures. */
#ifndef DN_NODE_SEARCH_EVOLUTION_H
#define DN_NODE_SEARCH_EVOLUTION_H

#include "node/search/search_state.h"

/* Fills search->candidates with models trained on search->small_subsample, best first. */
dn_status dn_evolve_population(dn_search_state *search, dn_error *err);

/* Whether no earlier candidate has the same kind of states and readout. */
bool dn_is_best_of_family(const dn_candidate *candidates, size_t index);

#endif
