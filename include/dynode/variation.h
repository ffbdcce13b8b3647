/* variation.h: drawing devices and cycles from a model that was fitted with options.is_stochastic
 * or options.device_indices. The manual's page variability.md describes the method. */
#ifndef DYNODE_VARIATION_H
#define DYNODE_VARIATION_H

#include "dynode/model.h"

enum {
    DN_DEVICE_LATENT_COUNT = 6,
    DN_SEED_PERIOD = 4000000 /* a draw depends on its seed modulo this */
};

/* A zeroed struct describes a model without variation. */
typedef struct {
    size_t device_count; /* of the population that it was fitted to */
    double device_nrmse; /* the median over those devices, each with its own latent values */
    size_t cycle_count;  /* that the cycle-to-cycle variation was fitted to */
    double read_noise;   /* the standard deviation of the logarithm of a sample of output 0 */
    /* A half cycle begins when the drive passes the first of these, and the next when it passes the
     * second; in the unit of input 0. */
    double cycle_thresholds[2];
    /* In the result of dn_model_draw: the indices of the first of DN_DEVICE_LATENT_COUNT standard
     * normal states, and of the state that holds the seed. Each is valid if its flag is set. */
    bool has_latent_states, has_seed_state;
    size_t first_latent_state, seed_state;
} dn_variation_info;

/* The result is owned by `model`. */
DN_API const dn_variation_info *dn_model_describe_variation(const dn_model *model);

typedef struct {
    bool draw_device;   /* a new device of the population, instead of the typical one */
    bool is_stochastic; /* cycles that differ, instead of the typical one */
    /* Keep the device's latent values in constant states, so that instances can differ. */
    bool is_per_instance;
    uint64_t seed;
} dn_draw_options;

/* Creates an ordinary model, without an ensemble, that every other call accepts. The states that
 * the options add follow those of `model`. The caller owns *out, which is NULL on failure. */
DN_API dn_status dn_model_draw(const dn_model *model, const dn_draw_options *options,
                               dn_model **out, dn_error *err);

/* Stores in state[i * stride] the default initial state of `model`, with the states that
 * dn_model_draw added drawn from `seed`. An export draws the same from its seed. For
 * dn_runner_start, `stride` is the instance count. */
DN_API void dn_model_draw_state(const dn_model *model, uint64_t seed, double *state, size_t stride);

/* Multiplies the model's output 0 in `traces` [in, out], a result of dn_simulate, by its log-normal
 * read noise. The factor depends on `seed`, the trace's index and the sample's time. */
DN_API void dn_add_read_noise(const dn_model *model, uint64_t seed, dn_traces *traces);

#endif
