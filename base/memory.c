/* memory.c: the arena. */
#include "base/arena_cleanup.h"

#include <stdint.h>
#include <string.h>

enum { ALIGNMENT = 64 };

typedef struct block_header {
    struct block_header *previous;
    void (*cleanup)(void *element);
} block_header;

static void *get_block_data(block_header *block) {
    char *data = (char *)(block + 1);
    return data + (ALIGNMENT - (uintptr_t)data % ALIGNMENT) % ALIGNMENT;
}

void *dn_arena_allocate(dn_arena *arena, size_t count, size_t size) {
    /* calloc rather than aligned_alloc: untouched pages are then never committed. */
    const size_t overhead = sizeof(block_header) + ALIGNMENT;
    bool fits = size == 0 || count <= (PTRDIFF_MAX - overhead) / size;
    block_header *block = fits ? calloc(1, count * size + overhead) : NULL;
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->previous = arena->last_block;
    arena->last_block = block;
    return get_block_data(block);
}

void *dn_arena_allocate_with_cleanup(dn_arena *arena, size_t size, void (*cleanup)(void *element)) {
    void *element = dn_arena_allocate(arena, 1, size);
    if (element)
        ((block_header *)arena->last_block)->cleanup = cleanup;
    return element;
}

void *dn_arena_copy(dn_arena *arena, const void *source, size_t count, size_t size) {
    void *copy = dn_arena_allocate(arena, count, size);
    if (copy && count > 0)
        memcpy(copy, source, count * size);
    return copy;
}

void dn_arena_free(dn_arena *arena) {
    block_header *block = arena->last_block;
    /* The arena may live inside one of its own blocks, so it is reset first. */
    *arena = (dn_arena){0};
    while (block) {
        block_header *previous_block = block->previous;
        if (block->cleanup)
            block->cleanup(get_block_data(block));
        free(block);
        block = previous_block;
    }
}
