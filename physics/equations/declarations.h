/* declarations.h: splitting an equation file into its declarations and its unparsed equations. */
#ifndef DN_PHYSICS_EQUATIONS_DECLARATIONS_H
#define DN_PHYSICS_EQUATIONS_DECLARATIONS_H

#include "physics/definition.h"

/* *out is allocated in `arena`. A scale that the file does not state is 0. */
dn_status dn_parse_declarations(const char *text, const char *origin, dn_arena *arena,
                                dn_physics_definition **out, dn_error *err);

#endif
