/* random.c: the SplitMix64 generator (Steele, Lea and Flood 2014) and its distributions. */
#include "base/random.h"

#include <math.h>

uint64_t dn_random_draw_bits(dn_random *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

dn_random dn_random_create_stream(uint64_t seed, uint64_t stream) {
    dn_random from_seed = {seed};
    dn_random from_stream = {dn_random_draw_bits(&from_seed) ^ stream};
    return (dn_random){dn_random_draw_bits(&from_stream)};
}

double dn_random_draw_uniform(dn_random *random) {
    return (double)(dn_random_draw_bits(random) >> 11) * 0x1p-53;
}

double dn_random_draw_normal(dn_random *random) {
    double radius = sqrt(-2 * log(1 - dn_random_draw_uniform(random)));
    return radius * cos(2 * M_PI * dn_random_draw_uniform(random));
}

size_t dn_random_draw_index(dn_random *random, size_t limit) {
    return (size_t)(dn_random_draw_uniform(random) * (double)limit);
}

void dn_random_shuffle(dn_random *random, size_t *items, size_t count) {
    for (size_t remaining = count; remaining > 1; remaining--) {
        size_t index = dn_random_draw_index(random, remaining);
        size_t last = items[remaining - 1];
        items[remaining - 1] = items[index];
        items[index] = last;
    }
}
