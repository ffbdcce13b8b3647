/* arena_cleanup.h: resources other than heap memory that are released with an arena. */
#ifndef DN_BASE_ARENA_CLEANUP_H
#define DN_BASE_ARENA_CLEANUP_H

#include "dynode/util/memory.h"

/* Allocates one zeroed element, as dn_arena_allocate does. dn_arena_free passes it to `cleanup`. */
void *dn_arena_allocate_with_cleanup(dn_arena *arena, size_t size, void (*cleanup)(void *element));

#endif
