/* runtime.simd.c: starting and stepping the instances of a runner, for one variant of the kernels.
 */
#include "runtime/runner.h"

#define DN_SCALAR_LOOPS
#include "autodiff/kernels/variant.h"
#include "runtime/delay_line.h"

#include "autodiff/kernels/math.inc"
#include "runtime/controlled_step.inc"

/* Every array has a row for each signal or state, and lane_count values in each row. */
typedef struct {
    const dn_compiled_model *compiled;
    ptrdiff_t instance_count, lane_count; /* the surplus lanes are padding */
    int state_count, input_count, output_count;
    rt_real per_second; /* model time units per second */
    rt_timing timing;
    rt_clock clock;
    rt_real *state, *carry;
    rt_real *history;               /* of the delay line; it starts with the last inputs */
    rt_real *speed, *gain, *offset; /* instance parameters; speed is 1 / time_scale */
    rt_real max_speed;
    rt_real *readout_state, *inputs, *slope, *outputs; /* in the readout's frame */
    rt_real *step_size, *start_inputs, *end_inputs, *next_state, *next_carry; /* in the stepper's */
    rt_interval interval;
} instance_block;

static void bind_stepper(instance_block *b, dn_runner *runner, const dn_runner_options *options) {
    const dn_compiled_model *compiled = b->compiled;
    const dn_executor *stepper = &compiled->stepper;
    const dn_fixed_step_function *f = &compiled->fixed_step;
    if (compiled->controls_error) {
        b->state = b->readout_state;
        b->carry = DN_NEW(&runner->arena, rt_real, b->state_count * b->lane_count);
        b->interval =
            (rt_interval){compiled,
                          b->state_count,
                          b->input_count,
                          compiled->dynamics.rate.width > 0,
                          b->timing.holds_inputs,
                          (rt_real)(options->step_tolerance > 0 ? options->step_tolerance
                                                                : DN_DEFAULT_STEP_TOLERANCE),
                          (rt_real)compiled->control.min_state_scale,
                          dn_executor_get_buffer(stepper, compiled->dynamics.state),
                          dn_executor_get_buffer(stepper, compiled->dynamics.inputs),
                          dn_executor_get_buffer(stepper, compiled->dynamics_results)};
        return;
    }
    b->state = dn_executor_get_buffer(stepper, f->state);
    b->carry = dn_executor_get_buffer(stepper, f->carry);
    b->step_size = dn_executor_get_buffer(stepper, f->step_size);
    b->start_inputs = dn_executor_get_buffer(stepper, f->start_inputs);
    b->end_inputs = dn_executor_get_buffer(stepper, f->end_inputs);
    b->next_state = dn_executor_get_buffer(stepper, f->next_state);
    b->next_carry = dn_executor_get_buffer(stepper, f->next_carry);
}

static int count_history_rows(const instance_block *b) {
    return RT_DELAY_LINE_ROWS(b->timing.tap_count, b->timing.tap_stride) * b->input_count;
}

static void create_instances(dn_runner *runner, const dn_runner_options *options) {
    dn_arena *arena = &runner->arena;
    const dn_model *model = runner->model;
    const dn_compiled_model *compiled = &runner->compiled;
    const dn_executor *readout = &compiled->readout;
    instance_block *b = runner->instances = DN_NEW(arena, instance_block, 1);
    if (!b)
        return;
    *b = (instance_block){.compiled = compiled,
                          .instance_count = (ptrdiff_t)options->instance_count,
                          .lane_count = readout->shape.stride,
                          .state_count = (int)model->info.state_count,
                          .input_count = (int)model->info.signals.input_count,
                          .output_count = (int)model->info.signals.output_count,
                          .per_second = (rt_real)(1 / model->time_unit),
                          .timing = rt_get_timing(model, options->input_interpolation),
                          .readout_state = dn_executor_get_buffer(readout, compiled->output.state),
                          .inputs = dn_executor_get_buffer(readout, compiled->output.inputs),
                          .slope = dn_executor_get_buffer(readout, compiled->output.input_slope),
                          .outputs = dn_executor_get_buffer(readout, compiled->output.outputs)};
    if (compiled->takes_single_step)
        b->timing.max_step = INFINITY;
    bind_stepper(b, runner, options);
    b->history = DN_NEW(arena, rt_real, count_history_rows(b) * b->lane_count);
    b->speed = DN_NEW(arena, rt_real, b->lane_count);
    b->gain = DN_NEW(arena, rt_real, b->lane_count);
    b->offset = DN_NEW(arena, rt_real, b->lane_count);
    for (ptrdiff_t lane = 0; !arena->failed && lane < b->lane_count; lane++) {
        dn_instance_parameters instance = {1, 1, 0};
        if (options->instance_parameters)
            instance = options->instance_parameters[lane < b->instance_count ? lane : 0];
        b->speed[lane] = (rt_real)(1 / instance.time_scale);
        b->gain[lane] = (rt_real)instance.gain;
        b->offset[lane] = (rt_real)instance.offset;
        b->max_speed = b->speed[lane] > b->max_speed ? b->speed[lane] : b->max_speed;
    }
}

