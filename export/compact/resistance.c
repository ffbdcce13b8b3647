/* resistance.c: the straight path from the most to the least conductive state, and the inverse of
 * the resistance along it as quadratic segments in ln(resistance). */
#include "export/compact/resistance.h"

#include "dynode/error.h"
#include "export/compact/evaluator.h"

#include <math.h>
#include <string.h>

enum { SCAN_INTERVAL_COUNT = 32 };
static const double LOG_TOLERANCE = 2e-4, MIN_PATH_STEP = 1e-9;
static const double MIN_RESISTANCE_RATIO = 1.001, MAX_RESISTANCE_RATIO = 1e9;

/* At the evaluator's state. Infinite if the device does not conduct in the direction of the read
 * voltage. */
static double evaluate_log_resistance(dn_compact_evaluator *e) {
    const dn_compact_model *c = e->compact;
    const double conductance =
        dn_compact_evaluator_run(e)[0] * c->output_scales[0] / c->read_voltage;
    return conductance > 0 ? -log(conductance) : INFINITY;
}

static double evaluate_path(dn_compact_evaluator *e, double coordinate) {
    const dn_compact_state *states = e->compact->states;
    for (int i = 0; i < e->compact->state.width; i++)
        e->state[i] = states[i].resistance_origin + states[i].resistance_slope * coordinate;
    return evaluate_log_resistance(e);
}

/* Each programmable state runs from the end of its range that conducts more to the other end. */
static void select_path(dn_compact_model *c, dn_compact_evaluator *e) {
    const bool is_memory = dn_has_non_volatile_state(c);
    const int device_state_count = dn_count_device_states(c->model);
    for (int i = device_state_count; i < c->state.width; i++) /* the typical device and cycle */
        e->state[i] = c->states[i].resistance_origin =
            -c->model->states[i].initial / c->states[i].scale;
    for (int i = 0; i < device_state_count; i++) {
        dn_compact_state *state = &c->states[i];
        if (state->is_constant || (is_memory && !state->is_non_volatile))
            continue;
        e->state[i] = state->minimum;
        const double at_minimum = evaluate_log_resistance(e);
        e->state[i] = state->maximum;
        const bool is_rising = evaluate_log_resistance(e) > at_minimum;
        e->state[i] = 0;
        state->resistance_origin = is_rising ? state->minimum : state->maximum;
        state->resistance_slope = (is_rising ? 1 : -1) * (state->maximum - state->minimum);
    }
}

/* The volatile states of a memory cell take their steady states during a read, as in an operating
 * point, at both ends of the path. */
static dn_status settle_path(dn_compact_model *c, dn_arena *arena, dn_error *err) {
    dn_steady_state_solver solver;
    DN_TRY(dn_steady_state_solver_init(&solver, c, arena, err));
    dn_compact_evaluator *e = &solver.evaluator;
    dn_compact_evaluator_load_sample(e, 0);
    dn_compact_evaluator_set_bias(e, c->read_voltage);
    for (int end = 0; end < 2; end++) {
        for (int i = 0; i < c->state.width; i++)
            e->state[i] = c->states[i].resistance_origin + end * c->states[i].resistance_slope;
        if (!dn_solve_steady_state(&solver))
            break;
        for (int i = 0; i < c->state.width; i++)
            if (end == 0)
                c->states[i].resistance_origin = e->state[i];
            else
                c->states[i].resistance_slope = e->state[i] - c->states[i].resistance_origin;
    }
    return DN_OK;
}

/* Moves the origin of the path to its lowest resistance. Returns the remaining length. */
static double move_origin(dn_compact_model *c, dn_compact_evaluator *e) {
    double lowest = INFINITY, origin = 0;
    for (int k = 0; k <= SCAN_INTERVAL_COUNT; k++) {
        const double coordinate = (double)k / SCAN_INTERVAL_COUNT,
                     value = evaluate_path(e, coordinate);
        origin = value <= lowest ? coordinate : origin;
        lowest = fmin(lowest, value);
    }
    for (int i = 0; i < c->state.width; i++)
        c->states[i].resistance_origin += origin * c->states[i].resistance_slope;
    return 1 - origin;
}

