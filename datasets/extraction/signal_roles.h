/* signal_roles.h: detecting the inputs and outputs that the options do not select. */
#ifndef DN_DATASETS_EXTRACTION_SIGNAL_ROLES_H
#define DN_DATASETS_EXTRACTION_SIGNAL_ROLES_H

#include "datasets/extraction/role_search.h"

/* Fills the lists of inputs and outputs that are still empty. */
dn_status dn_find_signal_roles(const dn_role_search *search);

#endif
