/* adaptive_step.c: embedded pairs and step-size control. */
#include "solvers/adaptive_step.h"

#include "dynode/error.h"
#include "solvers/linearly_implicit.h"
#include "solvers/projection.h"
#include "solvers/runge_kutta.h"

#include <math.h>
#include <string.h>

enum { STIFFNESS_ATTEMPT_COUNT = 200, MAX_ATTEMPTS_PER_SPAN = 2000000 };
static const double MIN_PEAK_MAGNITUDE = 1e-6; /* states are scaled to about 1 */

typedef struct {
    dn_graph *graph;
    const dn_system *system;
    dn_embedded_step *step;
    dn_value stage_derivatives[DN_MAX_STAGES];
} step_recorder;

static dn_value record_stage_inputs(step_recorder *r, double fraction) {
    dn_embedded_step *step = r->step;
    for (int i = 0; i < step->stage_time_count; i++)
        if (step->stage_times[i] == fraction)
            return step->inputs[i];
    step->stage_times[step->stage_time_count] = fraction;
    return step->inputs[step->stage_time_count++] =
               dn_record_input(r->graph, r->system->inputs.width);
}

static dn_value record_derivative(void *context, double fraction, dn_value state) {
    step_recorder *r = context;
    const dn_system_point point = {dn_record_state_clamp(r->graph, r->system, state),
                                   .inputs = record_stage_inputs(r, fraction)};
    return dn_record_system_value(r->graph, r->system, r->system->derivative, point);
}

/* The projection's discontinuity appears in the error estimate, so the step size shrinks around the
 * times at which a state reaches or leaves a bound. */
static dn_value record_projected_derivative(void *context, double fraction, dn_value state) {
    const step_recorder *r = context;
    return dn_record_projected_derivative(r->graph, r->system,
                                          record_derivative(context, fraction, state), state);
}

/* An extrapolation of projected substeps would never reach the bound, so this variant projects only
 * if the step starts at the bound. */
static dn_value record_start_projected_derivative(void *context, double fraction, dn_value state) {
    const step_recorder *r = context;
    return dn_record_projected_derivative(
        r->graph, r->system, record_derivative(context, fraction, state), r->step->state);
}

/* Both solutions of the pair share their stages. */
static dn_value record_stage_derivative(void *context, int stage, dn_value state) {
    step_recorder *r = context;
    if (r->stage_derivatives[stage].width == 0)
        r->stage_derivatives[stage] =
            record_projected_derivative(r, dn_dormand_prince_tableau.c[stage], state);
    return r->stage_derivatives[stage];
}

static dn_status init_embedded_step(dn_embedded_step *step, const dn_system *system, bool is_stiff,
                                    dn_arena *arena, dn_error *err) {
    DN_SCOPED_GRAPH(graph);
    step_recorder r = {&graph, system, .step = step};
    step->state = dn_record_input(&graph, system->state.width);
    step->step_size = dn_record_input(&graph, 1);
    step->order = is_stiff ? 4 : 5;
    dn_value increments[2] = {0};
    if (is_stiff) {
        increments[0] = dn_record_linearly_implicit_increment(
            &graph, record_start_projected_derivative, &r, step->state, step->step_size, false);
        increments[1] = dn_record_linearly_implicit_increment(
            &graph, record_projected_derivative, &r, step->state, step->step_size, true);
    } else {
        dn_butcher_tableau tableau = dn_dormand_prince_tableau;
        increments[0] = dn_record_runge_kutta_increment(&graph, &tableau, record_stage_derivative,
                                                        &r, step->state, step->step_size);
        memcpy(tableau.b, tableau.embedded_b, sizeof tableau.b);
        increments[1] = dn_record_runge_kutta_increment(&graph, &tableau, record_stage_derivative,
                                                        &r, step->state, step->step_size);
    }
    /* embedded_state differs by the full error estimate, even where clamping would hide it. */
    step->next_state =
        dn_record_state_clamp(&graph, system, dn_record_add(&graph, step->state, increments[0]));
    step->embedded_state = dn_record_add(&graph, step->next_state,
                                         dn_record_sub(&graph, increments[1], increments[0]));
    const dn_requested_outputs requested = {(dn_value[]){step->next_state, step->embedded_state},
                                            .forward_count = 2};
    const dn_executor_options options = {DN_F64, .lane_count = 1, .uses_jit = true};
    return dn_executor_init(&step->executor, &graph, &requested, &options, arena, err);
}

