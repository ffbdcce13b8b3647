/* catalog.h: finding a model's equations by its name, in a file or in a saved model. */
#ifndef DN_PHYSICS_CATALOG_H
#define DN_PHYSICS_CATALOG_H

#include "physics/definition.h"

/* In each of the following, *out is allocated in `arena`. */

/* Parses and checks an equation file, and derives the scales that it does not state. */
dn_status dn_parse_physics_definition(const char *text, const char *origin, dn_arena *arena,
                                      const dn_physics_definition **out, dn_error *err);
/* The definition of "NAME" or "FILE.eq"; overrides after a colon are ignored. */
dn_status dn_load_physics_definition(const char *specification, dn_arena *arena,
                                     const dn_physics_definition **out, dn_error *err);
/* The definition that `model` was built from; *out is NULL for a surrogate. */
dn_status dn_parse_model_definition(const dn_model *model, dn_arena *arena,
                                    const dn_physics_definition **out, dn_error *err);

/* The overrides after the colon of `specification`, or "". */
const char *dn_get_inline_overrides(const char *specification);

#endif
