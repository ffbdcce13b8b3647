/* transient.c: predictor-corrector integration of the branch states and node voltages.
 *
 * A step extrapolates the node voltages, predicts each branch's state with its model's stepper, and
 * solves the nodal equations once for those states. The corrector repeats the step in two halves
 * along a quadratic through the solved voltages, and the difference is the error estimate. No state
 * Jacobian is needed, and a stiff model keeps the stability of its exponential stepper. */
#include "circuits/solver/transient.h"

#include "base/cpu.h"
#include "circuits/solver/nodal.h"
#include "dynode/error.h"
#include "dynode/quantity.h"

#include <math.h>
#include <string.h>

enum { HISTORY_LENGTH = 3, MAX_EULER_ITERATIONS = 5000, MAX_STEP_ATTEMPTS = 100000 };
static const double DEFAULT_TOLERANCE = 1e-6, PEAK_SCALE_FRACTION = 0.03;

typedef struct {
    double time, *potentials;
} time_point;

struct dn_transient_solver {
    dn_network_solver_options options;
    dn_branch_evaluator evaluator;
    dn_nodal_solver nodal;
    double *states, *trial_states, *next_states; /* current, predicted and corrected */
    double *state_scales;                     /* lower bounds of the divisors of the state errors */
    double *start_voltages, *middle_voltages; /* [branch] */
    double *middle_potentials;                /* [node] */
    time_point history[HISTORY_LENGTH];       /* since the last discontinuity, newest first */
    int history_count;
    double time_origin; /* the last discontinuity; relative times keep short steps representable */
    double next_step, first_step; /* to attempt next, and after a discontinuity */
    dn_network_solver_statistics statistics;
    double progress_duration; /* the simulated time at which the progress fraction is 1 */
};

dn_status dn_transient_solver_create(const dn_topology *topology,
                                     const dn_network_solver_options *options, dn_arena *arena,
                                     dn_transient_solver **out, dn_error *err) {
    if (options->tolerance != 0 && !(options->tolerance >= 1e-12 && options->tolerance <= 0.1))
        return dn_fail(err, DN_ERR_ARG, "options.tolerance=%g is outside [1e-12, 0.1]",
                       options->tolerance);
    dn_transient_solver *solver = *out = DN_NEW(arena, dn_transient_solver, 1);
    if (!solver)
        return dn_fail_out_of_memory(err);
    solver->options = *options;
    solver->options.tolerance = options->tolerance != 0 ? options->tolerance : DEFAULT_TOLERANCE;
    DN_TRY(dn_branch_evaluator_init(&solver->evaluator, topology,
                                    dn_get_thread_count(options->thread_count), arena, err));
    double **state_arrays[] = {&solver->states, &solver->trial_states, &solver->next_states,
                               &solver->state_scales};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(state_arrays); i++)
        *state_arrays[i] = DN_NEW(arena, double, solver->evaluator.state_count);
    solver->start_voltages = DN_NEW(arena, double, topology->branch_count);
    solver->middle_voltages = DN_NEW(arena, double, topology->branch_count);
    solver->middle_potentials = DN_NEW(arena, double, topology->node_count);
    for (int i = 0; i < HISTORY_LENGTH; i++)
        solver->history[i].potentials = DN_NEW(arena, double, topology->node_count);
    return dn_nodal_solver_init(&solver->nodal, &solver->evaluator,
                                0.01 * solver->options.tolerance, arena, err);
}

void dn_transient_solver_set_monitor(dn_transient_solver *solver, dn_progress_monitor monitor,
                                     double duration) {
    solver->nodal.poller = (dn_progress_poller){.monitor = monitor};
    solver->progress_duration = duration;
}

static void push_history(dn_transient_solver *solver, double time) {
    if (solver->progress_duration > 0)
        solver->nodal.poller.fraction =
            fmin((solver->time_origin + time) / solver->progress_duration, 1);
    time_point newest = {time, solver->history[HISTORY_LENGTH - 1].potentials};
    memcpy(newest.potentials, solver->nodal.potentials,
           solver->evaluator.topology->node_count * sizeof(double));
    memmove(solver->history + 1, solver->history, (HISTORY_LENGTH - 1) * sizeof(time_point));
    solver->history[0] = newest;
    solver->history_count += solver->history_count < HISTORY_LENGTH;
    memcpy(solver->start_voltages, solver->nodal.voltages,
           solver->evaluator.topology->branch_count * sizeof(double));
}

