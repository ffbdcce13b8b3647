/* step_table.c: converting samples to steps and targets, with the runtime's input delay line. */
#include "training/step_table.h"

#include "dynode/error.h"

#define DN_FLOAT 0
#define DN_SINGLE_INSTANCE 1
#include "autodiff/kernels/variant.h"
#include "runtime/delay_line.h"

/* Each row costs memory and time in every iteration, so a pause must not expand to millions. */
enum { MAX_ROWS_PER_SAMPLE = 256, MAX_EXPONENTIAL_STEPS = 128 };

static double apply_scaling(dn_scaling scaling, double value) {
    return dn_round_to_float((value - scaling.offset) / scaling.scale);
}

bool dn_has_asinh_loss(const dn_model *model) {
    return model->info.outputs[0].asinh_scale > 0 && !model->states_are_taps;
}

/* factor * asinh(gain * (scaled output + shift)) */
typedef struct {
    double shift, gain, factor;
} asinh_transform;

static asinh_transform get_asinh_transform(const dn_model *model) {
    const dn_output_info *info = &model->info.outputs[0];
    double span =
        asinh(info->maximum / info->asinh_scale) - asinh(info->minimum / info->asinh_scale);
    return (asinh_transform){
        dn_round_to_float(model->output_scalings[0].offset / model->output_scalings[0].scale),
        dn_round_to_float(model->output_scalings[0].scale / info->asinh_scale),
        dn_round_to_float(3.5 / span)};
}

double dn_convert_to_decades(const dn_model *model, double error) {
    return dn_has_asinh_loss(model) ? error / (get_asinh_transform(model).factor * M_LN10) : NAN;
}

static dn_value record_asinh(dn_graph *g, asinh_transform transform, dn_value output) {
    dn_value x = dn_record_mul_constant(g, transform.gain,
                                        dn_record_add_constant(g, output, transform.shift));
    dn_value sign = dn_record_select(g, x, dn_record_constant(g, 1), dn_record_constant(g, -1));
    dn_value root =
        dn_record_unary(g, DN_OP_SQRT, dn_record_add_constant(g, dn_record_mul(g, x, x), 1));
    return dn_record_scale(g, transform.factor, sign,
                           dn_record_unary(g, DN_OP_LOG, dn_record_axpy(g, root, 1, sign, x)));
}

/* The outputs as the instrument reads them. */
static dn_value record_limited_outputs(dn_graph *g, const dn_model *model, dn_value outputs) {
    const dn_measurement_setup *setup = &model->info.setup;
    const dn_scaling scaling = model->output_scalings[0];
    if (setup->min_current == 0 && setup->max_current == 0)
        return outputs;
    dn_value current = dn_value_get_element(outputs, 0);
    if (setup->min_current != 0)
        current = dn_record_max(g, current,
                                dn_record_constant(g, apply_scaling(scaling, setup->min_current)));
    if (setup->max_current != 0)
        current = dn_record_min(g, current,
                                dn_record_constant(g, apply_scaling(scaling, setup->max_current)));
    return dn_record_concat_pair(g, current, dn_value_slice(outputs, 1, outputs.width - 1));
}

dn_system dn_create_loss_system(const dn_model *model) {
    dn_system loss_system = dn_system_copy(&model->system);
    dn_graph *g = &loss_system.graph;
    if (model->states_are_taps)
        loss_system.output = loss_system.state;
    loss_system.output = record_limited_outputs(g, model, loss_system.output);
    if (dn_has_asinh_loss(model))
        loss_system.output =
            dn_record_concat_pair(g, loss_system.output,
                                  record_asinh(g, get_asinh_transform(model),
                                               dn_value_get_element(loss_system.output, 0)));
    return loss_system;
}

static bool is_usable(const dn_segment *segment, size_t output, size_t k) {
    return !isnan(segment->trace.outputs[output][k]) &&
           !(segment->is_held_out && segment->is_held_out[k]);
}