dn_status dn_adaptive_solver_init(dn_adaptive_solver *solver, const dn_system *system,
                                  const double *parameters, double tolerance, dn_arena *arena,
                                  dn_error *err) {
    *solver = (dn_adaptive_solver){.tolerance = tolerance, .step_size = INFINITY};
    double **vectors[] = {&solver->state, &solver->peak_magnitudes, &solver->next_state,
                          &solver->embedded_state};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(vectors); i++)
        *vectors[i] = DN_NEW(arena, double, system->state.width);
    solver->inputs = DN_NEW(arena, double, system->inputs.width);
    for (int is_stiff = 0; is_stiff < 2; is_stiff++) {
        DN_TRY(init_embedded_step(&solver->methods[is_stiff], system, is_stiff, arena, err));
        dn_executor_set_parameters(&solver->methods[is_stiff].executor, parameters);
    }
    return DN_OK;
}

/* The largest ratio of a state's local error to its tolerance; infinite if an error is NaN. */
static double compute_error_ratio(dn_adaptive_solver *s, size_t width) {
    double max_ratio = 0;
    for (size_t i = 0; i < width; i++) {
        s->peak_magnitudes[i] = fmax(s->peak_magnitudes[i], fabs(s->state[i]));
        double magnitude =
            fmax(fmax(s->peak_magnitudes[i], fabs(s->next_state[i])), MIN_PEAK_MAGNITUDE);
        double error = fabs(s->next_state[i] - s->embedded_state[i]) / (s->tolerance * magnitude);
        error = isfinite(error) ? error : INFINITY;
        if (error > max_ratio) {
            max_ratio = error;
            s->limiting_state_index = i;
        }
    }
    return max_ratio;
}

double dn_adaptive_solver_advance(dn_adaptive_solver *s, double span, dn_input_function *get_inputs,
                                  const void *context) {
    double time = 0;
    for (size_t attempt = 0; time < span && attempt < MAX_ATTEMPTS_PER_SPAN; attempt++) {
        s->is_stiff |= attempt == STIFFNESS_ATTEMPT_COUNT;
        dn_embedded_step *step = &s->methods[s->is_stiff];
        const bool is_last_step = s->step_size >= span - time;
        const double h = is_last_step ? span - time : s->step_size;
        if (time + h == time)
            break;
        dn_executor_set_lane(&step->executor, step->state, 0, s->state);
        dn_executor_set_lane(&step->executor, step->step_size, 0, &h);
        for (int i = 0; i < step->stage_time_count; i++) {
            get_inputs(context, time + step->stage_times[i] * h, s->inputs);
            dn_executor_set_lane(&step->executor, step->inputs[i], 0, s->inputs);
        }
        dn_executor_run(&step->executor, DN_SECTION_FORWARD);
        dn_executor_get_lane(&step->executor, step->next_state, 0, s->next_state);
        dn_executor_get_lane(&step->executor, step->embedded_state, 0, s->embedded_state);

        const double error = compute_error_ratio(s, step->state.width);
        const double proposed_size = h * fmin(fmax(0.9 * pow(error, -1.0 / step->order), 0.1), 5);
        /* A step truncated at the end of the span must not shrink the next one. */
        s->step_size = is_last_step && error <= 1 && isfinite(s->step_size)
                           ? fmax(s->step_size, proposed_size)
                           : proposed_size;
        if (error <= 1) {
            memcpy(s->state, s->next_state, step->state.width * sizeof(double));
            time = is_last_step ? span : time + h;
            s->step_count++;
        }
    }
    return time;
}

dn_status dn_system_compute_state_bounds(const dn_system *system, const double *parameters,
                                         double *lower_bounds, double *upper_bounds,
                                         dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    dn_executor executor;
    const dn_requested_outputs requested = {(dn_value[]){system->lower_bound, system->upper_bound},
                                            .forward_count = 2};
    const dn_executor_options options = {DN_F64, .lane_count = 1};
    DN_TRY(dn_executor_init(&executor, &system->graph, &requested, &options, &scratch, err));
    dn_executor_set_parameters(&executor, parameters);
    for (int i = 0; i < system->state.width; i++)
        lower_bounds[i] = -(upper_bounds[i] = INFINITY);
    dn_executor_get_lane(&executor, system->lower_bound, 0, lower_bounds);
    dn_executor_get_lane(&executor, system->upper_bound, 0, upper_bounds);
    return DN_OK;
}
