/* adjoint.c: forward and backward sweeps over blocks of windows, with checkpoints. */
#include "solvers/adjoint.h"

#include "autodiff/gradient.h"
#include "dynode/error.h"
#include "solvers/adjoint_step.h"

#include <omp.h>
#include <string.h>

/* MAX_LANE_COUNT keeps a layer's inputs in the L1 cache. */
enum { MAX_LANE_COUNT = 32, CONTINUOUS_CHECKPOINT_COUNT = 256 };

/* One thread's workspace for sweeping a block of windows. */
typedef struct {
    dn_adjoint_step forward, backward; /* the same tape for the discrete adjoint */
    dn_gradient_accumulator accumulator;
    size_t state_size;
    char *checkpoints; /* the state at the start of each checkpoint interval */
    char *state, *adjoint, *dropout_mask;
    const dn_window *windows;
    size_t window_count;
    double loss, *gradient;
} adjoint_worker;

struct dn_adjoint {
    dn_adjoint_options options;
    size_t lane_count;          /* windows in a block */
    size_t checkpoint_interval; /* in steps */
    size_t parameter_count;
    double *zeros; /* the row, state and dropout mask of an idle lane */
    adjoint_worker *workers;
};

static size_t divide_round_up(size_t a, size_t b) { return (a + b - 1) / b; }

static dn_status select_checkpoint_interval(dn_adjoint *a, const dn_system *system, dn_error *err) {
    if (a->options.is_continuous) {
        a->checkpoint_interval =
            divide_round_up(a->options.max_step_count, CONTINUOUS_CHECKPOINT_COUNT);
        return DN_OK;
    }
    DN_SCOPED_ARENA(scratch);
    dn_adjoint_step forward_step;
    dn_executor_options options = {.precision = a->options.precision,
                                   .lane_count = (int)a->lane_count};
    DN_TRY(dn_adjoint_step_init(&forward_step, system, DN_ADJOINT_NONE, &options, &scratch, err));
    size_t frame_size = dn_executor_get_value_size(
        &forward_step.executor, (dn_value){0, forward_step.executor.program.slot_count});
    size_t interval_count =
        divide_round_up(a->options.max_step_count, a->options.memory_limit / frame_size + 1);
    a->checkpoint_interval = divide_round_up(a->options.max_step_count, interval_count);
    return DN_OK;
}

static dn_status init_worker(const dn_adjoint *a, adjoint_worker *worker, const dn_system *system,
                             dn_arena *arena, dn_error *err) {
    dn_executor_options options = {.precision = a->options.precision,
                                   .lane_count = (int)a->lane_count};
    if (a->options.is_continuous) {
        DN_TRY(
            dn_adjoint_step_init(&worker->forward, system, DN_ADJOINT_NONE, &options, arena, err));
        DN_TRY(dn_adjoint_step_init(&worker->backward, system, DN_ADJOINT_CONTINUOUS, &options,
                                    arena, err));
    } else {
        options.frame_count = (int)a->checkpoint_interval;
        DN_TRY(dn_adjoint_step_init(&worker->forward, system, DN_ADJOINT_DISCRETE, &options, arena,
                                    err));
        worker->backward = worker->forward;
    }
    const dn_executor *executor = &worker->backward.executor;
    worker->state_size = dn_executor_get_value_size(executor, system->state);
    worker->checkpoints = dn_arena_allocate(
        arena, a->options.max_step_count / a->checkpoint_interval + 1, worker->state_size);
    worker->state = DN_NEW(arena, char, worker->state_size);
    worker->adjoint = DN_NEW(arena, char, worker->state_size);
    worker->dropout_mask =
        DN_NEW(arena, char, dn_executor_get_value_size(executor, system->dropout_mask));
    worker->gradient = DN_NEW(arena, double, a->parameter_count);
    return dn_gradient_accumulator_init(&worker->accumulator, executor, arena, err);
}

