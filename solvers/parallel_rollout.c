/* parallel_rollout.c: splits a rollout into time slices, and reruns those started from an estimated
 * state until their final states agree.
 *
 * Within one window, each thread after the first starts from the window's initial state. With
 * fading memory, a rerun from the true state soon reaches a bit-identical state, and the remaining
 * slices are then exact. Without it, every slice is rerun, which takes as long as a serial
 * rollout. */
#include "solvers/parallel_rollout.h"

#include "base/cpu.h"
#include "dynode/error.h"

#include <string.h>

enum { MIN_PARALLEL_ROW_COUNT = 20000, SLICE_ROW_COUNT = 3840 };

/* A group of complete windows, or a time slice of the only window. */
typedef struct {
    const dn_window *windows;
    size_t window_count, first_row, row_count;
    double squared_error;
} rollout_task;

struct dn_parallel_rollout {
    dn_rollout *rollouts; /* one per worker */
    rollout_task *tasks;
    size_t worker_count, task_count, state_count;
    bool is_time_sliced;
    double *estimated_final_state;
};

static void partition_tasks(dn_parallel_rollout *r, const dn_window *windows, size_t window_count,
                            size_t row_count) {
    for (size_t row = 0, w = 0; row < row_count; row += r->tasks[r->task_count++].row_count) {
        rollout_task *next = &r->tasks[r->task_count];
        *next = (rollout_task){windows + w, .first_row = row};
        if (r->is_time_sliced)
            next->row_count = row_count - row < SLICE_ROW_COUNT ? row_count - row : SLICE_ROW_COUNT;
        else
            for (; w < window_count && next->window_count < DN_ROLLOUT_LANE_COUNT;
                 next->window_count++)
                next->row_count += windows[w++].row_count;
    }
}

dn_status dn_parallel_rollout_create(const dn_system *system, const dn_window *windows,
                                     size_t window_count, int thread_count, dn_arena *arena,
                                     dn_parallel_rollout **out, dn_error *err) {
    size_t row_count = 0;
    for (size_t w = 0; w < window_count; w++)
        row_count += windows[w].row_count;
    dn_parallel_rollout *r = *out = DN_NEW(arena, dn_parallel_rollout, 1);
    if (!r)
        return dn_fail_out_of_memory(err);
    *r = (dn_parallel_rollout){
        .worker_count = row_count < MIN_PARALLEL_ROW_COUNT ? 1 : dn_get_thread_count(thread_count),
        .state_count = system->state.width};
    r->is_time_sliced = r->worker_count > 1 && window_count == 1;
    r->tasks = DN_NEW(arena, rollout_task,
                      1 + (r->is_time_sliced ? row_count / SLICE_ROW_COUNT : window_count));
    r->rollouts = DN_NEW(arena, dn_rollout, r->worker_count);
    r->estimated_final_state = DN_NEW(arena, double, r->state_count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    if (r->worker_count > 1)
        partition_tasks(r, windows, window_count, row_count);
    else
        r->tasks[r->task_count++] = (rollout_task){windows, window_count, .row_count = row_count};
    r->worker_count = r->worker_count < r->task_count ? r->worker_count : r->task_count;
    for (size_t i = 0; i < r->worker_count; i++)
        DN_TRY(dn_rollout_init(&r->rollouts[i], system, arena, err));
    return DN_OK;
}

static rollout_task *get_first_task(const dn_parallel_rollout *r, size_t worker) {
    return r->tasks + worker * r->task_count / r->worker_count;
}

/* If is_continuation is set, a time slice starts from the state after the previous row; otherwise
 * from its window's initial state. */
static void run_task(const dn_parallel_rollout *r, dn_rollout *rollout, rollout_task *task,
                     bool is_continuation, const double *parameters, double *states,
                     double *outputs) {
    dn_window slice = *task->windows;
    states += task->first_row * r->state_count;
    if (r->is_time_sliced) {
        slice.rows += task->first_row * rollout->row.layout.width;
        slice.row_count = task->row_count;
        slice.initial_state = is_continuation ? states - r->state_count : slice.initial_state;
    }
    task->squared_error =
        dn_rollout_run(rollout, parameters, r->is_time_sliced ? &slice : task->windows,
                       r->is_time_sliced ? 1 : task->window_count, states,
                       outputs + task->first_row * rollout->output.width);
}

static void recompute_slices(dn_parallel_rollout *r, const double *parameters, double *states,
                             double *outputs) {
    const size_t size = r->state_count * sizeof(double);
    for (size_t worker = 1; worker < r->worker_count; worker++)
        for (rollout_task *task = get_first_task(r, worker); task < get_first_task(r, worker + 1);
             task++) {
            const double *final_state =
                states + (task->first_row + task->row_count - 1) * r->state_count;
            memcpy(r->estimated_final_state, final_state, size);
            run_task(r, r->rollouts, task, true, parameters, states, outputs);
            if (memcmp(r->estimated_final_state, final_state, size) == 0)
                break;
        }
}

double dn_parallel_rollout_run(dn_parallel_rollout *r, const double *parameters, double *states,
                               double *outputs) {
#pragma omp parallel for schedule(static) num_threads(r->worker_count) if (r->worker_count > 1)
    for (size_t worker = 0; worker < r->worker_count; worker++)
        for (rollout_task *first = get_first_task(r, worker), *task = first;
             task < get_first_task(r, worker + 1); task++)
            run_task(r, &r->rollouts[worker], task, task > first, parameters, states, outputs);
    if (r->is_time_sliced && r->state_count > 0)
        recompute_slices(r, parameters, states, outputs);
    double squared_error = 0;
    for (size_t i = 0; i < r->task_count; i++)
        squared_error += r->tasks[i].squared_error;
    return squared_error;
}
