/* random.h: seeded random numbers that are the same on every platform. */
#ifndef DN_BASE_RANDOM_H
#define DN_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} dn_random;

/* Streams of one seed are independent, so parallel jobs need not share a generator. */
dn_random dn_random_create_stream(uint64_t seed, uint64_t stream);
uint64_t dn_random_draw_bits(dn_random *random);
double dn_random_draw_uniform(dn_random *random); /* in [0, 1) */
double dn_random_draw_normal(dn_random *random);
size_t dn_random_draw_index(dn_random *random, size_t limit); /* in [0, limit) */
void dn_random_shuffle(dn_random *random, size_t *items, size_t count);

#endif