/* Diagnoses from the last accepted state, since the values of a failed step are invalid. */
static dn_status fail_step(const dn_transient_solver *solver, const char *cause, dn_error *err) {
    const dn_nodal_solver *nodal = &solver->nodal;
    if (nodal->poller.is_cancelled)
        return dn_fail_circuit_cancelled(err);
    dn_branch_evaluator_compute_currents(&solver->evaluator, solver->states, solver->start_voltages,
                                         nodal->currents, nodal->conductances);
    for (size_t i = 0; i < solver->evaluator.topology->branch_count; i++)
        if (nodal->conductances[i] < 0)
            cause = "the solution diverged and a branch has a negative conductance; set clamp=on "
                    "for wox, or keep a fitted model within its trained range and fit it with the "
                    "conductance readout";
    return dn_fail(err, DN_ERR_DIVERGED, "at t=%s %s",
                   dn_format_quantity(solver->time_origin + solver->history[0].time, "s").text,
                   cause);
}

static const char NEWTON_FAILURE[] = "Newton's method found no finite node voltages; the source "
                                     "voltage may be far outside the devices' operating range";

dn_status dn_transient_solver_set_voltages(dn_transient_solver *solver, const double *voltages,
                                           dn_error *err) {
    if (!dn_nodal_solver_solve_discontinuity(&solver->nodal, solver->states, voltages))
        return fail_step(solver, NEWTON_FAILURE, err);
    solver->history_count = 0;
    solver->next_step = solver->first_step;
    solver->time_origin += solver->history[0].time;
    push_history(solver, 0);
    return DN_OK;
}

dn_status dn_transient_solver_start(dn_transient_solver *solver, const double *voltages,
                                    dn_error *err) {
    for (size_t i = 0; i < solver->evaluator.state_count; i++) {
        solver->states[i] = solver->evaluator.initial_states[i];
        solver->state_scales[i] = solver->evaluator.min_state_scales[i];
    }
    solver->time_origin = solver->history[0].time = 0;
    solver->first_step = INFINITY;
    dn_nodal_solver_reset(&solver->nodal);
    return dn_transient_solver_set_voltages(solver, voltages, err);
}

/* Evaluates the Lagrange polynomial through `count` <= 3 points at `time`. */
static void interpolate_potentials(const dn_transient_solver *solver, const time_point *points,
                                   int count, double time, double *potentials) {
    double weights[HISTORY_LENGTH] = {0};
    for (int i = 0; i < count; i++) {
        weights[i] = 1;
        for (int j = 0; j < count; j++)
            if (j != i)
                weights[i] *= (time - points[j].time) / (points[i].time - points[j].time);
    }
    /* The difference form keeps a constant voltage exact. */
    const double *a = points[0].potentials, *b = points[count > 1].potentials;
    const double *d = points[count - 1].potentials;
    for (size_t i = 0; i < solver->evaluator.topology->node_count; i++)
        potentials[i] = a[i] + weights[1] * (b[i] - a[i]) + weights[2] * (d[i] - a[i]);
}

/* The largest relative difference of next_states and trial_states; infinite if either is not
 * finite. */
static double estimate_error(const dn_transient_solver *solver) {
    double maximum = 0;
#pragma omp simd reduction(max : maximum)
    for (size_t i = 0; i < solver->evaluator.state_count; i++) {
        double scale = fabs(solver->next_states[i]) > solver->state_scales[i]
                           ? fabs(solver->next_states[i])
                           : solver->state_scales[i];
        double error = fabs(solver->next_states[i] - solver->trial_states[i]) / scale;
        error = error < INFINITY ? error : INFINITY;
        maximum = error > maximum ? error : maximum;
    }
    return maximum;
}

static void set_terminal_voltages(dn_transient_solver *solver, const dn_terminal_voltages *sources,
                                  double time) {
    if (sources)
        sources->evaluate(sources->context, solver->time_origin + time,
                          dn_nodal_solver_get_terminal_voltages(&solver->nodal));
}