/* Interpolates at both ends and the middle. Returns whether the result is accurate between them. */
static bool fit_segment(dn_compact_evaluator *e, double coordinate, double step,
                        dn_resistance_segment *segment) {
    const double start = evaluate_path(e, coordinate);
    const double middle = evaluate_path(e, coordinate + step / 2) - start;
    const double width = evaluate_path(e, coordinate + step) - start;
    if (!(0 < middle && middle < width && isfinite(width)))
        return false;
    const double quadratic = (step / width - step / 2 / middle) / (width - middle);
    *segment = (dn_resistance_segment){start, width, step / width - quadratic * width, quadratic};
    for (int fifth = 1; fifth < 5; fifth++) {
        const double t = width * fifth / 5;
        const double actual = evaluate_path(e, coordinate + t * (segment->linear + quadratic * t));
        if (!(fabs(actual - start - t) < LOG_TOLERANCE))
            return false;
    }
    return true;
}

/* The table ends where the resistance stops rising. */
static void fit_segments(dn_resistance_table *table, dn_compact_evaluator *e, double length) {
    table->minimum = table->maximum = exp(evaluate_path(e, 0));
    for (double coordinate = 0, step = length;
         step > MIN_PATH_STEP && table->segment_count < DN_MAX_RESISTANCE_SEGMENTS &&
         table->maximum < MAX_RESISTANCE_RATIO * table->minimum;) {
        dn_resistance_segment *segment = &table->segments[table->segment_count];
        if (fit_segment(e, coordinate, step, segment)) {
            table->segment_count++;
            table->maximum = exp(segment->start + segment->width);
            coordinate += step;
            step = fmin(2 * step, length - coordinate);
        } else {
            step *= 0.8;
        }
    }
    if (!(table->maximum > MIN_RESISTANCE_RATIO * table->minimum))
        table->segment_count = 0;
}

dn_status dn_tabulate_resistance(dn_compact_model *c, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    if (c->pins.terminals != DN_TWO_TERMINAL || dn_has_charge(c, 0) || !c->state.width ||
        c->model->timing.tap_count > 1)
        return DN_OK;
    dn_compact_evaluator evaluator;
    DN_TRY(dn_compact_evaluator_init(&evaluator, c, &c->graph, c->resistive_output, &scratch, err));
    dn_compact_evaluator_load_sample(&evaluator, 0);
    dn_compact_evaluator_set_bias(&evaluator, c->read_voltage);
    select_path(c, &evaluator);
    if (dn_has_non_volatile_state(c) && dn_has_volatile_state(c))
        DN_TRY(settle_path(c, &scratch, err));
    fit_segments(&c->resistance, &evaluator, move_origin(c, &evaluator));
    return DN_OK;
}

dn_value dn_record_resistance_state(dn_graph *g, const dn_compact_model *c, dn_value resistance,
                                    int state_index) {
    const dn_resistance_table *table = &c->resistance;
    const dn_value zero = dn_record_constant(g, 0);
    const dn_value logarithm = dn_record_unary(
        g, DN_OP_LOG, dn_record_max(g, resistance, dn_record_constant(g, table->minimum)));
    dn_value coordinate = zero;
    for (const dn_resistance_segment *s = table->segments;
         s < table->segments + table->segment_count; s++) {
        const dn_value t = dn_record_min(
            g, dn_record_max(g, dn_record_add_constant(g, logarithm, -s->start), zero),
            dn_record_constant(g, s->width));
        const dn_value slope =
            dn_record_add_constant(g, dn_record_mul_constant(g, s->quadratic, t), s->linear);
        coordinate = dn_record_add(g, coordinate, dn_record_mul(g, t, slope));
    }
    const dn_compact_state *state = &c->states[state_index];
    return dn_record_add_constant(g, dn_record_mul_constant(g, state->resistance_slope, coordinate),
                                  state->resistance_origin);
}
