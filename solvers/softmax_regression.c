/* softmax_regression.c: the cross-entropy and its gradient, minimised by libLBFGS (OWL-QN under
 * L1). */
#include "solvers/softmax_regression.h"

#include "dynode/error.h"
#include "dynode/util/memory.h"

#include <cblas.h>
#include <lapacke.h>
#include <lbfgs.h>
#include <math.h>
#include <string.h>

enum { MAX_PRECONDITIONED_FEATURES = 4096, MAX_ITERATIONS = 400 };

/* p (1 - p), averaged over the rows and classes of a good fit. It affects only the
 * preconditioner. */
static const double TYPICAL_CURVATURE = 0.003;

typedef struct {
    dn_classification_data data;
    double penalty_weight;
    /* Under L2 the optimiser works on L' w, where L L' approximates the Hessian. Both are NULL
     * without preconditioning. */
    double *gram, *factor;
    double *weights, *scores;
} softmax_objective;

double dn_apply_softmax(double *scores, size_t class_count, size_t label) {
    double max_score = scores[0], sum = 0;
    for (size_t c = 1; c < class_count; c++)
        max_score = fmax(max_score, scores[c]);
    const double label_margin = max_score - scores[label];
    for (size_t c = 0; c < class_count; c++)
        sum += scores[c] = exp(scores[c] - max_score);
    for (size_t c = 0; c < class_count; c++)
        scores[c] /= sum;
    return label_margin + log(sum);
}

/* The cross-entropy of rows [first, end). Leaves their probabilities in o->scores. */
static double compute_cross_entropy(const softmax_objective *o, const double *weights, size_t first,
                                    size_t end) {
    const size_t feature_count = o->data.feature_count, class_count = o->data.class_count;
    for (size_t row = first; row < end; row++)
        memcpy(o->scores + row * class_count, weights + feature_count * class_count,
               class_count * sizeof(double));
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)(end - first), (int)class_count,
                (int)feature_count, 1, o->data.x + first * feature_count, (int)feature_count,
                weights, (int)class_count, 1, o->scores + first * class_count, (int)class_count);
    double sum = 0;
    for (size_t row = first; row < end; row++)
        sum += dn_apply_softmax(o->scores + row * class_count, class_count, o->data.labels[row]);
    return sum;
}

/* Applies L or L', or an inverse; the bias is the last column of the whitened features. */
static void apply_factor(const softmax_objective *o, bool inverse, CBLAS_TRANSPOSE transpose,
                         double *values) {
    const int size = (int)o->data.feature_count + 1, class_count = (int)o->data.class_count;
    if (o->factor)
        (inverse ? cblas_dtrsm : cblas_dtrmm)(CblasRowMajor, CblasLeft, CblasLower, transpose,
                                              CblasNonUnit, size, class_count, 1, o->factor, size,
                                              values, class_count);
}

static double evaluate_objective(void *context, const double *point, double *gradient, int count,
                                 double step) {
    (void)step;
    const softmax_objective *o = context;
    const size_t row_count = o->data.row_count, feature_count = o->data.feature_count,
                 class_count = o->data.class_count;
    memcpy(o->weights, point, count * sizeof(double));
    apply_factor(o, true, CblasTrans, o->weights);
    double loss = compute_cross_entropy(o, o->weights, 0, row_count);
    memset(gradient, 0, count * sizeof(double));
    for (size_t row = 0; row < row_count; row++) {
        o->scores[row * class_count + o->data.labels[row]] -= 1;
        for (size_t c = 0; c < class_count; c++)
            gradient[feature_count * class_count + c] += o->scores[row * class_count + c];
    }
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)feature_count, (int)class_count,
                (int)row_count, 1, o->data.x, (int)feature_count, o->scores, (int)class_count, 0,
                gradient, (int)class_count);
    for (size_t i = 0; !o->data.use_l1_penalty && i < feature_count * class_count; i++) {
        loss += o->penalty_weight * o->weights[i] * o->weights[i] / 2;
        gradient[i] += o->penalty_weight * o->weights[i];
    }
    apply_factor(o, true, CblasNoTrans, gradient);
    return loss;
}

