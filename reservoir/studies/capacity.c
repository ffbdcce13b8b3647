/* capacity.c: readouts for all Legendre products of recent inputs (Dambre et al. 2012). */
#include "reservoir/studies/capacity.h"

#include "dynode/error.h"
#include "reservoir/tasks/legendre_term.h"

/* The terms of a degree use this many of the latest inputs: 50, 210, 220, 126 and 56 terms. */
static const size_t window_lengths[DN_MAX_CAPACITY_DEGREE] = {50, 20, 10, 6, 4};
enum { TERM_COUNT = 662 };
/* Bounds the memory of the targets and predictions of one fit. */
enum { MAX_TARGET_VALUES = 1 << 22 };

/* A test capacity cannot exceed the squared correlation of prediction and target. Without a
 * relation, test_row_count times that is chi-squared with one degree of freedom, whose upper
 * quantile at 0.01 / TERM_COUNT is 18.7. */
double dn_compute_capacity_threshold(size_t test_row_count) {
    return 18.7 / (double)test_row_count;
}

/* Enumerates the terms by degree, and then in lexicographic order. A zeroed term precedes them. */
static void advance_term(dn_legendre_term *term) {
    size_t position = term->degree;
    while (position > 0 && term->delays[position - 1] == window_lengths[term->degree - 1] - 1)
        position--;
    if (position == 0) {
        *term = (dn_legendre_term){term->degree + 1};
        return;
    }
    const size_t delay = term->delays[position - 1] + 1;
    for (size_t i = position - 1; i < term->degree; i++)
        term->delays[i] = delay;
}

/* Fills capacities[target] for terms[targets.output_count]. */
static dn_status fit_terms(const dn_reservoir *reservoir, dn_task_dataset targets,
                           const dn_legendre_term *terms, const dn_feature_matrix *features,
                           dn_progress_tracker *tracker, double *capacities, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    double *predicted = DN_NEW(&scratch, double, targets.row_count *targets.output_count);
    double *value = targets.targets =
        DN_NEW(&scratch, double, targets.row_count *targets.output_count);
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    for (size_t row = 0; row < targets.row_count; row++)
        for (size_t i = 0; i < targets.output_count; i++)
            *value++ = dn_evaluate_legendre_term(&terms[i], targets.sequences->inputs, row);
    dn_linear_readout readout;
    DN_TRY(
        dn_linear_readout_fit(reservoir, &targets, 0, features, tracker, &scratch, &readout, err));
    dn_linear_readout_predict(&readout, &targets, features, predicted);
    dn_compute_metrics(&targets, 0, DN_ROW_TEST, predicted, capacities);
    return DN_OK;
}

dn_status dn_measure_information_capacity(const dn_reservoir *reservoir,
                                          const dn_task_dataset *dataset,
                                          const dn_feature_matrix *features,
                                          dn_progress_tracker *tracker, double *degree_capacities,
                                          double *total, dn_error *err) {
    dn_legendre_term terms[TERM_COUNT], term = {0};
    double capacities[TERM_COUNT];
    for (size_t i = 0; i < TERM_COUNT; i++) {
        advance_term(&term);
        terms[i] = term;
    }
    const size_t batch_size = MAX_TARGET_VALUES / dataset->row_count + 1;
    for (size_t first = 0; first < TERM_COUNT; first += batch_size) {
        dn_task_dataset targets = *dataset;
        targets.output_count = TERM_COUNT - first < batch_size ? TERM_COUNT - first : batch_size;
        DN_TRY(fit_terms(reservoir, targets, terms + first, features, tracker, capacities + first,
                         err));
    }
    size_t test_row_count = 0;
    for (size_t row = 0; row < dataset->row_count; row++)
        test_row_count += dataset->roles[row] == DN_ROW_TEST;
    *total = 0;
    for (size_t i = 0; i < TERM_COUNT; i++)
        if (capacities[i] > dn_compute_capacity_threshold(test_row_count)) {
            degree_capacities[terms[i].degree - 1] += capacities[i];
            *total += capacities[i];
        }
    return DN_OK;
}
