/* search_space.h: the architectures that suit the data, within what the options fix. */
#ifndef DN_NODE_SEARCH_SEARCH_SPACE_H
#define DN_NODE_SEARCH_SEARCH_SPACE_H

#include "base/random.h"
#include "node/search/candidate.h"

enum { DN_MAX_INITIAL_CANDIDATES = 48 };

/* Rejects options that contradict each other or the data. */
dn_status dn_validate_architecture_options(const dn_training_data *data,
                                           const dn_fit_options *options, dn_error *err);

/* Whether input 0 is a voltage that may switch the device between retained states. */
bool dn_can_be_non_volatile(const dn_training_data *data);

/* Small candidates of every family that suits the data, the most probable first. Returns their
 * count. */
size_t dn_create_initial_population(const dn_training_data *data, const dn_fit_options *options,
                                    dn_candidate out[DN_MAX_INITIAL_CANDIDATES]);

/* An untrained candidate with one or two mutations of `parent` and new initial weights. */
dn_candidate dn_mutate_candidate(const dn_training_data *data, const dn_fit_options *options,
                                 const dn_candidate *parent, dn_random *random);

#endif