/* libLBFGS's progress callback; lbfgs() stops and returns any result other than 0. */
static int poll_progress(void *context, const double *point, const double *gradient, double loss,
                         double point_norm, double gradient_norm, double step, int count,
                         int iteration, int evaluation_count) {
    (void)point, (void)gradient, (void)loss, (void)point_norm, (void)gradient_norm, (void)step;
    (void)count, (void)evaluation_count;
    const softmax_objective *o = context;
    const double fraction = (double)iteration / MAX_ITERATIONS;
    return dn_update_progress(&o->data.progress, fraction, NAN) ? 0 : LBFGSERR_CANCELED;
}

static void factorise_preconditioner(const softmax_objective *o) {
    const size_t size = o->data.feature_count + 1;
    memcpy(o->factor, o->gram, size * size * sizeof(double));
    for (size_t i = 0; i < size; i++)
        o->factor[i * (size + 1)] += fmax(o->penalty_weight, 1e-6 * (double)o->data.row_count);
    LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', (int)size, o->factor, (int)size);
}

/* Minimises from `weights` until five iterations reduce the loss by less than the fraction
 * `tolerance`. */
static dn_status minimise_objective(softmax_objective *o, double tolerance, double *weights,
                                    dn_error *err) {
    const int penalised_count = (int)(o->data.feature_count * o->data.class_count);
    lbfgs_parameter_t parameters;
    lbfgs_parameter_init(&parameters);
    parameters.m = 12;
    parameters.past = 5;
    parameters.delta = tolerance;
    parameters.max_iterations = MAX_ITERATIONS;
    parameters.linesearch = LBFGS_LINESEARCH_BACKTRACKING;
    parameters.orthantwise_c = o->data.use_l1_penalty ? o->penalty_weight : 0;
    parameters.orthantwise_end = penalised_count;
    if (o->gram && o->factor)
        factorise_preconditioner(o);
    apply_factor(o, false, CblasTrans, weights);
    const int status = lbfgs(penalised_count + (int)o->data.class_count, weights, NULL,
                             evaluate_objective, poll_progress, o, &parameters);
    if (status == LBFGSERR_OUTOFMEMORY)
        return dn_fail_out_of_memory(err);
    if (status == LBFGSERR_CANCELED)
        return dn_fail(err, DN_ERR_CANCELLED, "the softmax regression was cancelled");
    /* Any other status, such as a failed line search, leaves the best point in `weights`. */
    apply_factor(o, true, CblasTrans, weights);
    return DN_OK;
}

/* Decreases penalty_weight until the validation loss stops improving. */
static dn_status select_penalty_weight(softmax_objective *o, double *weights, dn_error *err) {
    enum { CANDIDATE_COUNT = 7 };
    const size_t row_count = o->data.row_count;
    softmax_objective candidate = *o;
    candidate.data.row_count = row_count - row_count / 5;
    candidate.penalty_weight = o->penalty_weight =
        (double)row_count * (o->data.use_l1_penalty ? 0.004 : 0.01);
    double min_loss = INFINITY;
    for (int i = 0; i < CANDIDATE_COUNT; i++) {
        DN_TRY(minimise_objective(&candidate, 1e-2, weights, err));
        double loss =
            compute_cross_entropy(&candidate, weights, candidate.data.row_count, row_count);
        if (!(loss < 0.98 * min_loss))
            break;
        min_loss = loss;
        o->penalty_weight = candidate.penalty_weight;
        candidate.penalty_weight /= 4;
    }
    return DN_OK;
}

dn_status dn_fit_softmax_regression(const dn_classification_data *data, double *penalty_weight,
                                    double *weights, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const size_t size = data->feature_count + 1;
    softmax_objective o = {.data = *data, .penalty_weight = *penalty_weight};
    o.weights = DN_NEW(&scratch, double, size * data->class_count);
    o.scores = DN_NEW(&scratch, double, data->row_count * data->class_count);
    if (!data->use_l1_penalty && data->feature_count <= MAX_PRECONDITIONED_FEATURES) {
        o.gram = DN_NEW(&scratch, double, size *size);
        o.factor = DN_NEW(&scratch, double, size *size);
    }
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    if (o.gram) {
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, (int)data->feature_count,
                    (int)data->row_count, TYPICAL_CURVATURE, data->x, (int)data->feature_count, 0,
                    o.gram, (int)size);
        o.gram[size * size - 1] = TYPICAL_CURVATURE * (double)data->row_count;
    }
    memset(weights, 0, size * data->class_count * sizeof(double));
    if (*penalty_weight < 0)
        DN_TRY(select_penalty_weight(&o, weights, err));
    *penalty_weight = o.penalty_weight;
    return minimise_objective(&o, 1e-3, weights, err);
}
