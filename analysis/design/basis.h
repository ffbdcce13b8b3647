/* basis.h: the uncertainty of a model's output 0 as a sum of basis responses, each with an
 * independent standard normal weight. */
#ifndef DN_ANALYSIS_DESIGN_BASIS_H
#define DN_ANALYSIS_DESIGN_BASIS_H

#include "dynode/design.h"
#include "model/model.h"

enum { DN_MAX_BASIS_MODELS = 80, DN_DISCREPANCY_COUNT = 48, DN_HISTORY_SIZE = 6 };

/* The stimuli of `lane_count` instances. Only input 0 differs between them. */
typedef struct {
    size_t lane_count, length;
    const double *time;          /* [length] */
    const double *levels;        /* [length][lane_count] */
    double *const *other_inputs; /* [input][length]; NULL for the idle levels */
    size_t stride;               /* every stride-th sample is observed */
} dn_basis_stimulus;

/* Its basis response is `weight` times its output's difference from the best model's. */
typedef struct {
    const dn_model *model;
    double weight;
    /* Variants of retention: the state decays to its default at this rate, or is frozen at rest. */
    double decay_rate;
    bool is_frozen_at_rest;
} dn_basis_model;

typedef struct {
    const dn_model *best;
    const dn_design_options *options;
    double output_scale; /* the unit of the responses */
    size_t size;         /* first the models' responses, then the discrepancy's */
    size_t question_ends[DN_QUESTION_COUNT];
    size_t model_count;
    dn_basis_model models[DN_MAX_BASIS_MODELS];
    dn_model *drawn_models; /* a list, owned by the basis */
    /* Random Fourier features of the input, its moving averages and the predicted output. */
    double frequencies[DN_DISCREPANCY_COUNT][DN_HISTORY_SIZE], phases[DN_DISCREPANCY_COUNT];
} dn_design_basis;

/* Whether the model has delays, and too many of its fixed steps fit into `duration` seconds. */
bool dn_is_too_slow_to_design(const dn_model *model, double duration);

/* Call dn_design_basis_free afterwards, even on failure. */
dn_status dn_design_basis_init(dn_design_basis *basis, const dn_model *model,
                               const dn_design_options *options, dn_error *err);
void dn_design_basis_free(dn_design_basis *basis);

static inline size_t dn_count_observations(const dn_basis_stimulus *stimulus) {
    return (stimulus->length - 1) / stimulus->stride + 1;
}

/* Writes responses[lane][basis->size + 1][observation]. The last row is the best model's output. */
dn_status dn_compute_basis_responses(const dn_design_basis *basis,
                                     const dn_basis_stimulus *stimulus, double *responses,
                                     dn_error *err);

#endif
