/* uncertainty_draws.c: the Laplace approximation of the parameters' posterior. */
#include "training/uncertainty_draws.h"

#include "base/random.h"
#include "solvers/levenberg_marquardt.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

enum { DRAW_COUNT = 24, MAX_PARAMETER_COUNT = 500 };
/* Of a weight, or relative to a physical parameter. */
static const double PRIOR_DEVIATION = 0.3;

static double get_prior_deviation(const dn_model *model, size_t index) {
    const dn_parameter *parameter = model->info.parameters ? &model->info.parameters[index] : NULL;
    if (parameter && isnan(parameter->standard_error))
        return 0; /* it was not fitted */
    return PRIOR_DEVIATION *
           (parameter && parameter->value == model->params[index] ? fabs(parameter->value) : 1);
}

/* Autocorrelated residuals amount to fewer samples, so their variance is inflated as for AR(1). */
static double estimate_residual_variance(const dn_training_context *training,
                                         const dn_lm_solver *lm) {
    const double sample_count = (double)training->step_table.sample_count,
                 correlation = fmin(fmax(dn_compute_residual_autocorrelation(training), 0), 0.98);
    return (lm->squared_error / sample_count + 1e-8) * (1 + correlation) / (1 - correlation);
}

dn_status dn_store_parameter_draws(const dn_training_context *training, dn_error *err) {
    dn_model *model = training->model;
    const size_t n = model->info.parameter_count;
    if (n == 0 || n > MAX_PARAMETER_COUNT)
        return DN_OK;
    DN_SCOPED_ARENA(arena);
    dn_lm_solver lm;
    const dn_sensitivity_options options = {training->step_table.windows,
                                            training->step_table.window_count, .thread_count = 1};
    DN_TRY(dn_lm_init(&lm, &training->loss_system, model->params, &options, &arena, err));
    double *matrix = DN_NEW(&arena, double, n *n),
           *draws = DN_NEW(&model->arena, double, DRAW_COUNT *n);
    if (!matrix || !draws)
        return dn_fail_out_of_memory(err);
    for (size_t i = n; i < lm.value_count; i++) { /* the initial states are nearly free */
        lm.prior_mean[i] = lm.values[i];
        lm.prior_precision[i] = 1e-3;
    }
    if (!dn_lm_compute_hessian(&lm, matrix))
        return DN_OK;
    /* The posterior precision of the parameters over their prior deviations is L L'. */
    const double variance = estimate_residual_variance(training, &lm);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++)
            matrix[i * n + j] *=
                get_prior_deviation(model, i) * get_prior_deviation(model, j) / variance;
        matrix[i * n + i] = matrix[i * n + i] * (1 + 1e-6) + 1;
    }
    if (LAPACKE_dpotrf(LAPACK_ROW_MAJOR, 'L', (int)n, matrix, (int)n) != 0)
        return DN_OK;
    dn_random random = dn_random_create_stream(0, 0);
    for (double *draw = draws; draw < draws + DRAW_COUNT * n; draw += n) {
        for (size_t i = 0; i < n; i++)
            draw[i] = dn_random_draw_normal(&random);
        cblas_dtrsv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, (int)n, matrix, (int)n,
                    draw, 1);
        for (size_t i = 0; i < n; i++)
            if (!isfinite(draw[i] *= get_prior_deviation(model, i)))
                return DN_OK;
    }
    model->uncertainty.draw_count = DRAW_COUNT;
    model->uncertainty.draw_width = n;
    model->uncertainty.parameter_draws = draws;
    return DN_OK;
}
