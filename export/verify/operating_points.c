/* operating_points.c: multi-start Newton iteration, and the stability of each root. */
#include "export/verify/operating_points.h"

#include "base/random.h"
#include "dynode/error.h"
#include "dynode/run.h"
#include "export/compact/evaluator.h"
#include "export/stimulus.h"
#include "export/verify/reference.h"

#include <math.h>
#include <string.h>

enum { START_COUNT = 24 };
/* In the compact model's units. */
static const double DUPLICATE_DISTANCE = 1e-5, MARGINAL_GROWTH_RATE = 1e-6;

typedef struct {
    const dn_compact_model *compact;
    int state_count;
    dn_steady_state_solver solver;
    double *x; /* the solver's state */
    dn_runner *runner;
    double inputs[DN_MAX_SIGNALS];
    dn_bias_point *points;
    int bias_index; /* the bias being solved */
    double *roots;  /* [bias][root][state] */
} root_search;

static double *get_root(const root_search *s, int bias_index, size_t root) {
    return s->roots + ((size_t)bias_index * DN_MAX_OPERATING_POINTS + root) * s->state_count;
}

static bool is_duplicate(const root_search *s) {
    for (size_t root = 0; root < s->points[s->bias_index].root_count; root++) {
        double distance = 0;
        for (int i = 0; i < s->state_count; i++)
            distance = hypot(distance,
                             (s->x[i] - get_root(s, s->bias_index, root)[i]) / (1 + fabs(s->x[i])));
        if (distance < DUPLICATE_DISTANCE)
            return true;
    }
    return false;
}

static void add_root(root_search *s) {
    dn_bias_point *point = &s->points[s->bias_index];
    const dn_compact_model *c = s->compact;
    const double rate = dn_compute_growth_rate(&s->solver);
    double outputs[DN_MAX_SIGNALS];
    memcpy(get_root(s, s->bias_index, point->root_count), s->x, s->state_count * sizeof(double));
    for (int i = 0; i < s->state_count; i++)
        s->x[i] = c->model->states[i].initial + c->states[i].scale * s->x[i];
    dn_runner_start(s->runner, s->x, s->inputs, outputs);
    const dn_stability stability = fabs(rate) < MARGINAL_GROWTH_RATE ? DN_STABILITY_MARGINAL
                                   : rate < 0                        ? DN_STABILITY_STABLE
                                                                     : DN_STABILITY_UNSTABLE;
    point->roots[point->root_count++] =
        (dn_operating_point){outputs[0], rate / c->time_unit, stability};
}

static dn_dc_behaviour classify_bias_point(const dn_compact_model *c, const dn_bias_point *point) {
    size_t stable_count = 0;
    for (size_t i = 0; i < point->root_count; i++) {
        if (point->roots[i].stability == DN_STABILITY_MARGINAL)
            return DN_DC_MARGINAL;
        stable_count += point->roots[i].stability == DN_STABILITY_STABLE;
    }
    if (stable_count != 1)
        return stable_count ? DN_DC_MULTISTABLE : DN_DC_UNSTABLE;
    if (point->root_count > 1)
        return DN_DC_STABLE_AND_UNSTABLE;
    return dn_has_non_volatile_state(c) ? DN_DC_STORED : DN_DC_MONOSTABLE;
}

static void solve_from_guess(root_search *s) {
    const dn_compact_model *c = s->compact;
    const size_t input_count = c->model->info.signals.input_count;
    s->inputs[0] = s->points[s->bias_index].bias;
    for (int k = 0; k < c->inputs.width; k++)
        s->solver.evaluator.inputs[k] =
            s->inputs[k % input_count] / c->input_scales[k % input_count];
    for (int i = 0; i < s->state_count; i++)
        s->x[i] = c->states[i].is_non_volatile ? 0 : s->x[i];
    if (s->points[s->bias_index].root_count < DN_MAX_OPERATING_POINTS &&
        dn_solve_steady_state(&s->solver) && !is_duplicate(s))
        add_root(s);
}

/* Starts from samples of the reference trajectory, half of them randomly perturbed. */
static void run_multistart(root_search *s) {
    dn_random random = dn_random_create_stream(0, s->bias_index);
    for (size_t start = 0; start < START_COUNT; start++) {
        dn_compact_evaluator_load_sample(&s->solver.evaluator,
                                         start * s->compact->trajectory.sample_count / START_COUNT);
        for (int i = 0; start % 2 && i < s->state_count; i++)
            s->x[i] += dn_random_draw_normal(&random);
        solve_from_guess(s);
    }
}

/* Continuation finds the roots that a DC sweep reaches but the multi-start search misses. */
static void continue_roots(root_search *s, int neighbour_index) {
    for (size_t root = 0; root < s->points[neighbour_index].root_count; root++) {
        memcpy(s->x, get_root(s, neighbour_index, root), s->state_count * sizeof(double));
        solve_from_guess(s);
    }
}

dn_status dn_find_operating_points(const dn_compact_model *c, const double *inputs,
                                   dn_bias_point points[DN_VERIFICATION_BIAS_COUNT],
                                   dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    DN_SCOPED_MODEL static_model = NULL;
    root_search s = {.compact = c, .state_count = c->state.width, .points = points};
    memcpy(s.inputs, inputs, c->model->info.signals.input_count * sizeof *inputs);
    DN_TRY(dn_steady_state_solver_init(&s.solver, c, &scratch, err));
    s.x = s.solver.evaluator.state;
    s.roots = DN_NEW(&scratch, double,
                     (size_t)DN_VERIFICATION_BIAS_COUNT *DN_MAX_OPERATING_POINTS *s.state_count);
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    DN_TRY(dn_copy_output_part(c->model, DN_CONDUCTION_PART, &static_model, err));
    DN_TRY(dn_runner_create(static_model, NULL, &s.runner, err));
    const dn_input_info range = dn_get_stimulus_range(c->model, 0);
    for (int k = 0; k < DN_VERIFICATION_BIAS_COUNT; k++) {
        const double fraction = (double)k / (DN_VERIFICATION_BIAS_COUNT - 1);
        points[k] =
            (dn_bias_point){.bias = (1 - fraction) * range.minimum + fraction * range.maximum};
        s.bias_index = k;
        run_multistart(&s);
        if (k > 0)
            continue_roots(&s, k - 1);
    }
    for (s.bias_index = DN_VERIFICATION_BIAS_COUNT - 2; s.bias_index >= 0; s.bias_index--)
        continue_roots(&s, s.bias_index + 1);
    for (int k = 0; k < DN_VERIFICATION_BIAS_COUNT; k++)
        points[k].behaviour = classify_bias_point(c, &points[k]);
    dn_runner_destroy(s.runner);
    return DN_OK;
}
