/* workspace.h: the compiled loss of an estimate, which estimates of the same structure share.
 *
 * The unknown of a parameter of constant sign is the logarithm of its magnitude. A signed parameter
 * is scale * sinh(unknown), where the scale is a power of ten near its magnitude. */
#ifndef DN_PHYSICS_CALIBRATION_WORKSPACE_H
#define DN_PHYSICS_CALIBRATION_WORKSPACE_H

#include "physics/calibration/estimate.h"
#include "solvers/levenberg_marquardt.h"

enum { DN_WORKSPACE_CACHE_SIZE = 8 };

typedef struct {
    /* The structure that it was compiled for. */
    double scales[DN_MAX_CALIBRATION_PARAMETERS]; /* the sign, for a parameter of constant sign */
    bool is_reversed;
    const dn_physics_definition *definition;

    dn_model *model; /* its parameters are the unknowns; NULL in an unused workspace */
    dn_training_context training;
    dn_lm_solver lm;
    size_t last_use;
} dn_workspace;

/* For one thread and one dn_refinement_options.segments. A zeroed struct is an empty cache. */
struct dn_workspace_cache {
    dn_workspace items[DN_WORKSPACE_CACHE_SIZE];
    size_t use_count;
};

void dn_workspace_cache_free(dn_workspace_cache *cache);

#define DN_SCOPED_WORKSPACE_CACHE(name)                                                            \
    __attribute__((cleanup(dn_workspace_cache_free))) dn_workspace_cache name = {0}

/* Finds or compiles the workspace of `estimate`, and stores its unknowns in model->params and its
 * default state in training.initial_states.
 * *out is valid until the next call. */
dn_status dn_acquire_workspace(dn_workspace_cache *cache, const dn_calibration_problem *problem,
                               const dn_parameter_estimate *estimate,
                               const dn_refinement_options *options, dn_workspace **out,
                               dn_error *err);

/* Initialises workspace->lm on the first call; an evaluation does not need it. */
dn_status dn_workspace_compile_solver(dn_workspace *workspace,
                                      const dn_calibration_problem *problem,
                                      const dn_refinement_options *options, dn_error *err);

double dn_workspace_get_value(const dn_workspace *workspace, size_t index, double unknown);
double dn_workspace_get_unknown(const dn_workspace *workspace, size_t index, double value);
/* The magnitude of d value / d unknown. */
double dn_workspace_get_derivative(const dn_workspace *workspace, size_t index, double unknown);

/* As dn_build_estimate_model, with the `transform` and `context` of dn_build_physics_model. */
dn_status dn_build_training_model(const dn_calibration_problem *problem,
                                  const dn_parameter_estimate *estimate,
                                  dn_parameter_transform *transform, const void *context,
                                  dn_model **out, dn_error *err);

/* The cost of one iteration over `row_count` steps, in the units of dn_compute_budget. */
double dn_compute_calibration_iteration_cost(const dn_model *model, size_t row_count);

#endif
