/* design.c: checking the limits of a design, and turning the search's result into traces. */
#include "analysis/design/search.h"
#include "analysis/ensemble.h"
#include "analysis/probe.h"

#include "datasets/stimulus_timing.h"

#include <math.h>
#include <stdio.h>

enum { MAX_GRID_LENGTH = 1000, DEFAULT_EDGE_SAMPLES = 3, MAX_REDUCTION_COUNT = 100 };

static dn_status check_options(const dn_model *model, const dn_design_options *o, dn_error *err) {
    const dn_model_info *info = &model->info;
    if (!(info->outputs[0].residual_rms > 0 && isfinite(info->scores.held_out)))
        return dn_fail(err, DN_ERR_ARG, "a design requires a model that was fitted to traces");
    if (info->is_speed_assumed)
        return dn_fail(err, DN_ERR_ARG,
                       "the model's training data had no time axis, so it cannot time a waveform; "
                       "refit it with their sample interval");
    if (!(o->min_input < o->max_input && isfinite(o->max_input - o->min_input)))
        return dn_fail(err, DN_ERR_ARG,
                       "options.min_input=%g must be finite and below options.max_input=%g",
                       o->min_input, o->max_input);
    const double sample_count = o->duration / o->sample_interval;
    if (!(o->sample_interval > 0 && sample_count >= DN_MIN_DESIGN_SAMPLES - 1e-6 &&
          sample_count <= DN_MAX_DESIGN_SAMPLES + 1e-3))
        return dn_fail(err, DN_ERR_ARG,
                       "options.duration=%g s at options.sample_interval=%g s gives %.4g samples, "
                       "outside [%d, %d]",
                       o->duration, o->sample_interval, sample_count, DN_MIN_DESIGN_SAMPLES,
                       DN_MAX_DESIGN_SAMPLES);
    if (!(o->max_slew_rate >= 0 && o->max_output >= 0))
        return dn_fail(err, DN_ERR_ARG,
                       "options.max_slew_rate=%g and options.max_output=%g must not be negative",
                       o->max_slew_rate, o->max_output);
    if (o->target)
        DN_TRY(dn_model_check_traces(model, o->target, false, err));
    for (size_t t = 0; o->target && t < o->target->count; t++)
        if (!o->target->traces[t].time || o->target->traces[t].length == 0)
            return dn_fail(err, DN_ERR_DATA, "%s: options.target requires samples with a time axis",
                           o->target->traces[t].source);
    return DN_OK;
}

/* The largest magnitude of output 0 that the ensemble predicts, below and above the rest level. */
static dn_status predict_peaks(const dn_model *model, const dn_traces *stimulus, double rest,
                               double peaks[2], dn_error *err) {
    peaks[0] = peaks[1] = 0;
    for (const dn_model *member = model; member;
         member = dn_find_comparable_member(model, member)) {
        DN_SCOPED_TRACES(response);
        if (dn_is_too_slow_to_design(member, stimulus->traces->time[stimulus->traces->length - 1]))
            continue;
        DN_TRY(dn_simulate(member, stimulus,
                           &(dn_simulate_options){.input_interpolation = DN_INTERPOLATION_LINEAR},
                           &response, err));
        const dn_trace *trace = response.traces;
        for (size_t k = 0; k < trace->length; k++) {
            const double level = trace->inputs[0][k] != rest || k == 0 ? trace->inputs[0][k]
                                                                       : trace->inputs[0][k - 1];
            if (level <= rest)
                peaks[0] = fmax(peaks[0], fabs(trace->outputs[0][k]));
            if (level >= rest)
                peaks[1] = fmax(peaks[1], fabs(trace->outputs[0][k]));
        }
    }
    return DN_OK;
}

/* Scales each side of the rest level down until no prediction exceeds options->max_output.
 * Multiplies factors[2] by the scales, and stores the remaining peak. */
