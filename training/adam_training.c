/* adam_training.c: the Adam loop, with rollback and model selection on held-out samples. */
#include "training/adam_training.h"

#include "dynode/error.h"
#include "solvers/adam.h"
#include "solvers/adjoint.h"
#include "training/minibatch.h"

#include <math.h>
#include <omp.h>
#include <string.h>

enum {
    VALIDATION_COUNT = 40,  /* evaluations of the held-out error in a complete run */
    SNAPSHOT_INTERVAL = 16, /* iterations; a rollback loses up to twice as many */
    STORED_STEP_BYTES = 24 << 20,
    MIN_VALIDATION_WINDOW = 1000, /* samples; shorter windows are never split */
};
static const double DIVERGENCE_FACTOR = 1000; /* times the recent loss */

typedef struct {
    dn_training_context *training;
    size_t parameter_bytes;
    dn_adjoint *adjoint;
    dn_adam adam;
    dn_minibatch_sampler sampler;
    double *gradient, *best_parameters, *snapshots[2];
    double best_error, recent_loss;
    dn_window *validation_windows; /* the held-out intervals, for a delay model only */
    size_t validation_window_count;
} adam_state;

/* A delay model's state is measured, so validation need not simulate the training samples. */
static void find_validation_windows(adam_state *state) {
    const dn_training_context *t = state->training;
    const dn_step_table *table = &t->step_table;
    size_t max_length = table->sample_count / 32 + MIN_VALIDATION_WINDOW, sample_offset = 0;
    for (size_t p = 0; p < t->segments.count; sample_offset += t->segments.items[p++].trace.length)
        for (size_t k = 1, length = t->segments.items[p].trace.length; k < length;) {
            size_t first = k;
            while (k < length && k - first < max_length && table->is_held_out[sample_offset + k])
                k++;
            size_t previous_row = table->sample_rows[sample_offset + first - 1];
            if (k == first)
                k++;
            else
                state->validation_windows[state->validation_window_count++] =
                    (dn_window){table->rows + (previous_row + 1) * table->layout.width,
                                table->sample_rows[sample_offset + k - 1] - previous_row,
                                dn_get_state_after_row(t, previous_row), NULL};
        }
}

static double compute_held_out_error(adam_state *state) {
    dn_training_context *t = state->training;
    if (state->validation_window_count == 0)
        return dn_training_evaluate(t).held_out;
    dn_rollout_run(&t->rollout, t->model->params, state->validation_windows,
                   state->validation_window_count, t->states, t->outputs);
    const dn_step_row_layout *layout = &t->step_table.layout;
    const double *output = t->outputs;
    dn_moments errors = {0};
    for (const dn_window *window = state->validation_windows;
         window < state->validation_windows + state->validation_window_count; window++)
        for (size_t k = 0; k < window->row_count; k++, output += t->loss_system.output.width)
            for (size_t i = 0; i < t->model->info.signals.output_count; i++) {
                double target = window->rows[k * layout->width + layout->target + i];
                if (!isfinite(output[i]))
                    return INFINITY;
                if (target != 0) /* 0 marks a substep or a missing sample */
                    dn_moments_add(&errors, output[i] - target);
            }
    return dn_get_root_mean_square(&errors);
}

static void update_best_parameters(adam_state *state) {
    double error = compute_held_out_error(state);
    /* Without held-out samples the error is NaN, which selects the latest parameters. */
    if (!(error >= state->best_error)) {
        state->best_error = error;
        memcpy(state->best_parameters, state->training->model->params, state->parameter_bytes);
    }
}

static dn_status init_state(adam_state *state, const dn_adam_training *options, dn_arena *arena,
                            dn_error *err) {
    dn_training_context *t = state->training;
    const double *params = t->model->params;
    size_t parameter_count = t->model->info.parameter_count;
    state->parameter_bytes = parameter_count * sizeof(double);
    state->adam =
        dn_adam_create(parameter_count, options->max_iterations, options->learning_rate, arena);
    state->adam.thread_count = dn_get_thread_count(options->thread_count);
    state->adam.skipped_count = options->iteration_count;
    state->gradient = DN_NEW(arena, double, parameter_count);
    state->best_parameters = dn_arena_copy(arena, params, parameter_count, sizeof(double));
    for (size_t i = 0; i < DN_ARRAY_LENGTH(state->snapshots); i++)
        state->snapshots[i] = dn_arena_copy(arena, params, parameter_count, sizeof(double));
    state->validation_windows = DN_NEW(arena, dn_window, t->step_table.sample_count / 2 + 1);

    dn_system system = options->dropout > 0 ? dn_copy_system_with_dropout(&t->loss_system)
                                            : dn_system_copy(&t->loss_system);
    dn_adjoint_options adjoint_options = {options->use_continuous_adjoint,
                                          DN_F32,
                                          options->batch_size,
                                          options->window_length,
                                          options->thread_count,
                                          STORED_STEP_BYTES};
    dn_status status = dn_minibatch_sampler_init(&state->sampler, t, options,
                                                 system.dropout_mask.width, arena, err);
    if (status == DN_OK)
        status = dn_adjoint_create(&system, &adjoint_options, arena, &state->adjoint, err);
    dn_graph_free(&system.graph);
    if (status == DN_OK && t->model->states_are_taps)
        find_validation_windows(state);
    return status;
}

static void run_iteration(adam_state *state, size_t iteration) {
    double *params = state->training->model->params;
    dn_minibatch_sampler_draw(&state->sampler);
    double loss = dn_adjoint_compute_gradient(state->adjoint, params, state->sampler.windows,
                                              state->gradient);
    bool is_stable = loss < DIVERGENCE_FACTOR * state->recent_loss;
    if (is_stable && iteration % SNAPSHOT_INTERVAL == 0) {
        memcpy(state->snapshots[0], state->snapshots[1], state->parameter_bytes);
        memcpy(state->snapshots[1], params, state->parameter_bytes);
    }
    if (is_stable && dn_adam_update(&state->adam, params, state->gradient)) {
        state->recent_loss =
            isinf(state->recent_loss) ? loss : 0.95 * state->recent_loss + 0.05 * loss;
        return;
    }
    /* Restore the older snapshot: the newer one may already be diverging. */
    memcpy(params, state->snapshots[0], state->parameter_bytes);
    memcpy(state->snapshots[1], params, state->parameter_bytes);
    dn_adam_back_off(&state->adam);
    state->recent_loss *=
        2; /* in case the cause was one window with a high loss, which will recur */
}

dn_status dn_train_adam(dn_training_context *training, dn_adam_training *options,
                        dn_iteration_callback callback, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    adam_state state = {.training = training, .best_error = INFINITY, .recent_loss = INFINITY};
    DN_TRY(init_state(&state, options, &arena, err));
    update_best_parameters(&state);
    size_t interval = options->max_iterations / VALIDATION_COUNT < 50
                          ? 50
                          : options->max_iterations / VALIDATION_COUNT;
    for (bool should_continue = true;
         should_continue && options->iteration_count < options->max_iterations;) {
        double start_time = omp_get_wtime();
        run_iteration(&state, options->iteration_count++);
        options->update_seconds += omp_get_wtime() - start_time;
        should_continue = callback.function(callback.context, 1, state.best_error);
        if (!should_continue || options->iteration_count % interval == 0 ||
            options->iteration_count == options->max_iterations)
            update_best_parameters(&state);
    }
    memcpy(training->model->params, state.best_parameters, state.parameter_bytes);
    return DN_OK;
}
