/* variation_record.h: how the devices and the cycles of a model differ from the typical ones. */
#ifndef DN_MODEL_VARIATION_RECORD_H
#define DN_MODEL_VARIATION_RECORD_H

#include "dynode/variation.h"

/* The logarithms of factors. The first four are redrawn in every cycle. */
enum {
    DN_LATENT_FORWARD_DRIVE, /* on a drive of the forward polarity */
    DN_LATENT_HIGH_GAIN,     /* on output 0 at level 1, which that polarity switches to */
    DN_LATENT_REVERSE_DRIVE,
    DN_LATENT_LOW_GAIN,
    DN_LATENT_FORWARD_RATE, /* on the derivative of the states */
    DN_LATENT_REVERSE_RATE,
    DN_CYCLE_LATENT_COUNT = DN_LATENT_FORWARD_RATE
};

enum { DN_MAX_LEVEL_STATES = 32, DN_QUANTILE_COUNT = 7 };
#define DN_QUANTILE_SPACING 0.8 /* between normal scores, which are centered on 0 */

static inline double dn_get_quantile_score(int index) {
    return DN_QUANTILE_SPACING * (index - 0.5 * (DN_QUANTILE_COUNT - 1));
}

/* drive = polarity (input 0 - input 1 if it is differential), in the inputs' unit. */
typedef struct {
    double polarity; /* 1, or -1 for a drive that is only negative */
    bool is_differential, is_bipolar;
} dn_drive_definition;

/* level = clamp(offset + weights . state, 0, 1) */
typedef struct {
    double offset, weights[DN_MAX_LEVEL_STATES];
} dn_level_definition;

/* latents = factor * standard normal values */
typedef struct {
    dn_level_definition level;
    double factor[DN_DEVICE_LATENT_COUNT][DN_DEVICE_LATENT_COUNT]; /* lower triangular */
    /* [parameter][latent], or NULL: what the latents add to the parameters. */
    double *loadings;
} dn_device_distribution;

/* A half cycle draws the gain of the state that it switches to, and the drive of the next half
 * cycle, so no state moves under a factor that is changing. This is the order of the scores. */
static inline int dn_get_score_latent(int score_index) {
    return (score_index + 1) % DN_CYCLE_LATENT_COUNT;
}

/* A Gaussian copula. A half cycle sets its pair of normal scores to transition * (all previous
 * scores) + innovation * (two standard normal values), and a score selects a latent's quantile. */
typedef struct {
    dn_level_definition level;
    double transition[DN_CYCLE_LATENT_COUNT][DN_CYCLE_LATENT_COUNT];
    double innovation[DN_CYCLE_LATENT_COUNT][2];
    /* The initial scores are this lower triangular matrix times standard normal values. */
    double initial_factor[DN_CYCLE_LATENT_COUNT][DN_CYCLE_LATENT_COUNT];
    double quantiles[DN_CYCLE_LATENT_COUNT][DN_QUANTILE_COUNT]; /* by latent */
} dn_cycle_process;

typedef struct {
    dn_variation_info info;
    dn_drive_definition drive;
    dn_device_distribution devices;
    dn_cycle_process cycles;
} dn_variation_record;

#endif
