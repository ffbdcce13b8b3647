/* latent_model.h: a model's equations with latent factors on its drive, its rates and its output.
 *
 * The factors are positive, and loadings change only parameters, so the result has every property
 * that the model has by construction. */
#ifndef DN_MODEL_LATENT_MODEL_H
#define DN_MODEL_LATENT_MODEL_H

#include "model/model.h"

/* Copies `model` with an empty system of added_count more states. Record their equations, and call
 * dn_finish_latent_model. */
dn_status dn_begin_latent_model(const dn_model *model, int added_count, dn_model **out,
                                dn_error *err);

typedef struct {
    dn_value latents; /* DN_DEVICE_LATENT_COUNT values of the new model's tape */
    const dn_level_definition *level;
    const double *loadings; /* may be NULL; they become parameters, after those of the model */
    /* Of the added states, which are constant if these are absent. They require the exponential
     * stepper. */
    dn_value steady_state, rate;
} dn_latent_equations;

dn_status dn_finish_latent_model(dn_model *result, const dn_model *model,
                                 const dn_latent_equations *equations, dn_error *err);

/* The device whose latents are mean + devices->factor * (its added constant states). */
dn_status dn_create_instance_model(const dn_model *model, const dn_device_distribution *devices,
                                   const double *mean, dn_model **out, dn_error *err);
/* The device with these latents. It has the states and the parameter count of `model`. */
dn_status dn_create_device_model(const dn_model *model, const dn_device_distribution *devices,
                                 const double *latents, dn_model **out, dn_error *err);

/* Stores devices->factor * scores in `latents`. */
void dn_compute_latents(const dn_device_distribution *devices, const double *scores,
                        double *latents);

/* Only biases and elementwise parameters have loadings. This is the number of parameters that
 * dn_finish_latent_model adds for them. */
size_t dn_count_loadings(const dn_model *model);
/* Copies those parameters, `packed`, to loadings[parameter][latent]. */

void dn_unpack_loadings(const dn_model *model, const double *packed, double *loadings);

/* The drive of dn_drive_definition, on the model's tape. */
dn_value dn_record_drive(dn_model *model);
/* matrix[row_count][vector.width] * vector, for at most DN_DEVICE_LATENT_COUNT rows. */
dn_value dn_record_matrix_product(dn_graph *graph, const double *matrix, int row_count,
                                  dn_value vector);

#endif
