/* score.c: the blended error and the complexity penalties. */
#include "node/search/score.h"

#include "node/search/search_space.h"

#include <math.h>

/* The factors by which the error must fall to justify a structure with fewer guarantees. */
static const double UNCONSTRAINED_PENALTY = 1.6; /* a device whose output is not passive */
static const double NEURAL_RATE_PENALTY = 1.5;   /* a memristor without monotonic switching */
static const double VOLATILE_PENALTY = 1.3, KINETICS_PENALTY = 1.3;
/* A loop says little about rest, and a relaxation easily imitates its shape. */
static const double VOLATILE_CHARGE_PENALTY = 2.2;
static const double MINOR_PENALTY = 1.1; /* delays, any state at all, or a needless charge */

static const double MAX_REGULARIZATION = 0.05, LARGE_NRMSE = 0.05;

/* In [0, 0.15]. High for a few hundred samples that leave a large, systematic error: their held-out
 * part cannot expose overfitting, and further states mostly serve to tell the traces apart. */
static double compute_small_sample_penalty(size_t row_count, const dn_fit_errors *errors,
                                           double autocorrelation) {
    const double SMALL_ROW_COUNT = 380, MAX_PENALTY = 0.15, MAX_NRMSE = 0.025;
    /* Overfitting whitens the residuals, but shows in the gap to the held-out error. */
    const double gap = fmin(errors->held_out / errors->training - 1, 1);
    return fmin(pow(SMALL_ROW_COUNT / (double)row_count, 3), MAX_PENALTY) *
           fmin(errors->overall / MAX_NRMSE, 1) * fmax(pow(autocorrelation, 2), gap);
}

double dn_compute_min_regularization(size_t row_count, const dn_fit_errors *errors,
                                     double autocorrelation) {
    const double PRIOR_WEIGHT = 3;
    const double effective_count =
        (double)row_count * (1 - autocorrelation) / (1 + autocorrelation);
    /* Small residuals are smooth because the model is close, not because the data is scarce. */
    const double error_factor = fmin(errors->overall / LARGE_NRMSE, 1);
    return fmin(fmax(PRIOR_WEIGHT * error_factor / effective_count,
                     compute_small_sample_penalty(row_count, errors, autocorrelation)),
                MAX_REGULARIZATION);
}

double dn_compute_gap_regularization(const dn_fit_errors *errors) {
    const double PRIOR_WEIGHT = 0.005, error_factor = fmin(errors->held_out / (2 * LARGE_NRMSE), 1);
    return fmin(PRIOR_WEIGHT * (pow(errors->held_out / errors->training, 2) - 1) * error_factor *
                    error_factor,
                MAX_REGULARIZATION);
}

static double get_rate_penalty(const dn_training_data *data, const dn_architecture *a) {
    if (a->dynamics != DN_DYNAMICS_SWITCHING)
        return KINETICS_PENALTY * (data->info.terminals == DN_TWO_TERMINAL || !a->is_volatile
                                       ? NEURAL_RATE_PENALTY
                                       : 1);
    if (a->is_rate_independent) /* further states only shape its loop */
        return 1;
    /* The domains of a ferroelectric differ, so it needs several states more often. */
    const double factor = dn_is_capacitive(data) ? 1 : pow(MINOR_PENALTY, a->state_count - 1);
    return factor * (a->has_simple_kinetics ? MINOR_PENALTY : KINETICS_PENALTY);
}

static double get_volatility_penalty(const dn_training_data *data, const dn_architecture *a) {
    if (!a->is_volatile)
        return 1;
    if (dn_is_capacitive(data))
        return VOLATILE_CHARGE_PENALTY;
    /* A decay beside thresholds imitates most relaxations, but extrapolates worse. */
    return VOLATILE_PENALTY *
           (a->dynamics == DN_DYNAMICS_SWITCHING && !a->has_retained_state ? VOLATILE_PENALTY : 1);
}