/* The last sample at or before `time`, searching back from sample k; 0 if there is none. */
static size_t find_preceding_sample(const double *times, size_t k, double time) {
    size_t low = 0;
    for (size_t stride = 1; stride <= k && times[k] > time; stride *= 2)
        if (times[k - stride] <= time) {
            low = k - stride;
            break;
        }
    for (size_t high = k; low < high;) {
        size_t middle = (low + high + 1) / 2;
        if (times[middle] <= time)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static bool read_tap(const dn_model *model, const dn_segment *segment, size_t sample, int tap,
                     size_t output, double *value) {
    const double *times = segment->trace.time, *y = segment->trace.outputs[output];
    size_t k = sample;
    double fraction = 0;
    if (tap > 0) {
        double time =
            times[sample] - (tap * model->timing.tap_stride - 1e-4) * model->timing.grid_interval;
        k = find_preceding_sample(times, sample, time);
        fraction =
            k < sample && time > times[k] ? (time - times[k]) / (times[k + 1] - times[k]) : 0;
    }
    size_t next = fraction > 1e-3 ? k + 1 : k;
    double measured = y[k] + fraction * (y[next] - y[k]);
    bool is_valid = is_usable(segment, output, k) && is_usable(segment, output, next);
    for (size_t lag = 0; isnan(measured) && lag <= k && lag < 16; lag++)
        measured = y[k - lag];
    *value = isnan(measured) ? 0 : apply_scaling(model->output_scalings[output], measured);
    return is_valid;
}

bool dn_read_output_taps(const dn_model *model, const dn_segment *segment, size_t sample,
                         double *taps) {
    bool is_valid = true;
    for (int tap = 0; tap < model->timing.tap_count; tap++)
        for (size_t i = 0; i < model->info.signals.output_count; i++)
            is_valid &= read_tap(model, segment, sample, tap, i, taps++);
    return is_valid;
}

static void store_targets(const dn_model *model, const dn_segment *segment, size_t sample,
                          double *target, double *weight) {
    size_t count = 0;
    for (int tap = 0; tap < (model->states_are_taps ? model->timing.tap_count : 1); tap++)
        for (size_t i = 0; i < model->info.signals.output_count; i++, count++)
            weight[count] = read_tap(model, segment, sample, tap, i, &target[count]);
    if (segment->weights)
        weight[0] *= dn_round_to_float(segment->weights[sample]);
    if (model->charge.width && sample == 0)
        weight[0] = 0; /* the slope of the inputs is not known yet */
    if (dn_has_asinh_loss(model)) {
        asinh_transform transform = get_asinh_transform(model);
        target[count] = transform.factor * asinh(transform.gain * (target[0] + transform.shift));
        weight[count] = weight[0];
    }
}

static long count_steps(const dn_model *model, const rt_timing *timing, const dn_trace *trace,
                        size_t sample) {
    if (sample == 0 || model->info.state_count == 0)
        return 0;
    double interval = dn_get_sample_interval(trace, sample);
    if (model->system.stepper == DN_STEPPER_EXPONENTIAL) /* which is stable at any step */
        interval = fmin(interval, MAX_EXPONENTIAL_STEPS * model->timing.max_step);
    return rt_count_substeps(timing, interval / model->time_unit);
}

static void append_segment(dn_step_table *table, const dn_model *model, rt_delay_line delay_line,
                           const dn_segment *segment) {
    const dn_step_row_layout *layout = &table->layout;
    const dn_trace *trace = &segment->trace;
    for (size_t k = 0; k < trace->length; k++) {
        long step_count = count_steps(model, delay_line.timing, trace, k);
        double dt = k ? dn_round_to_float(dn_get_sample_interval(trace, k) / model->time_unit) : 0;
        double *row = table->rows + table->row_count * layout->width;
        table->row_count += step_count ? (size_t)step_count : 1;
        double *last_row = table->rows + (table->row_count - 1) * layout->width,
               *u = last_row + layout->sample_inputs;
        for (ptrdiff_t i = 0; i < delay_line.signal_count; i++)
            u[i] = apply_scaling(model->input_scalings[i], trace->inputs[i][k]);
        if (k == 0)
            rt_delay_line_init(delay_line, u);
        rt_delay_line_compute_slope(delay_line, u, dt, last_row + layout->input_slope);
        for (long remaining_count = step_count; remaining_count > 0;
             remaining_count--, row += layout->width) {
            row[layout->step_size] = dt / (double)step_count;
            rt_delay_line_step(delay_line, u, remaining_count, row[layout->step_size],
                               row + layout->start_inputs, row + layout->end_inputs);
        }
        rt_delay_line_commit_sample(delay_line, u);
        store_targets(model, segment, k, last_row + layout->target, last_row + layout->weight);
        table->sample_rows[table->sample_count++] = table->row_count - 1;
    }
}

static dn_status count_rows(const dn_model *model, const rt_timing *timing,
                            dn_segment_list segments, size_t *row_count, size_t *sample_count,
                            dn_error *err) {
    for (size_t p = 0; p < segments.count; p++) {
        const dn_trace *trace = &segments.items[p].trace;
        *sample_count += trace->length;
        size_t max_row_count = *row_count + trace->length * MAX_ROWS_PER_SAMPLE + 100000;
        for (size_t k = 0; k < trace->length; k++) {
            long step_count = count_steps(model, timing, trace, k);
            *row_count += step_count ? (size_t)step_count : 1;
            if (*row_count > max_row_count)
                return dn_fail(err, DN_ERR_DATA,
                               "%s: sample %zu: intervals such as this %g s are too long for a "
                               "model that must step every %g s; split the trace at its pauses",
                               trace->source, k + 1, dn_get_sample_interval(trace, k),
                               model->timing.max_step);
        }
    }
    return DN_OK;
}

dn_status dn_step_table_build(dn_step_table *table, const dn_model *model,
                              const dn_system *loss_system, dn_segment_list segments,
                              bool use_held_out, dn_arena *arena, dn_error *err) {
    DN_SCOPED_ARENA(temporary);
    const rt_timing timing = rt_get_timing(model, DN_INTERPOLATION_DEFAULT);
    size_t row_count = 0, sample_count = 0;
    DN_TRY(count_rows(model, &timing, segments, &row_count, &sample_count, err));
    *table = (dn_step_table){.layout = dn_get_step_row_layout(loss_system),
                             .window_count = segments.count};
    table->rows = dn_arena_allocate(arena, row_count, table->layout.width * sizeof(double));
    table->sample_rows = DN_NEW(arena, size_t, sample_count);
    table->is_held_out = DN_NEW(arena, bool, sample_count);
    table->windows = DN_NEW(arena, dn_window, segments.count);
    rt_delay_line delay_line = {&timing, &(rt_clock){0}, NULL, loss_system->input_slope.width};
    delay_line.memory =
        DN_NEW(&temporary, double,
               RT_DELAY_LINE_ROWS(timing.tap_count, timing.tap_stride) * delay_line.signal_count);
    if (arena->failed || temporary.failed)
        return dn_fail_out_of_memory(err);

    for (size_t p = 0; p < segments.count; p++) {
        dn_segment segment = segments.items[p];
        for (size_t k = 0; segment.is_held_out && k < segment.trace.length; k++)
            table->is_held_out[table->sample_count + k] = segment.is_held_out[k];
        segment.is_held_out = use_held_out ? NULL : segment.is_held_out;
        size_t first_row = table->row_count;
        append_segment(table, model, delay_line, &segment);
        table->windows[p] = (dn_window){.rows = table->rows + first_row * table->layout.width,
                                        .row_count = table->row_count - first_row};
    }
    return DN_OK;
}

void dn_model_set_substeps(dn_model *model, int substep_count) {
    dn_timing *timing = &model->timing;
    timing->min_step *= (double)timing->substep_count / substep_count;
    timing->max_step *= (double)timing->substep_count / substep_count;
    timing->substep_count = substep_count;
}
