/* union_find.h: disjoint sets of nodes, for finding connected components. */
#ifndef DN_CIRCUITS_NETWORK_UNION_FIND_H
#define DN_CIRCUITS_NETWORK_UNION_FIND_H

#include "dynode/util/memory.h"

/* Returns the parent array of `count` singleton sets, or NULL if allocation fails. */
static inline int *dn_union_find_create(dn_arena *arena, size_t count) {
    int *parents = DN_NEW(arena, int, count);
    for (int i = 0; parents && i < (int)count; i++)
        parents[i] = i;
    return parents;
}

/* Returns the representative of the set of `node`, with path halving. */
static inline int dn_union_find_get_root(int *parents, int node) {
    while (parents[node] != node)
        node = parents[node] = parents[parents[node]];
    return node;
}

static inline void dn_union_find_merge(int *parents, int a, int b) {
    int root = dn_union_find_get_root(parents, b);
    parents[dn_union_find_get_root(parents, a)] = root;
}

#endif
