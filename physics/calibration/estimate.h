/* estimate.h: one parameter estimate of a calibration, and its Levenberg-Marquardt refinement. */
#ifndef DN_PHYSICS_CALIBRATION_ESTIMATE_H
#define DN_PHYSICS_CALIBRATION_ESTIMATE_H

#include "physics/configuration.h"
#include "training/budget.h"
#include "training/context.h"

/* A series resistor adds one parameter, and one state to a capacitor. */
enum {
    DN_MAX_CALIBRATION_PARAMETERS = DN_MAX_PHYSICS_PARAMETERS + 1,
    DN_MAX_CALIBRATION_STATES = DN_MAX_PHYSICS_STATES + 1
};

/* Common to all estimates of one calibration. */
typedef struct {
    const dn_training_data *data;
    dn_physics_config initial_config; /* without a correction */
    bool is_fixed[DN_MAX_CALIBRATION_PARAMETERS];
    bool is_hybrid;
    bool uses_held_out; /* the loss and the training error include the held-out samples */

    bool is_search_exhaustive; /* the search continues beyond the noise floor of its subsample */
    bool is_stiff;             /* the initial values need the linearly implicit stepper */
    dn_compute_budget *budget;
    double effort_factor; /* scales every cost limit; 1 at normal effort */
} dn_calibration_problem;

typedef struct {
    dn_physics_config config;
    dn_input_interpolation input_interpolation;
    int substep_count;
    dn_segment_list segments;        /* that it was last refined on */
    double *initial_states;          /* [segment][state], with capacity for the next refinement */
    double *correction;              /* config.correction, which a refinement updates in place */
    double correction_precision;     /* of the prior that pulls the correction toward 0 */
    dn_fit_errors errors;            /* infinite if the model diverged or `config` is invalid */
    double residual_autocorrelation; /* at lag 1; the largest of any output */
    double residual_kurtosis;        /* likewise; 3 for Gaussian noise */
    size_t residual_count;

    double damping; /* that the next refinement starts with; 0 selects it */
    size_t iteration_count;
    double cost; /* of its iterations, in the units of dn_compute_budget */
} dn_parameter_estimate;

/* A refinement with a correction sets only correction_fraction, and any other sets the rest. */
typedef struct {
    /* Of the unknowns, which are the logarithms of the parameters of constant sign. */
    double covariance[DN_MAX_CALIBRATION_PARAMETERS][DN_MAX_CALIBRATION_PARAMETERS];
    double absolute_errors[DN_MAX_CALIBRATION_PARAMETERS]; /* NaN for a fixed parameter */
    double relative_errors[DN_MAX_CALIBRATION_PARAMETERS]; /* to the parameter's magnitude */
    dn_moments state_moments[DN_MAX_CALIBRATION_STATES];
    double correction_fraction; /* see dn_model_info */
} dn_estimate_statistics;

typedef struct dn_workspace_cache dn_workspace_cache;

typedef struct {
    dn_segment_list segments;
    size_t max_iterations;
    double stall_tolerance; /* stops once four iterations lower log(error) by no more than this */

    int thread_count;
    dn_estimate_statistics *statistics; /* optional output */
    dn_workspace_cache *cache;          /* optional; only for estimates without a correction */
} dn_refinement_options;

/* Builds the model of `estimate`, with physical parameter values and time steps for the data. */
dn_status dn_build_estimate_model(const dn_calibration_problem *problem,
                                  const dn_parameter_estimate *estimate, dn_model **out,
                                  dn_error *err);

/* With a correction, only its weights and the initial states change. */
dn_status dn_refine_estimate(const dn_calibration_problem *problem, dn_parameter_estimate *estimate,
                             const dn_refinement_options *options, dn_error *err);

/* The cost of one iteration on all data, in the units of dn_compute_budget. */
dn_status dn_compute_estimate_iteration_cost(const dn_calibration_problem *problem,
                                             const dn_parameter_estimate *estimate, double *cost,
                                             dn_error *err);

/* Increases the substep count of `estimate`, unless it is the largest that a search uses. */
bool dn_divide_search_step(dn_parameter_estimate *estimate);
/* Whether an error changes so much with a finer step that it is an artefact of the step. */
bool dn_is_step_dependent(double error, double finer_error);

/* Whether the residual is negligible or indistinguishable from white noise, so that no other
 * parameters can fit significantly better. */
bool dn_is_at_noise_floor(const dn_parameter_estimate *estimate);

#endif
