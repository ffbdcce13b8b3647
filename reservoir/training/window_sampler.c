/* window_sampler.c: runs of random start and length, divided into windows. */
#include "reservoir/training/window_sampler.h"

#include "dynode/error.h"

#include <math.h>

/* Long runs expose the slow drift of non-volatile states. */
enum { MAX_WINDOW_LENGTH = 64, MAX_RUN_WINDOWS = 32, ROWS_PER_FEATURE = 8, MIN_SCORED_ROWS = 400 };

/* A window inherits a state that earlier weights produced, so its start is not scored. */
static size_t count_transient_steps(const dn_window_sampler *sampler) {
    return sampler->window_length / 5;
}

/* One past the last training step of `sequence`. */
static size_t find_training_end(const dn_task_dataset *dataset, const dn_input_sequence *sequence) {
    size_t end = sequence->length;
    while (end > 0 && dataset->roles[sequence->first_row + end - 1] != DN_ROW_TRAINING)
        end--;
    return end;
}

dn_status dn_window_sampler_init(dn_window_sampler *sampler, const dn_task_dataset *dataset,
                                 size_t feature_count, uint64_t seed, dn_arena *arena,
                                 dn_error *err) {
    *sampler = (dn_window_sampler){
        dataset, .random = dn_create_reservoir_random_stream(seed, DN_RANDOM_TRAINING, 0)};
    for (size_t i = 0; i < dataset->sequence_count; i++) {
        const size_t end = find_training_end(dataset, &dataset->sequences[i]);
        if (end > sampler->window_length)
            sampler->window_length = end < MAX_WINDOW_LENGTH ? end : MAX_WINDOW_LENGTH;
    }
    sampler->window_count =
        (size_t)ceil(fmax(MIN_SCORED_ROWS, ROWS_PER_FEATURE * (double)feature_count) /
                     (double)(sampler->window_length - count_transient_steps(sampler)));
    sampler->windows = DN_NEW(arena, dn_training_window, sampler->window_count);
    sampler->training_rows = DN_NEW(arena, size_t, dataset->row_count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    for (size_t row = 0; row < dataset->row_count; row++)
        if (dataset->roles[row] == DN_ROW_TRAINING)
            sampler->training_rows[sampler->training_row_count++] = row;
    return DN_OK;
}

/* The run's first scored row is drawn uniformly from the training rows. */
static void start_run(dn_window_sampler *sampler, dn_training_window *window) {
    const size_t row =
        sampler->training_rows[dn_random_draw_index(&sampler->random, sampler->training_row_count)];
    const dn_input_sequence *sequence = sampler->dataset->sequences;
    while (row >= sequence->first_row + sequence->length)
        sequence++;
    const size_t step = row - sequence->first_row,
                 washout = dn_compute_washout_length(sequence->length);
    const size_t end = find_training_end(sampler->dataset, sequence);
    const size_t run_length =
        (2 + dn_random_draw_index(&sampler->random, MAX_RUN_WINDOWS - 1)) * sampler->window_length;
    const size_t latest_start =
        end > 2 * sampler->window_length ? end - 2 * sampler->window_length : 0;
    const size_t first_step =
        (size_t)fmin(step > washout ? (double)(step - washout) : 0, (double)latest_start);
    *window = (dn_training_window){
        sequence, first_step,
        .end_step = first_step + run_length < end ? first_step + run_length : end};
}

void dn_window_sampler_advance(dn_window_sampler *sampler, bool restarts_all) {
    for (size_t i = 0; i < sampler->window_count; i++) {
        dn_training_window *window = &sampler->windows[i];
        window->first_step += window->length;
        window->age += window->length;
        if (restarts_all || window->first_step >= window->end_step)
            start_run(sampler, window);
        const size_t remaining = window->end_step - window->first_step;
        window->length = remaining < sampler->window_length ? remaining : sampler->window_length;
    }
}

bool dn_is_step_scored(const dn_window_sampler *sampler, const dn_training_window *window,
                       size_t step) {
    return step < window->length && (window->age == 0 || step >= count_transient_steps(sampler)) &&
           window->age + step >= dn_compute_washout_length(window->sequence->length) &&
           sampler->dataset->roles[window->sequence->first_row + window->first_step + step] ==
               DN_ROW_TRAINING;
}