/* The sizes that the stepping functions receive as constants where they are common. */
typedef struct {
    ptrdiff_t instance_count, lane_count;
    int input_count;
} block_shape;

RT_INLINE block_shape get_shape(const instance_block *b) {
    return (block_shape){DN_SINGLE_INSTANCE ? 1 : b->instance_count,
                         DN_SINGLE_INSTANCE ? 1 : b->lane_count, b->input_count};
}

static void load_rows(const instance_block *b, rt_real *to, const double *from, int row_count) {
    const block_shape shape = get_shape(b);
    for (ptrdiff_t row = 0; row < row_count; row++)
        for (ptrdiff_t i = 0; i < shape.instance_count; i++)
            to[row * shape.lane_count + i] = (rt_real)from[row * shape.instance_count + i];
}

static void store_rows(const instance_block *b, double *to, const rt_real *from, int row_count) {
    const block_shape shape = get_shape(b);
    for (ptrdiff_t row = 0; row < row_count; row++)
        for (ptrdiff_t i = 0; i < shape.instance_count; i++)
            to[row * shape.instance_count + i] = from[row * shape.lane_count + i];
}

RT_INLINE void copy_states(const instance_block *b, block_shape shape, rt_real *to,
                           const rt_real *from) {
    for (ptrdiff_t i = 0; to != from && i < b->state_count; i++)
        rt_copy_values(to + i * shape.lane_count, from + i * shape.lane_count, shape.lane_count);
}

/* Loads the inputs into the readout's frame, and returns their delay line. */
RT_INLINE rt_delay_line load_inputs(instance_block *b, block_shape shape, const double *inputs) {
    rt_real *destination = b->inputs;
    const rt_real *offset = b->offset;
    for (ptrdiff_t i = 0; i < shape.input_count; i++) {
        RT_SIMD_LOOP for (ptrdiff_t lane = 0; lane < shape.instance_count; lane++)
            destination[i * shape.lane_count + lane] =
                (rt_real)inputs[i * shape.instance_count + lane] + (i == 0 ? offset[lane] : 0);
    }
    return (rt_delay_line){&b->timing, &b->clock, b->history, shape.input_count * shape.lane_count};
}

RT_INLINE void compute_outputs(const instance_block *b, block_shape shape, double *outputs) {
    const rt_real *results = b->outputs, *gain = b->gain;
    copy_states(b, shape, b->readout_state, b->state);
    dn_executor_run(&b->compiled->readout, DN_SECTION_FORWARD);
    for (ptrdiff_t i = 0; i < b->output_count; i++) {
        RT_SIMD_LOOP for (ptrdiff_t lane = 0; lane < shape.instance_count; lane++)
            outputs[i * shape.instance_count + lane] =
                gain[lane] * results[i * shape.lane_count + lane];
    }
}

static void get_state(const dn_runner *runner, double *state) {
    const instance_block *b = runner->instances;
    store_rows(b, state, b->state, b->state_count);
}

static void set_state(dn_runner *runner, const double *state) {
    const instance_block *b = runner->instances;
    load_rows(b, b->state, state, b->state_count);
    for (ptrdiff_t i = 0; i < b->state_count * b->lane_count; i++)
        b->carry[i] = 0;
}

static void start_instances(dn_runner *runner, const double *state, const double *inputs,
                            double *outputs) {
    instance_block *b = runner->instances;
    const block_shape shape = get_shape(b);
    for (ptrdiff_t i = 0; i < b->state_count * b->lane_count; i++) {
        b->state[i] = (rt_real)runner->model->states[i / b->lane_count].initial;
        b->carry[i] = 0;
    }
    if (state)
        set_state(runner, state);
    const rt_delay_line line = load_inputs(b, shape, inputs);
    rt_delay_line_init(line, b->inputs);
    rt_delay_line_compute_slope(line, b->inputs, 0, b->slope);
    compute_outputs(b, shape, outputs);
}

RT_INLINE void take_fixed_steps(const instance_block *b, block_shape shape, rt_delay_line line,
                                rt_real dt) {
    const long step_count = rt_count_substeps(&b->timing, dt * b->max_speed);
    const rt_real h = step_count > 1 ? dt / (rt_real)step_count : dt, *speed = b->speed;
    rt_real *step_size = b->step_size;
    RT_SIMD_LOOP for (ptrdiff_t lane = 0; lane < shape.lane_count; lane++) step_size[lane] =
        h * speed[lane];
    for (long remaining_count = step_count; remaining_count > 0; remaining_count--) {
        rt_delay_line_step(line, b->inputs, remaining_count, h * b->max_speed, b->start_inputs,
                           b->end_inputs);
        dn_executor_run(&b->compiled->stepper, DN_SECTION_FORWARD);
        copy_states(b, shape, b->state, b->next_state);
        copy_states(b, shape, b->carry, b->next_carry);
    }
}

