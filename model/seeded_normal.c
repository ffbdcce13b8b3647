/* seeded_normal.c: a Feistel network on two residues, whose round function is the square. It
 * permutes the seeds for each counter, and single precision represents its integers exactly. */
#include "model/seeded_normal.h"

#include <math.h>

enum { MODULUS = 2039, ROUND_COUNT = 6 }; /* a prime whose square is below 2^22 */
static const int ROUND_KEYS[ROUND_COUNT] = {311, -757, -463, 929, 683, 149};
/* normal = logit / sqrt(LOGIT_VARIANCE + TAIL_COMPRESSION * logit^2), for a uniform probability. */
static const double LOGIT_VARIANCE = 2.67, TAIL_COMPRESSION = 0.055;

static dn_value record_quotient(dn_graph *g, dn_value integer) {
    return dn_record_unary(g, DN_OP_ROUND, dn_record_mul_constant(g, 1.0 / MODULUS, integer));
}

/* In (-MODULUS / 2, MODULUS / 2). The rounding removes the derivative, which Newton's method in a
 * circuit simulator would amplify in every round. */
static dn_value record_remainder(dn_graph *g, dn_value integer) {
    const dn_value multiple = dn_record_mul_constant(g, MODULUS, record_quotient(g, integer));
    return dn_record_unary(g, DN_OP_ROUND, dn_record_sub(g, integer, multiple));
}

dn_value dn_record_normal_pair(dn_graph *g, dn_value seed, dn_value counter) {
    seed = dn_record_unary(g, DN_OP_ROUND, seed);
    counter = dn_record_unary(g, DN_OP_ROUND, counter);
    const dn_value counter_words[] = {record_remainder(g, counter), record_quotient(g, counter)};
    dn_value words[] = {record_quotient(g, seed), record_remainder(g, seed)};
    for (int i = 0; i < ROUND_COUNT; i++) {
        dn_value sum = dn_record_add(g, dn_record_mul(g, words[1 - i % 2], words[1 - i % 2]),
                                     dn_record_add_constant(g, words[i % 2], ROUND_KEYS[i]));
        sum = i < ROUND_COUNT / 2 ? dn_record_add(g, sum, counter_words[i % 2]) : sum;
        words[i % 2] = record_remainder(g, sum);
    }
    const dn_value uniform = dn_record_concat(g, words, 2),
                   half = dn_record_constant(g, 0.5 * MODULUS);
    const dn_value logit = dn_record_unary(
        g, DN_OP_LOG,
        dn_record_div(g, dn_record_add(g, half, uniform), dn_record_sub(g, half, uniform)));
    const dn_value variance = dn_record_add_constant(
        g, dn_record_mul_constant(g, TAIL_COMPRESSION, dn_record_mul(g, logit, logit)),
        LOGIT_VARIANCE);
    return dn_record_div(g, logit, dn_record_unary(g, DN_OP_SQRT, variance));
}

static int compute_quotient(int integer) {
    return (integer + (integer < 0 ? -(MODULUS / 2) : MODULUS / 2)) / MODULUS;
}

static int compute_remainder(int integer) { return integer - MODULUS * compute_quotient(integer); }

void dn_compute_normal_pair(int seed, int counter, double pair[2]) {
    const int counter_words[] = {compute_remainder(counter), compute_quotient(counter)};
    int words[] = {compute_quotient(seed), compute_remainder(seed)};
    for (int i = 0; i < ROUND_COUNT; i++)
        words[i % 2] =
            compute_remainder(words[1 - i % 2] * words[1 - i % 2] + words[i % 2] + ROUND_KEYS[i] +
                              (i < ROUND_COUNT / 2 ? counter_words[i % 2] : 0));
    for (int i = 0; i < 2; i++) {
        const double logit = log((0.5 * MODULUS + words[i]) / (0.5 * MODULUS - words[i]));
        pair[i] = logit / sqrt(LOGIT_VARIANCE + TAIL_COMPRESSION * logit * logit);
    }
}