static dn_status limit_output(const dn_model *model, const dn_design_options *options, double rest,
                              dn_traces *stimulus, double factors[2], double *peak, dn_error *err) {
    const dn_trace *trace = stimulus->traces;
    for (int reduction = 0; reduction < MAX_REDUCTION_COUNT; reduction++) {
        double peaks[2], scales[2];
        DN_TRY(predict_peaks(model, stimulus, rest, peaks, err));
        *peak = fmax(peaks[0], peaks[1]);
        if (options->max_output == 0 || *peak <= options->max_output)
            return DN_OK;
        for (int side = 0; side < 2; side++) /* small steps, as the output may be exponential */
            factors[side] *= scales[side] =
                peaks[side] > options->max_output
                    ? fmax(fmin(pow(options->max_output / peaks[side], 0.25), 0.97), 0.8)
                    : 1;
        for (double *level = trace->inputs[0]; level < trace->inputs[0] + trace->length; level++)
            *level = rest + (*level - rest) * scales[*level > rest];
    }
    return dn_fail(err, DN_ERR_ARG,
                   "options.max_output=%g is below the %g that the model predicts near rest",
                   options->max_output, *peak);
}

/* Narrows the range to what a typical waveform may use, so that the search keeps the limit. */
static dn_status narrow_range(const dn_model *model, const dn_design_options *options,
                              dn_traces *grid, dn_waveform_limits *limits, dn_error *err) {
    dn_design_candidate candidate;
    for (size_t i = 0; i < DN_MAX_DESIGN_SEGMENTS;
         i++) /* holds at both ends, and steps between them */
        candidate.segments[i] =
            (dn_design_segment){i % 2 ? limits->minimum : limits->maximum, limits->length / 5};
    dn_render_design_candidate(limits, &candidate, grid->traces->inputs[0], 1);
    double factors[] = {1, 1};
    DN_TRY(limit_output(model, options, limits->rest, grid, factors, &(double){0}, err));
    limits->minimum =
        fmax(limits->minimum, limits->rest + (limits->minimum - limits->rest) * factors[0]);
    limits->maximum =
        fmin(limits->maximum, limits->rest + (limits->maximum - limits->rest) * factors[1]);
    return DN_OK;
}

static dn_status append_even_trace(const dn_model *model, size_t length, double interval,
                                   dn_traces *set, dn_error *err) {
    dn_trace *trace;
    DN_TRY(dn_append_idle_trace(model, length, set, &trace, err));
    for (size_t k = 0; k < length; k++)
        trace->time[k] = (double)k * interval;
    return DN_OK;
}

/* Every stride-th sample of `waveform` is one of `grid`; those after its end are at rest. */
static void refine_grid(const dn_trace *grid, size_t stride, const dn_trace *waveform) {
    const double *levels = grid->inputs[0];
    for (size_t k = 0; k < waveform->length; k++) {
        const size_t index = k / stride < grid->length ? k / stride : grid->length - 1,
                     next = index + (index + 1 < grid->length);
        waveform->inputs[0][k] =
            levels[index] + (levels[next] - levels[index]) * (double)(k % stride) / (double)stride;
    }
}

static double find_max_rest(const dn_trace *trace, const dn_waveform_limits *limits) {
    const double band = 0.05 * (limits->maximum - limits->minimum);
    double max_duration = 0, start = NAN; /* the wait before the first pulse does not count */
    for (size_t k = 0; k < trace->length; k++)
        if (fabs(trace->inputs[0][k] - limits->rest) > band) {
            max_duration = fmax(max_duration, k ? trace->time[k - 1] - start : 0);
            start = k + 1 < trace->length ? trace->time[k + 1] : NAN;
        }
    return max_duration;
}

