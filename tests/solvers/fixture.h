/* fixture.h: a small random neural system and random step tables for it. */
#ifndef DN_TESTS_SOLVERS_FIXTURE_H
#define DN_TESTS_SOLVERS_FIXTURE_H

#include "base/random.h"
#include "solvers/rollout.h"

#include <criterion/criterion.h>
#include <math.h>

enum { STATE_COUNT = 3, OUTPUT_COUNT = 2, MAX_WINDOW_COUNT = 70 };

typedef struct {
    dn_system system;
    dn_arena arena;
    double *parameters;
    dn_window windows[MAX_WINDOW_COUNT];
    size_t window_count, row_count;
} fixture;

static inline dn_system create_random_system(int hidden_width) {
    dn_system s = {0};
    dn_graph *g = &s.graph;
    s.state = dn_record_input(g, STATE_COUNT);
    s.inputs = dn_record_input(g, 1);
    s.input_slope = dn_record_input(g, 1);
    dn_value layer = dn_record_layer(g, DN_OP_DENSE_TANH,
                                     dn_record_concat_pair(g, s.state, s.inputs), hidden_width);
    layer = dn_record_layer(g, DN_OP_DENSE_TANH, layer, hidden_width);
    s.derivative = dn_record_sub(g, dn_record_layer(g, DN_OP_DENSE, layer, STATE_COUNT), s.state);
    s.output = dn_record_layer(
        g, DN_OP_DENSE,
        dn_record_concat_pair(g, dn_record_concat_pair(g, s.state, s.inputs), s.input_slope),
        OUTPUT_COUNT);
    return s;
}

/* Creates windows of up to sample_count samples, 0.5 time units apart, with substep_count rows per
 * sample. */
static inline void fixture_init(fixture *f, int hidden_width, size_t window_count,
                                size_t sample_count, size_t substep_count) {
    *f = (fixture){.system = create_random_system(hidden_width), .window_count = window_count};
    dn_random random = dn_random_create_stream(7, 0);
    f->parameters = DN_NEW(&f->arena, double, f->system.graph.parameter_count);
    for (int i = 0; i < f->system.graph.parameter_count; i++)
        f->parameters[i] = dn_random_draw_normal(&random) / sqrt(hidden_width);
    dn_step_row_layout layout = dn_get_step_row_layout(&f->system);
    for (size_t w = 0; w < window_count; w++) {
        size_t row_count = (sample_count - w % 3) * substep_count;
        double *rows = DN_NEW(&f->arena, double, row_count *layout.width);
        double *initial_state = DN_NEW(&f->arena, double, STATE_COUNT);
        for (int i = 0; i < STATE_COUNT; i++)
            initial_state[i] = dn_random_draw_normal(&random);
        for (size_t k = 0; k < row_count; k++) {
            double *row = rows + k * layout.width, step_size = 0.5 / (double)substep_count;
            row[layout.step_size] = step_size;
            row[layout.start_inputs] = (double)k * step_size - (double)w / 9;
            row[layout.end_inputs] = row[layout.sample_inputs] =
                row[layout.start_inputs] + step_size;
            row[layout.input_slope] = 1;
            for (int i = 0; i < OUTPUT_COUNT && (k + 1) % substep_count == 0; i++) {
                row[layout.target + i] = dn_random_draw_normal(&random);
                row[layout.weight + i] = dn_random_draw_uniform(&random);
            }
        }
        f->windows[w] = (dn_window){rows, row_count, initial_state, NULL};
        f->row_count += row_count;
    }
}

/* The loss of a serial rollout. */
static inline double fixture_compute_loss(const fixture *f) {
    DN_SCOPED_ARENA(arena);
    dn_rollout rollout;
    cr_assert_eq(dn_rollout_init(&rollout, &f->system, &arena, NULL), DN_OK);
    double *states = DN_NEW(&arena, double, f->row_count *STATE_COUNT);
    double *outputs = DN_NEW(&arena, double, f->row_count *OUTPUT_COUNT);
    return dn_rollout_run(&rollout, f->parameters, f->windows, f->window_count, states, outputs);
}

/* d loss / d *variable by central differences. */
static inline double fixture_estimate_derivative(const fixture *f, double *variable) {
    const double step = 1e-5, original = *variable;
    *variable = original + step;
    double upper_loss = fixture_compute_loss(f);
    *variable = original - step;
    double lower_loss = fixture_compute_loss(f);
    *variable = original;
    return (upper_loss - lower_loss) / (2 * step);
}

static inline void fixture_free(fixture *f) {
    dn_graph_free(&f->system.graph);
    dn_arena_free(&f->arena);
}

#endif
