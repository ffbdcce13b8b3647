/* slot_map.h: a mapping between slots, used to inline and to differentiate a tape. */
#ifndef DN_AUTODIFF_SLOT_MAP_H
#define DN_AUTODIFF_SLOT_MAP_H

#include "autodiff/graph.h"
#include "dynode/util/memory.h"

enum { DN_NO_SLOT = -1 };

/* Every entry is DN_NO_SLOT. */
int *dn_slot_map_create(dn_arena *arena, int slot_count);
void dn_slot_map_set(int *map, dn_value from, dn_value to);
/* The number of leading slots of `from` that map to consecutive slots, or are all unmapped. */
int dn_slot_map_count_contiguous(const int *map, dn_value from);
/* The mapped slots of `from` as one value on `graph`, copied if they are not contiguous. An
 * unmapped slot yields zero. */
dn_value dn_slot_map_gather(dn_graph *graph, const int *map, dn_value from);

/* Marks in is_variable[slot_count] every slot that depends on an input. */
void dn_graph_mark_variables(const dn_graph *graph, bool *is_variable);

#endif