static dn_status store_responses(const dn_design_basis *basis, size_t stride, size_t length,
                                 dn_design *design, dn_error *err) {
    static const char *const suffixes[DN_DESIGN_COLUMN_COUNT] = {"", " low", " high",
                                                                 " with the other retention"};
    const dn_signals *signals = &basis->best->info.signals;
    design->responses.signals = (dn_signals){1, DN_DESIGN_COLUMN_COUNT, {signals->inputs[0]}};
    for (size_t i = 0; i < DN_DESIGN_COLUMN_COUNT; i++) {
        design->responses.signals.outputs[i] = signals->outputs[0];
        snprintf(design->responses.signals.outputs[i].name, DN_NAME_SIZE, "%.90s%s",
                 signals->outputs[0].name, suffixes[i]);
    }
    DN_SCOPED_ARENA(arena);
    dn_trace *trace;
    DN_TRY(dn_traces_append(&design->responses, length, "the design", &trace, err));
    double *responses = DN_NEW(&arena, double, (basis->size + 1) * length);
    if (!responses)
        return dn_fail_out_of_memory(err);
    for (size_t k = 0; k < length; k++) {
        trace->time[k] = design->waveform.traces->time[k * stride];
        trace->inputs[0][k] = design->waveform.traces->inputs[0][k * stride];
    }
    DN_TRY(dn_compute_basis_responses(
        basis, &(dn_basis_stimulus){1, length, trace->time, trace->inputs[0], .stride = 1},
        responses, err));
    const size_t variant = basis->question_ends[DN_QUESTION_STRUCTURE];
    for (size_t k = 0; k < length; k++) {
        double deviation = 0;
        for (size_t i = 0; i < basis->model_count; i++)
            deviation = hypot(deviation, responses[i * length + k]);
        const double y = responses[basis->size * length + k];
        const double values[DN_DESIGN_COLUMN_COUNT] = {y, y - 2 * deviation, y + 2 * deviation,
                                                       variant < basis->model_count
                                                           ? y + responses[variant * length + k] /
                                                                     basis->models[variant].weight
                                                           : NAN};
        for (size_t i = 0; i < DN_DESIGN_COLUMN_COUNT; i++)
            trace->outputs[i][k] = basis->output_scale * values[i];
    }
    return DN_OK;
}

dn_status dn_design_waveform(const dn_model *model, const dn_design_options *options,
                             dn_design *out, dn_error *err) {
    *out = (dn_design){0};
    DN_TRY(check_options(model, options, err));
    /* A long waveform is designed on a coarser grid. */
    const size_t length = (size_t)(options->duration / options->sample_interval * (1 + 1e-12)),
                 stride = (length + MAX_GRID_LENGTH - 1) / MAX_GRID_LENGTH;
    const double range = options->max_input - options->min_input;
    const double max_change = options->max_slew_rate > 0
                                  ? options->max_slew_rate * options->sample_interval * (1 - 1e-9)
                                  : range / DEFAULT_EDGE_SAMPLES;
    dn_waveform_limits limits = {
        (length - 1) / stride + 1, options->min_input, options->max_input,
        dn_get_rest_level(&(dn_input_info){options->min_input, options->max_input}),
        fmin(max_change * (double)stride, range)};
    DN_SCOPED_TRACES(grid);
    __attribute__((cleanup(dn_design_basis_free))) dn_design_basis basis = {0};
    DN_TRY(dn_design_basis_init(&basis, model, options, err));
    DN_TRY(append_even_trace(model, limits.length, options->sample_interval * (double)stride, &grid,
                             err));
    DN_TRY(append_even_trace(model, length, options->sample_interval, &out->waveform, err));
    if (options->max_output > 0)
        DN_TRY(narrow_range(model, options, &grid, &limits, err));
    DN_TRY(dn_search_designs(&basis, &limits, grid.traces->time, grid.traces->inputs[0], out, err));
    refine_grid(grid.traces, stride, out->waveform.traces);
    DN_TRY(limit_output(model, options, limits.rest, &out->waveform, (double[]){1, 1},
                        &out->peak_output, err));
    out->max_rest_duration = find_max_rest(out->waveform.traces, &limits);
    return store_responses(&basis, stride, limits.length, out, err);
}

void dn_design_clear(dn_design *design) {
    dn_traces_clear(&design->waveform);
    dn_traces_clear(&design->responses);
}
