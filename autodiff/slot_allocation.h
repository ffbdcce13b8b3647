/* slot_allocation.h: reuses the slots of dead values, so that a frame stays in the cache. */
#ifndef DN_AUTODIFF_SLOT_ALLOCATION_H
#define DN_AUTODIFF_SLOT_ALLOCATION_H

#include "autodiff/program.h"

/* Requires a program with no backward section. Its inputs, its invariant section and the tape
 * values preserved[count] keep their slots; other forward results cannot be read afterwards. On
 * allocation failure the program is unchanged. */
void dn_program_reuse_slots(dn_program *program, const dn_value *preserved, size_t count);

#endif