static double get_structure_penalty(const dn_training_data *data, const dn_architecture *a) {
    double factor = a->dynamics == DN_DYNAMICS_DELAY ? MINOR_PENALTY : 1;
    factor *= a->readout == DN_READOUT_CHARGE && !dn_is_capacitive(data) ? MINOR_PENALTY : 1;
    if (a->state_count == 0)
        return factor / MINOR_PENALTY;
    return dn_can_be_non_volatile(data)
               ? factor * get_rate_penalty(data, a) * get_volatility_penalty(data, a)
               : factor;
}

/* Half of Schwarz's criterion, since regularization deactivates many weights. */
static double compute_size_penalty(const dn_training_data *data, const dn_model *model,
                                   const dn_fit_errors *errors, double autocorrelation) {
    const double STATE_WEIGHT = 12, MAX_ROW_COUNT = 4000;
    const size_t row_count = data->sample_count / data->samples_per_row;
    const double count = fmin((double)row_count, MAX_ROW_COUNT);
    return exp(0.25 * (double)model->info.parameter_count * log(count) / count +
               STATE_WEIGHT * compute_small_sample_penalty(row_count, errors, autocorrelation) *
                   fmax((double)model->info.state_count - 1, 0));
}

/* The held-out error has a high variance, so the training error gets a weight too, unless it is so
 * much lower that it indicates overfitting. */
static double blend_errors(const dn_fit_errors *errors, double training_factor) {
    const double TRAINING_WEIGHT = 0.3, MAX_ERROR_RATIO = 10;
    const double training = hypot(training_factor * errors->training, errors->training_asinh);
    const double held_out = fmax(hypot(errors->held_out, errors->held_out_asinh), 0.7 * training);
    return pow(held_out, 1 - TRAINING_WEIGHT) *
           pow(fmax(training, held_out / MAX_ERROR_RATIO), TRAINING_WEIGHT);
}

/* Removes most of the noise from `error`, since no structure can. Near the noise floor, a small
 * fall in the total error is a large one in what remains. */
static double subtract_noise(const dn_training_data *data, double error, double training_error,
                             double autocorrelation) {
    const double MAX_NOISE_SHARE = 0.85; /* of the variance */
    /* The estimate is of the median sample, and noise often grows with the signal. */
    const double max_noise =
        3 * data->info.outputs[0].noise_rms / dn_get_standard_deviation(&data->output_moments[0]);
    const double noise = fmin(fmin(training_error * sqrt(1 - autocorrelation), max_noise), error);
    return sqrt(error * error - MAX_NOISE_SHARE * noise * noise);
}

double dn_score_candidate(const dn_training_data *data, const dn_architecture *architecture,
                          const dn_model *model, const dn_fit_errors *errors,
                          double autocorrelation, double default_state_ratio) {
    const bool is_unconstrained =
        architecture->readout == DN_READOUT_FREE &&
        (data->info.terminals != DN_SIGNAL_BLOCK || data->port_index >= 0);
    /* A model without the asinh loss is penalized for ignoring small currents. */
    const bool lacks_asinh_loss =
        data->info.outputs[0].asinh_scale > 0 && !dn_has_asinh_loss(model);
    /* Below this error, passivity or sign matters more than further accuracy. */
    const double error_floor = lacks_asinh_loss ? 0.5 : is_unconstrained ? 3e-3 : 1e-5;
    /* A held-out trace includes the error of the initial state; held-out blocks do not. */
    const double error =
        data->has_held_out_traces
            ? fmax(blend_errors(errors, default_state_ratio),
                   default_state_ratio * errors->training)
            : hypot(blend_errors(errors, 1),
                    errors->training * sqrt(default_state_ratio * default_state_ratio - 1));
    const double score =
        hypot(subtract_noise(data, error, errors->training, autocorrelation), error_floor) *
        (is_unconstrained ? UNCONSTRAINED_PENALTY : 1) * get_structure_penalty(data, architecture) *
        compute_size_penalty(data, model, errors, autocorrelation);
    return isfinite(score) ? score : INFINITY;
}
