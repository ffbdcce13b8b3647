/* generate.h: built-in networks with a size, such as "lattice:4x4". */
#ifndef DN_CIRCUITS_NETWORK_GENERATE_H
#define DN_CIRCUITS_NETWORK_GENERATE_H

#include "circuits/network/builder.h"

typedef enum {
    DN_GENERATOR_NONE,
    DN_GENERATOR_LATTICE,
    DN_GENERATOR_CROSSBAR,
    DN_GENERATOR_MAT
} dn_generator_kind;

/* Returns the generator that `name` selects by its text before the colon. */
dn_generator_kind dn_find_network_generator(const char *name);
/* `name` must select a generator. Its default sources are placeholders of 0 V. */
dn_status dn_generate_network(dn_netlist_builder *builder, const char *name, dn_error *err);

#endif
