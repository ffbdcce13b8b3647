/* search_state.c: running a task on the candidates in parallel, and accounting for its cost. */
#include "node/search/search_state.h"

#include "base/cpu.h"
#include "base/parallel.h"

#include <math.h>

static int compare_scores(const void *left, const void *right) {
    const dn_candidate *a = left, *b = right;
    if (a->score != b->score)
        return a->score < b->score ? -1 : 1;
    return (a->architecture.stream > b->architecture.stream) -
           (a->architecture.stream < b->architecture.stream);
}

void dn_sort_candidates(dn_search_state *s) {
    qsort(s->candidates, s->count, sizeof(dn_candidate), compare_scores);
}

double dn_get_remaining_cost(const dn_search_state *s, double fraction) {
    return fmax(fraction * s->budget.planned_cost - s->consumed_cost, 0);
}

typedef struct {
    dn_candidate_task *function;
    dn_candidate *candidates;
    const dn_candidate_training_options *options;
} candidate_job;

static dn_status run_candidate_task(void *context, size_t index, dn_error *err) {
    const candidate_job *job = context;
    omp_set_num_threads(1); /* for the matrix library, and only inside this parallel region */
    return job->function(&job->candidates[index], job->options, err);
}

dn_status dn_run_on_candidates(dn_search_state *s, size_t first_index, dn_candidate_task *function,
                               dn_candidate_training_options options, dn_error *err) {
    const int thread_count = dn_get_thread_count(s->options->thread_count);
    options.data = s->data;
    options.budget = &s->budget;
    options.thread_count = s->count - first_index == 1 ? thread_count : 1;
    options.best_error = s->candidates->initial_states ? s->candidates->errors.held_out : 0;
    for (size_t i = first_index; i < s->count; i++) {
        s->consumed_cost -= s->candidates[i].cost;
        s->report->iteration_count -= s->candidates[i].iteration_count;
    }
    const dn_status status = dn_run_parallel(
        run_candidate_task, &(candidate_job){function, s->candidates + first_index, &options},
        s->count - first_index, thread_count, err);
    for (size_t i = first_index; i < s->count; i++) {
        s->consumed_cost += s->candidates[i].cost;
        s->report->iteration_count += s->candidates[i].iteration_count;
    }
    qsort(s->candidates + first_index, s->count - first_index, sizeof(dn_candidate),
          compare_scores);
    return status;
}

dn_status dn_continue_training(dn_candidate *c, const dn_candidate_training_options *options,
                               dn_error *err) {
    bool is_required = !c->model && c->architecture.stream == 0;
    bool is_finished = c->is_scored && c->has_converged &&
                       !dn_candidate_can_decrease_regularization(c) &&
                       c->segments.items == options->segments.items && !options->use_held_out;
    if (!is_required && (is_finished || !dn_budget_consume(options->budget, 0, NAN))) {
        c->score = c->initial_states ? c->score : INFINITY;
        return DN_OK;
    }
    const bool is_new = !c->is_scored && !options->is_screening;
    DN_TRY(dn_candidate_train(c, options, err));
    return is_new ? dn_candidate_increase_regularization(c, options, err) : DN_OK;
}