dn_status dn_adjoint_create(const dn_system *system, const dn_adjoint_options *options,
                            dn_arena *arena, dn_adjoint **out, dn_error *err) {
    dn_adjoint *a = *out = DN_NEW(arena, dn_adjoint, 1);
    if (!a)
        return dn_fail_out_of_memory(err);
    size_t thread_count = dn_get_thread_count(options->thread_count);
    size_t block_count =
        thread_count * divide_round_up(options->window_count, thread_count * MAX_LANE_COUNT);
    *a = (dn_adjoint){.options = *options,
                      .lane_count = divide_round_up(options->window_count, block_count),
                      .parameter_count = system->graph.parameter_count};
    a->options.thread_count = (int)thread_count;
    a->zeros = DN_NEW(arena, double,
                      dn_get_step_row_layout(system).width + system->state.width +
                          system->dropout_mask.width);
    a->workers = DN_NEW(arena, adjoint_worker, thread_count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    DN_TRY(select_checkpoint_interval(a, system, err));
    for (size_t i = 0; i < thread_count; i++)
        DN_TRY(init_worker(a, &a->workers[i], system, arena, err));
    return DN_OK;
}

static void load_initial_states(const dn_adjoint *a, adjoint_worker *worker) {
    dn_executor *executor = &worker->forward.executor;
    const dn_step_inputs *step = &worker->forward.row.step;
    for (int lane = 0; lane < executor->shape.stride; lane++) {
        const dn_window *window =
            (size_t)lane < worker->window_count ? &worker->windows[lane] : NULL;
        dn_executor_set_lane(executor, step->state, lane,
                             window ? window->initial_state : a->zeros);
        dn_executor_set_lane(executor, step->dropout_mask, lane,
                             window ? window->dropout_mask : a->zeros);
    }
    dn_executor_save_value(executor, step->state, worker->state);
    dn_executor_save_value(executor, step->dropout_mask, worker->dropout_mask);
}

/* Runs the forward section on row `index` of every window, and advances worker->state. */
static void run_step_row(const dn_adjoint *a, adjoint_worker *worker, dn_adjoint_step *tape,
                         size_t index) {
    dn_executor *executor = &tape->executor;
    const double *rows[MAX_LANE_COUNT];
    for (size_t lane = 0; lane < (size_t)executor->shape.stride; lane++)
        rows[lane] = lane < worker->window_count && index < worker->windows[lane].row_count
                         ? worker->windows[lane].rows + index * tape->row.layout.width
                         : a->zeros;
    dn_load_step_rows(executor, &tape->row, rows, executor->shape.stride);
    dn_executor_load_value(executor, tape->row.step.state, worker->state);
    dn_executor_load_value(executor, tape->row.step.dropout_mask, worker->dropout_mask);
    dn_executor_run(executor, DN_SECTION_INVARIANT);
    dn_executor_run(executor, DN_SECTION_FORWARD);
    dn_executor_save_value(executor, tape->next_state, worker->state);
}

static void step_forward(const dn_adjoint *a, adjoint_worker *worker, size_t index) {
    if (!a->options.is_continuous)
        dn_executor_select_frame(&worker->forward.executor, index % a->checkpoint_interval);
    run_step_row(a, worker, &worker->forward, index);
}

static char *get_checkpoint(const dn_adjoint *a, const adjoint_worker *worker, size_t index) {
    return worker->checkpoints + index / a->checkpoint_interval * worker->state_size;
}

static void sweep_forward(const dn_adjoint *a, adjoint_worker *worker) {
    for (size_t index = 0; index < a->options.max_step_count; index++) {
        if (index % a->checkpoint_interval == 0)
            memcpy(get_checkpoint(a, worker, index), worker->state, worker->state_size);
        step_forward(a, worker, index);
        for (size_t lane = 0; lane < worker->window_count; lane++) {
            double loss = 0;
            dn_executor_get_lane(&worker->forward.executor, worker->forward.loss, (int)lane, &loss);
            worker->loss += loss;
        }
    }
}

static void sweep_backward(const dn_adjoint *a, adjoint_worker *worker) {
    dn_executor *executor = &worker->backward.executor;
    memset(worker->adjoint, 0, worker->state_size);
    for (size_t index = a->options.max_step_count; index-- > 0;) {
        bool needs_checkpoint =
            (index + 1) % a->checkpoint_interval == 0 && index + 1 < a->options.max_step_count;
        if (needs_checkpoint) {
            /* A damped state grows in reverse time, so the continuous sweep also restores it. */
            size_t first =
                a->options.is_continuous ? index + 1 : index + 1 - a->checkpoint_interval;
            memcpy(worker->state, get_checkpoint(a, worker, first), worker->state_size);
            for (size_t recomputed = first; recomputed <= index; recomputed++)
                step_forward(a, worker, recomputed);
        }
        if (!a->options.is_continuous)
            dn_executor_select_frame(executor, index % a->checkpoint_interval);
        dn_executor_load_value(executor, worker->backward.adjoint_in, worker->adjoint);
        if (a->options.is_continuous)
            run_step_row(a, worker, &worker->backward, index);
        dn_executor_run(executor, DN_SECTION_BACKWARD);
        dn_executor_save_value(executor, worker->backward.adjoint_out, worker->adjoint);
        dn_gradient_accumulator_add(&worker->accumulator, executor);
    }
}

static void run_worker(const dn_adjoint *a, size_t worker_index, const double *parameters,
                       const dn_window *windows) {
    adjoint_worker *worker = &a->workers[worker_index];
    worker->loss = 0;
    memset(worker->gradient, 0, a->parameter_count * sizeof(double));
    dn_executor_set_parameters(&worker->forward.executor, parameters);
    if (a->options.is_continuous)
        dn_executor_set_parameters(&worker->backward.executor, parameters);
    size_t window_count = a->options.window_count;
    for (size_t first = worker_index * a->lane_count; first < window_count;
         first += a->options.thread_count * a->lane_count) {
        worker->windows = windows + first;
        worker->window_count =
            window_count - first < a->lane_count ? window_count - first : a->lane_count;
        load_initial_states(a, worker);
        sweep_forward(a, worker);
        sweep_backward(a, worker);
    }
    dn_gradient_accumulator_flush(&worker->accumulator, &worker->backward.executor,
                                  worker->gradient);
}

double dn_adjoint_compute_gradient(dn_adjoint *a, const double *parameters,
                                   const dn_window *windows, double *gradient) {
    const size_t worker_count = a->options.thread_count;
#pragma omp parallel num_threads(a->options.thread_count)
    {
        omp_set_num_threads(1); /* for BLAS and oneDNN, inside this region only */
#pragma omp for schedule(static)
        for (size_t worker_index = 0; worker_index < worker_count; worker_index++)
            run_worker(a, worker_index, parameters, windows);
#pragma omp for schedule(static) nowait
        for (size_t i = 0; i < a->parameter_count; i++) {
            double sum = 0;
            for (size_t worker_index = 0; worker_index < worker_count; worker_index++)
                sum += a->workers[worker_index].gradient[i];
            gradient[i] = sum;
        }
    }
    double loss = 0;
    for (size_t worker_index = 0; worker_index < worker_count; worker_index++)
        loss += a->workers[worker_index].loss;
    return loss;
}
