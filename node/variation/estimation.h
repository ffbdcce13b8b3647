/* estimation.h: estimating the latent values that groups of segments share. */
#ifndef DN_NODE_VARIATION_ESTIMATION_H
#define DN_NODE_VARIATION_ESTIMATION_H

#include "training/context.h"

/* The segments of one device or half cycle. Their latents have standard normal priors. */
typedef struct {
    dn_segment_list segments;
    double *initial_states;                /* in and out: [segment][state], without the latents */
    double scores[DN_DEVICE_LATENT_COUNT]; /* in and out */
    bool has_fixed_states; /* initial_states are not estimated; out of dn_estimate_devices */
    dn_fit_errors errors;  /* out of dn_estimate_separately */
    double noise_variance; /* out of it too: of the logarithm of output 0; NaN if unknown */
} dn_latent_group;

typedef struct {
    dn_model *model; /* from dn_create_instance_model */
    dn_latent_group *groups;
    size_t group_count;
    size_t max_iterations;
    bool use_held_out, is_periodic;
    const dn_fit_options *options; /* for thread_count and `progress` */
    double progress_fraction;      /* that is reported meanwhile */
} dn_latent_problem;

/* Estimates each group on its own, with the model's parameters fixed. */
dn_status dn_estimate_separately(const dn_latent_problem *problem, dn_error *err);

/* The same for devices. A draw starts from the model's default state, so a device's initial states
 * are fixed at that unless others fit far better; free ones would stand in for its latents. */
dn_status dn_estimate_devices(const dn_latent_problem *problem, dn_error *err);

/* Also trains the parameters, under standard normal priors about prior_means[parameter]. */
dn_status dn_estimate_jointly(const dn_latent_problem *problem, const double *prior_means,
                              dn_fit_errors *errors, dn_error *err);

/* A group whose segments start from the default state of `model`. */
dn_latent_group dn_create_latent_group(const dn_model *model, dn_segment_list segments,
                                       dn_arena *arena);

dn_drive_definition dn_select_drive(const dn_training_data *data);
double dn_get_drive(const dn_drive_definition *drive, const dn_trace *trace, size_t sample_index);
/* The maximum of 0 and sign * drive. */
double dn_find_peak_drive(const dn_drive_definition *drive, dn_segment_list segments, double sign);

#endif
