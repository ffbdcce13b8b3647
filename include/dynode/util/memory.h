/* memory.h: zeroed allocations, singly or from an arena that is freed as a whole. */
#ifndef DYNODE_UTIL_MEMORY_H
#define DYNODE_UTIL_MEMORY_H

#include "dynode/error.h"

#include <stdbool.h>
#include <stdlib.h>

#define DN_ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* calloc that also succeeds for a `count` of zero, so that NULL always means failure. */
static inline void *dn_allocate_zeroed(size_t count, size_t size) {
    return calloc(count ? count : 1, size);
}

/* Owns a set of buffers with one lifetime. A zeroed struct is an empty arena. Allocate everything,
 * then test `failed` once. */
typedef struct {
    void *last_block;
    bool failed;
} dn_arena;

/* Returns `count` zeroed elements of `size` bytes, aligned for any vector register. On failure it
 * returns NULL and sets arena->failed. */
DN_API void *dn_arena_allocate(dn_arena *arena, size_t count, size_t size);
/* The same, initialised from `source` [in, count]. */
DN_API void *dn_arena_copy(dn_arena *arena, const void *source, size_t count, size_t size);
/* Frees every allocation and leaves `arena` empty. */
DN_API void dn_arena_free(dn_arena *arena);

#define DN_NEW(arena, type, count) ((type *)dn_arena_allocate(arena, count, sizeof(type)))

/* Declares an arena that is freed when its scope ends. */
#define DN_SCOPED_ARENA(name) __attribute__((cleanup(dn_arena_free))) dn_arena name = {0}

#endif
