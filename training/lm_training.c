/* lm_training.c: the priors of parameters and initial states, and the stopping criteria. */
#include "training/lm_training.h"

#include "dynode/error.h"
#include "solvers/levenberg_marquardt.h"

#include <math.h>
#include <string.h>

enum { STALL_WINDOW = 8 };
static const double STALL_TOLERANCE =
    2e-3; /* decrease of the objective over STALL_WINDOW iterations */
static const double PERIODICITY_WEIGHT =
    3; /* of the difference between the final and initial state */

static void set_priors(dn_lm_solver *lm, const dn_training_context *t,
                       const dn_lm_training *options) {
    const dn_model *model = t->model;
    const size_t parameter_count = model->info.parameter_count;
    for (size_t i = 0; options->priors && i < parameter_count; i++) {
        lm->prior_mean[i] = options->priors[i].mean;
        lm->prior_precision[i] = options->regularization * options->priors[i].precision;
    }
    for (size_t i = parameter_count; i < lm->value_count; i++) {
        const bool is_fixed =
            options->has_fixed_initial_states ||
            i + options->fixed_segment_count * model->info.state_count >= lm->value_count;
        lm->prior_mean[i] = model->states_are_taps || is_fixed ? lm->values[i] : 0;
        lm->prior_precision[i] =
            is_fixed ? DN_LM_FIXED_PRECISION
                     : 2 * fmax(options->regularization, 1e-3) / (double)t->segments.count;
        if (model->system.stepper == DN_STEPPER_EXPONENTIAL) {
            lm->lower_bounds[i] = -1;
            lm->upper_bounds[i] = 1;
        }
    }
    /* Below this loss only the rounding error of the data is left to fit. */
    lm->loss_floor = 1e-10 * (double)t->step_table.sample_count;
}

static bool report_iteration(void *context) {
    const dn_iteration_callback *callback = context;
    return !callback->function || callback->function(callback->context, 1, NAN);
}

dn_status dn_train_lm(dn_training_context *t, dn_lm_training *options,
                      dn_iteration_callback callback, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    dn_lm_solver lm;
    const dn_sensitivity_options sensitivity = {
        t->step_table.windows, t->step_table.window_count,
        !options->priors,      options->is_periodic ? PERIODICITY_WEIGHT : 0,
        options->thread_count, .single_precision = !t->model->info.parameters};
    DN_TRY(dn_lm_init(&lm, &t->loss_system, t->model->params, &sensitivity, &arena, err));
    set_priors(&lm, t, options);
    options->iteration_count =
        dn_lm_minimise(&lm, &(dn_lm_options){.max_iterations = options->max_iterations,
                                             .stall_window = STALL_WINDOW,
                                             .stall_tolerance = STALL_TOLERANCE,
                                             .initial_damping = options->damping,
                                             .after_iteration = report_iteration,
                                             .context = &callback});
    const size_t parameter_count = t->model->info.parameter_count;
    memcpy(t->model->params, lm.values, parameter_count * sizeof(double));
    memcpy(t->initial_states, lm.values + parameter_count,
           (lm.value_count - parameter_count) * sizeof(double));
    options->damping = lm.damping;
    options->objective = lm.objective;
    return DN_OK;
}