/* Stores the states at `end_time` in next_states, and returns their estimated error. */
static double predict_and_correct(dn_transient_solver *solver, const dn_terminal_voltages *sources,
                                  double end_time) {
    dn_nodal_solver *nodal = &solver->nodal;
    const double time_step = end_time - solver->history[0].time;
    const dn_branch_step_inputs inputs = {solver->states, solver->trial_states,
                                          solver->start_voltages, solver->middle_voltages,
                                          nodal->voltages};
    interpolate_potentials(solver, solver->history, solver->history_count, end_time,
                           nodal->potentials);
    dn_nodal_solver_compute_branch_voltages(nodal, nodal->potentials, nodal->voltages);
    dn_branch_evaluator_step(&solver->evaluator, DN_BRANCH_KERNEL_PREDICTOR, &inputs, time_step,
                             solver->trial_states);
    set_terminal_voltages(solver, sources, end_time);
    if (!dn_nodal_solver_solve(nodal, solver->trial_states))
        return INFINITY;
    const time_point points[HISTORY_LENGTH] = {
        {end_time, nodal->potentials}, solver->history[0], solver->history[1]};
    interpolate_potentials(solver, points, solver->history_count > 1 ? 3 : 2,
                           end_time - time_step / 2, solver->middle_potentials);
    dn_nodal_solver_compute_branch_voltages(nodal, solver->middle_potentials,
                                            solver->middle_voltages);
    dn_branch_evaluator_step(&solver->evaluator, DN_BRANCH_KERNEL_CORRECTOR, &inputs, time_step,
                             solver->next_states);
    return estimate_error(solver);
}

static void accept_step(dn_transient_solver *solver, double time, double error) {
    double *previous_states = solver->states;
    solver->states = solver->next_states;
    solver->next_states = previous_states;
    for (size_t i = 0; i < solver->evaluator.state_count; i++) {
        double scale = PEAK_SCALE_FRACTION * fabs(solver->states[i]);
        solver->state_scales[i] = scale > solver->state_scales[i] ? scale : solver->state_scales[i];
    }
    push_history(solver, time);
    solver->statistics.step_count++;
    solver->statistics.max_step_error = fmax(solver->statistics.max_step_error, error);
}

static dn_status advance_adaptively(dn_transient_solver *solver,
                                    const dn_terminal_voltages *sources, double end_time,
                                    dn_error *err) {
    const double max_step = sources ? sources->max_step : INFINITY;
    const double max_attempts =
        MAX_STEP_ATTEMPTS * (1 + 0.01 * (end_time - solver->history[0].time) / max_step);
    for (size_t attempt = 0; solver->history[0].time < end_time; attempt++) {
        double now = solver->history[0].time;
        double step_limit = fmin(solver->next_step, max_step);
        double step_count = fmax(1, ceil((end_time - now) / step_limit - 1e-6));
        double time_step = (end_time - now) / step_count,
               end = step_count == 1 ? end_time : now + time_step;
        if ((double)attempt > max_attempts || !(end > now))
            return fail_step(solver,
                             "the adaptive time step became too small; the source voltage may be "
                             "far outside the devices' operating range",
                             err);
        double error = predict_and_correct(solver, sources, end),
               error_ratio = error / solver->options.tolerance;
        if (solver->nodal.poller.is_cancelled)
            return dn_fail_circuit_cancelled(err);
        /* Without history the extrapolation is constant, which lowers the order by one. */
        double step_factor =
            0.85 / (solver->history_count > 1 ? cbrt(error_ratio) : sqrt(error_ratio));
        solver->next_step = time_step * fmin(fmax(step_factor, 0.05), 5);
        if (error_ratio > 1) {
            solver->statistics.rejected_step_count++;
            continue;
        }
        if (solver->history_count == 1)
            solver->first_step = fmax(solver->next_step, 1e-9 * end_time);
        accept_step(solver, end, error);
    }
    return DN_OK;
}

static dn_status take_fixed_step(dn_transient_solver *solver, const dn_terminal_voltages *sources,
                                 double end_time, dn_error *err) {
    double error = predict_and_correct(solver, sources, end_time);
    if (!isfinite(error))
        return fail_step(solver,
                         "a fixed step diverged; increase options.interval_count or set "
                         "options.method to adaptive",
                         err);
    accept_step(solver, end_time, error);
    return DN_OK;
}

