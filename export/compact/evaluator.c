/* evaluator.c: running a compact model's tape, and Newton's method on its volatile states. */
#include "export/compact/evaluator.h"

#include "autodiff/reverse.h"
#include "dynode/error.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { MAX_ITERATIONS = 80 };
static const double STEP_TOLERANCE = 1e-9;

dn_status dn_compact_evaluator_init(dn_compact_evaluator *e, const dn_compact_model *c,
                                    const dn_graph *graph, dn_value result, dn_arena *arena,
                                    dn_error *err) {
    *e = (dn_compact_evaluator){.compact = c,
                                .result = result,
                                .inputs = DN_NEW(arena, double, c->inputs.width),
                                .state = DN_NEW(arena, double, c->state.width),
                                .values = DN_NEW(arena, double, result.width)};
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    DN_TRY(dn_executor_init(
        &e->executor, graph, &(dn_requested_outputs){.forward = &result, .forward_count = 1},
        &(dn_executor_options){.precision = DN_F64, .lane_count = 1}, arena, err));
    dn_executor_set_parameters(&e->executor, c->model->params);
    return DN_OK;
}

void dn_compact_evaluator_load_sample(dn_compact_evaluator *e, size_t sample) {
    dn_compact_model_get_sample(e->compact, sample, e->inputs, e->state);
}

void dn_compact_evaluator_set_bias(dn_compact_evaluator *e, double level) {
    const dn_compact_model *c = e->compact;
    const dn_signals *signals = &c->model->info.signals;
    for (int k = 0; k < c->inputs.width; k++) {
        const int i = k % (int)signals->input_count;
        const char *unit = signals->inputs[i].unit;
        if (i == 0)
            e->inputs[k] = level / c->input_scales[0];
        else if (i != c->pins.drain_input && (strcmp(unit, "V") == 0 || strcmp(unit, "A") == 0))
            e->inputs[k] = 0;
    }
}

const double *dn_compact_evaluator_run(dn_compact_evaluator *e) {
    const dn_compact_model *c = e->compact;
    dn_executor_set_lane(&e->executor, c->inputs, 0, e->inputs);
    dn_executor_set_lane(&e->executor, c->state, 0, e->state);
    dn_executor_set_lane(&e->executor, c->drain_voltage, 0, (double[]){1});
    dn_executor_run(&e->executor, DN_SECTION_FORWARD);
    dn_executor_get_lane(&e->executor, e->result, 0, e->values);
    return e->values;
}

dn_status dn_steady_state_solver_init(dn_steady_state_solver *s, const dn_compact_model *c,
                                      dn_arena *arena, dn_error *err) {
    DN_SCOPED_GRAPH(graph);
    const size_t count = c->state.width;
    *s = (dn_steady_state_solver){.free_indices = DN_NEW(arena, int, count),
                                  .pivots = DN_NEW(arena, int, count),
                                  .matrix = DN_NEW(arena, double, count *count),
                                  .step = DN_NEW(arena, double, count),
                                  .last_step = DN_NEW(arena, double, count)};
    graph = dn_graph_copy(&c->graph);
    const dn_value parts[] = {c->state_residual,
                              dn_record_jacobian(&graph, c->state_residual, c->state),
                              c->log_time_constant};
    DN_TRY(dn_compact_evaluator_init(&s->evaluator, c, &graph,
                                     dn_record_concat(&graph, parts, DN_ARRAY_LENGTH(parts)), arena,
                                     err));
    for (int i = 0; i < c->state.width; i++)
        if (!c->states[i].is_non_volatile)
            s->free_indices[s->free_count++] = i;
    return DN_OK;
}

/* Sets `step` to the residuals of the volatile states, and `matrix` to their Jacobian. */
static void linearize(dn_steady_state_solver *s) {
    const int count = s->evaluator.compact->state.width;
    const double *residuals = dn_compact_evaluator_run(&s->evaluator),
                 *jacobian = residuals + count;
    for (int row = 0; row < s->free_count; row++) {
        s->step[row] = residuals[s->free_indices[row]];
        for (int column = 0; column < s->free_count; column++)
            s->matrix[row * s->free_count + column] =
                jacobian[s->free_indices[row] * count + s->free_indices[column]];
    }
}

/* Limits the step norm, and halves the limit whenever the direction reverses. */
bool dn_solve_steady_state(dn_steady_state_solver *s) {
    const int count = s->free_count;
    double max_step = 1, *state = s->evaluator.state;
    memset(s->last_step, 0, count * sizeof(double));
    for (int iteration = 0; count > 0 && iteration < MAX_ITERATIONS; iteration++) {
        linearize(s);
        if (LAPACKE_dgesv(LAPACK_ROW_MAJOR, count, 1, s->matrix, count, s->pivots, s->step, 1) != 0)
            return false;
        double step_norm = 0, state_norm = 1, dot_product = 0;
        for (int i = 0; i < count; i++) {
            step_norm = hypot(step_norm, s->step[i]);
            state_norm = hypot(state_norm, state[s->free_indices[i]]);
            dot_product += s->step[i] * s->last_step[i];
        }
        if (step_norm < STEP_TOLERANCE * state_norm)
            return true;
        max_step *= dot_product < 0 ? 0.5 : 1.2;
        for (int i = 0; i < count; i++)
            state[s->free_indices[i]] -= s->last_step[i] =
                s->step[i] * fmin(1, max_step / step_norm);
    }
    return count == 0;
}

double dn_compute_growth_rate(dn_steady_state_solver *s) {
    const dn_compact_model *c = s->evaluator.compact;
    const int count = s->free_count;
    double *real = s->step, *imaginary = s->last_step, max_real_part = -INFINITY;
    if (count == 0)
        return max_real_part;
    linearize(s);
    const double *log_time_constants = s->evaluator.values + c->state.width * (1 + c->state.width);
    for (int k = 0; c->log_time_constant.width && k < count * count; k++)
        s->matrix[k] *= exp(-log_time_constants[s->free_indices[k / count]]);
    if (LAPACKE_dgeev(LAPACK_COL_MAJOR, 'N', 'N', count, s->matrix, count, real, imaginary, NULL, 1,
                      NULL, 1) != 0)
        return NAN;
    for (int i = 0; i < count; i++)
        max_real_part = fmax(max_real_part, real[i]);
    return max_real_part;
}
