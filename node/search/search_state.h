/* search_state.h: the candidates of a search, and the budget that they share. */
#ifndef DN_NODE_SEARCH_SEARCH_STATE_H
#define DN_NODE_SEARCH_SEARCH_STATE_H

#include "node/search/candidate.h"

enum { DN_MAX_CANDIDATES = 400 };
#define DN_PRUNE_FACTOR 2.5 /* times the best score */

/* Cumulative fractions of the budget at the end of each stage; a stage inherits what earlier ones
 * leave. Long data is searched on subsamples, and reserves more budget for the final training. */
typedef struct {
    double evolution, first_round, second_round, refitting;
} dn_budget_schedule;

typedef struct {
    const dn_training_data *data;
    const dn_fit_options *options;
    dn_compute_budget budget;
    dn_segment_list small_subsample, large_subsample;
    dn_synthetic_traces interpolated_traces; /* between those of large_subsample */
    dn_candidate *candidates;                /* sorted by score */
    size_t count;
    dn_budget_schedule schedule;

    double consumed_cost, best_screening_score;
    dn_fit_report *report;
    dn_arena arena;
} dn_search_state;

typedef dn_status dn_candidate_task(dn_candidate *candidate,
                                    const dn_candidate_training_options *options, dn_error *err);

void dn_sort_candidates(dn_search_state *search);

/* What is left of the first `fraction` of the budget. */
double dn_get_remaining_cost(const dn_search_state *search, double fraction);

/* Runs `function` in parallel on the candidates from first_index on, and then sorts those. */
dn_status dn_run_on_candidates(dn_search_state *search, size_t first_index,
                               dn_candidate_task *function, dn_candidate_training_options options,
                               dn_error *err);

/* Trains a candidate unless it has finished. After cancellation only the first candidate is built,
 * so that there is a result. */
dn_candidate_task dn_continue_training;

#endif