/* Solves x = clamp(states + time_step * derivative(x, voltages(x))) by fixed-point iteration. The
 * damping increases when the error grows, as it does with a steep device. */
static dn_status take_euler_step(dn_transient_solver *solver, const dn_terminal_voltages *sources,
                                 double end_time, dn_error *err) {
    dn_nodal_solver *nodal = &solver->nodal;
    memcpy(solver->trial_states, solver->states, solver->evaluator.state_count * sizeof(double));
    interpolate_potentials(solver, solver->history, solver->history_count, end_time,
                           nodal->potentials);
    set_terminal_voltages(solver, sources, end_time);
    double damping = 1, previous_error = INFINITY;
    for (int i = 0; i < MAX_EULER_ITERATIONS && dn_nodal_solver_solve(nodal, solver->trial_states);
         i++) {
        const dn_branch_step_inputs inputs = {
            .state = solver->states, .trial = solver->trial_states, .end = nodal->voltages};
        dn_branch_evaluator_step(&solver->evaluator, DN_BRANCH_KERNEL_IMPLICIT_EULER, &inputs,
                                 end_time - solver->history[0].time, solver->next_states);
        double error = estimate_error(solver);
        if (error <= 10 * nodal->tolerance) {
            accept_step(solver, end_time, 0);
            return DN_OK;
        }
        damping = error < previous_error ? fmin(1.05 * damping, 1) : fmax(damping / 2, 1e-3);
        previous_error = error;
        for (size_t s = 0; s < solver->evaluator.state_count; s++)
            solver->trial_states[s] += damping * (solver->next_states[s] - solver->trial_states[s]);
    }
    return fail_step(solver,
                     "an implicit Euler step did not converge; increase options.interval_count or "
                     "set options.method to adaptive",
                     err);
}

static dn_status advance_to(dn_transient_solver *solver, const dn_terminal_voltages *sources,
                            double end_time, dn_error *err) {
    /* A step at the rounding level would make the extrapolation ill-conditioned. */
    if (end_time - solver->history[0].time <= 1e-13 * end_time)
        return DN_OK;
    if (solver->options.method == DN_NETWORK_ADAPTIVE)
        return advance_adaptively(solver, sources, end_time, err);
    if (solver->options.method == DN_NETWORK_FIXED)
        return take_fixed_step(solver, sources, end_time, err);
    return take_euler_step(solver, sources, end_time, err);
}

dn_status dn_transient_solver_advance(dn_transient_solver *solver,
                                      const dn_terminal_voltages *sources, double end_time,
                                      dn_error *err) {
    return advance_to(solver, sources, end_time - solver->time_origin, err);
}

dn_status dn_transient_solver_hold_voltages(dn_transient_solver *solver, const double *voltages,
                                            double duration, dn_error *err) {
    DN_TRY(dn_transient_solver_set_voltages(solver, voltages, err));
    return advance_to(solver, NULL, duration, err);
}

double dn_transient_solver_read_probe(const dn_transient_solver *solver, dn_network_probe probe) {
    const dn_nodal_solver *nodal = &solver->nodal;
    size_t i = probe.index;
    switch (probe.quantity) {
    case DN_NODE_VOLTAGE:
        return nodal->potentials[nodal->matrix.node_indices[i]];
    case DN_NODE_CURRENT:
        return nodal->node_currents[nodal->matrix.node_indices[i]];
    case DN_BRANCH_VOLTAGE:
        return nodal->voltages[i];
    case DN_BRANCH_CURRENT:
        return nodal->currents[i];
    default: /* v/i is inaccurate near 0 V, where its limit is 1 / (dI/dV) */
        return fabs(nodal->voltages[i]) > 1e-8 ? nodal->voltages[i] / nodal->currents[i]
                                               : 1 / nodal->conductances[i];
    }
}

dn_network_solver_statistics dn_transient_solver_get_statistics(const dn_transient_solver *solver) {
    dn_network_solver_statistics statistics = solver->statistics;
    statistics.factorisation_count = solver->nodal.factorisation_count;
    return statistics;
}