/* Each lane has its own steps, so an instance gives the same result in any batch. */
static void take_controlled_steps(instance_block *b, rt_real dt) {
    const ptrdiff_t column_count = get_shape(b).lane_count / VECTOR_WIDTH;
    rt_interval *it = &b->interval;
    rt_vec x[RT_MAX_STATES], carry[RT_MAX_STATES];
    for (ptrdiff_t column = 0; column < column_count; column++) {
        rt_vec *states = (rt_vec *)b->state + column, *carries = (rt_vec *)b->carry + column;
        const rt_vec *from = (const rt_vec *)b->history + column,
                     *to = b->timing.holds_inputs ? from : (const rt_vec *)b->inputs + column;
        it->duration = dt * ((const rt_vec *)b->speed)[column];
        for (int i = 0; i < it->input_count; i++) {
            it->from[i] = from[i * column_count];
            it->change[i] = to[i * column_count] - it->from[i];
        }
        if (column_count == 1) {
            rt_integrate_interval(it, states, carries);
            return;
        }
        for (int i = 0; i < RT_STATES; i++)
            x[i] = states[i * column_count], carry[i] = carries[i * column_count];
        rt_integrate_interval(it, x, carry);
        for (int i = 0; i < RT_STATES; i++)
            states[i * column_count] = x[i], carries[i * column_count] = carry[i];
    }
}

RT_INLINE void step_block(instance_block *b, block_shape shape, const double *inputs,
                          double seconds, double *outputs) {
    const rt_real dt = (rt_real)seconds * b->per_second;
    const rt_delay_line line = load_inputs(b, shape, inputs);
    if (b->compiled->output_uses_slope) {
        rt_delay_line_compute_slope(line, b->inputs, dt, b->slope);
        for (ptrdiff_t i = 0; i < shape.input_count; i++) {
            RT_SIMD_LOOP for (ptrdiff_t lane = 0; lane < shape.lane_count; lane++)
                b->slope[i * shape.lane_count + lane] /= b->speed[lane];
        }
    }
    if (b->compiled->controls_error && dt > 0)
        take_controlled_steps(b, dt);
    else if (b->state_count > 0 && dt > 0)
        take_fixed_steps(b, shape, line, dt);
    rt_delay_line_commit_sample(line, b->inputs);
    compute_outputs(b, shape, outputs);
}

static void step_instances(dn_runner *runner, const double *inputs, double dt, double *outputs) {
    instance_block *b = runner->instances;
    const block_shape shape = get_shape(b);
#define STEP_ONE_INPUT(count) step_block(b, (block_shape){count, count, 1}, inputs, dt, outputs)
    if (shape.input_count == 1 && shape.instance_count == shape.lane_count)
        DN_DISPATCH_LANE_COUNT(shape.lane_count, STEP_ONE_INPUT);
    else
        step_block(b, shape, inputs, dt, outputs);
}

static size_t copy_snapshot(const dn_runner *runner, double *destination, const double *source) {
    enum { CLOCK_VALUE_COUNT = 3 };
    instance_block *b = runner->instances;
    rt_real *const arrays[] = {b->state, b->carry, b->history};
    const int row_counts[] = {b->state_count, b->state_count, count_history_rows(b)};
    const int cell_count = RT_HISTORY_CELLS(b->timing.tap_count, b->timing.tap_stride);
    if (destination) {
        destination[0] = b->clock.newest;
        destination[1] = b->clock.phase;
        destination[2] = b->clock.carry;
    } else if (source) { /* the clock indexes the history, so it is kept in range */
        b->clock = (rt_clock){source[0] >= 0 && source[0] < cell_count ? (int)source[0] : 0,
                              source[1] >= 0 && source[1] <= 1 ? (rt_real)source[1] : 0,
                              fabs(source[2]) < 1e-3 ? (rt_real)source[2] : 0};
    }
    size_t count = CLOCK_VALUE_COUNT;
    for (size_t i = 0; i < DN_ARRAY_LENGTH(arrays); i++) {
        if (destination)
            store_rows(b, destination + count, arrays[i], row_counts[i]);
        else if (source)
            load_rows(b, arrays[i], source + count, row_counts[i]);
        count += (size_t)(row_counts[i] * b->instance_count);
    }
    return count;
}

const dn_runtime DN_VARIANT_SYMBOL(dn_runtime) = {create_instances, start_instances, step_instances,
                                                  get_state,        set_state,       copy_snapshot};
