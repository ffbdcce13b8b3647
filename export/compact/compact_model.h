/* compact_model.h: a model in the form that SPICE, OSDI and Verilog-A share.
 *
 *     time_unit exp(log_time_constant) d state / dt = state_residual
 *     port current or voltage = output_scale (resistive_output + time_unit d charge / dt)
 *
 * Each input is divided by its scale, and each state is its displacement from the default divided
 * by its scale. Every unknown is therefore of order 1, and a simulator's initial guess of zero is
 * the default state. */
#ifndef DN_EXPORT_COMPACT_COMPACT_MODEL_H
#define DN_EXPORT_COMPACT_COMPACT_MODEL_H

#include "export/compact/pins.h"
#include "model/drawn_states.h"

#define DN_BOLTZMANN_CONSTANT 1.380649e-23

/* The model's response to its sine stimulus, unscaled. Each array has one row per sample. */
typedef struct {
    size_t sample_count;
    double *inputs, *states, *outputs;
} dn_reference_trajectory;

typedef struct {
    double scale;
    double minimum, maximum; /* of the scaled state, in training and on the reference trajectory */
    bool is_constant;        /* on the reference trajectory */
    /* It has several equilibria at rest. Every operating point then holds it at its initial value,
     * and its log_time_constant is 0. */
    bool is_non_volatile;
    double max_rate; /* of a non-volatile state that relaxes to a steady state, per time unit; else
                        0 */
    /* The scaled state is resistance_origin + resistance_slope * (path coordinate). */
    double resistance_origin, resistance_slope;
} dn_compact_state;

enum { DN_MAX_RESISTANCE_SEGMENTS = 64 };

/* Contributes t * (linear + quadratic * t), for t = ln(resistance) - start, clamped to
 * [0, width]. */
typedef struct {
    double start, width, linear, quadratic;
} dn_resistance_segment;

/* The coordinate along a path of states, as a function of the resistance at read_voltage. */
typedef struct {
    int segment_count; /* 0 if the state does not determine a resistance */
    dn_resistance_segment segments[DN_MAX_RESISTANCE_SEGMENTS];
    double minimum, maximum; /* ohms */
} dn_resistance_table;

typedef struct {
    const dn_model *model;
    dn_pins pins;
    dn_graph graph; /* on the model's parameters */
    dn_value inputs, state;
    dn_value drain_voltage; /* V(d,s) / drain_bias if dn_lacks_drain_input, else absent */
    dn_value state_residual, resistive_output;
    /* Optional. A rate that spans decades is kept out of state_residual to condition the DC
     * equations. */
    dn_value log_time_constant;
    /* Optional: steady state - state, for each non-volatile state that has a steady state. */
    dn_value distances;
    dn_value charge; /* one element per output, or absent if no output has a charge */
    /* d current / d voltage of port 0 at a fixed state, over conductance_scale. Absent for a signal
     * block. */
    dn_value conductance;
    dn_value range_excess; /* distance beyond the trained ranges, as a fraction of their widths */
    double time_unit;      /* seconds */
    double input_scales[DN_MAX_SIGNALS], output_scales[DN_MAX_SIGNALS];
    double conductance_scale;    /* siemens */
    double fitted_noise_density; /* of port 0, in A^2/Hz; 0 if unknown */
    double drain_bias;           /* volts; 0 if the drain current is independent of V(d,s) */
    double read_voltage;
    dn_compact_state *states;
    dn_resistance_table resistance;
    dn_capacitance_definition capacitance_definition;
    double capacitance_error; /* max |dq/dv - C| as a fraction of the peak C */
    dn_reference_trajectory trajectory;
    dn_arena arena;
} dn_compact_model;

void dn_compact_model_free(dn_compact_model *compact);

/* Values of another tape at which to evaluate a compact model. */
typedef struct {
    dn_value inputs, state, drain_voltage;
} dn_compact_point;

/* Replaces `results`, values of the compact model, by their values at `point` in `graph`. */
void dn_compact_model_record(dn_graph *graph, const dn_compact_model *compact,
                             dn_compact_point point, dn_value *results, size_t result_count);

/* Returns the scaled inputs, repeated for each tap, and the scaled state at one trajectory
 * sample. */
void dn_compact_model_get_sample(const dn_compact_model *compact, size_t sample, double *inputs,
                                 double *state);

/* A drawn state is a latent value, the seed or a latch of the cycle process. It is held like a
 * non-volatile state, and its residual is its derivative. */
static inline bool dn_is_drawn_state(const dn_compact_model *compact, int state_index) {
    return state_index >= dn_count_device_states(compact->model);
}

/* Of the device's states. */
int dn_count_non_volatile_states(const dn_compact_model *compact);
/* Whether any of the device's states is non-volatile, and whether any is not. */
bool dn_has_non_volatile_state(const dn_compact_model *compact);
bool dn_has_volatile_state(const dn_compact_model *compact);

static inline bool dn_has_time_constant(const dn_compact_model *compact, int state_index) {
    return compact->log_time_constant.width && !compact->states[state_index].is_non_volatile;
}

/* Whether output 0 is a current that was fitted as d charge / dt + conduction. Such a charge is
 * multiplied by time_scale, which leaves that current unchanged; any other charge is not. */
static inline bool dn_has_fitted_charge(const dn_compact_model *compact, size_t output) {
    return output == 0 && compact->model->charge.width;
}

static inline bool dn_has_charge(const dn_compact_model *compact, size_t output) {
    return dn_has_fitted_charge(compact, output) || dn_is_charge_output(&compact->pins, output);
}

/* Whether the current can jump when a state stops, which makes the trapezoidal rule ring. */
static inline bool dn_requires_gear_method(const dn_compact_model *compact) {
    const dn_system *system = &compact->model->system;
    return compact->charge.width && (system->lower_bound.width || system->upper_bound.width ||
                                     dn_has_non_volatile_state(compact));
}

#endif
