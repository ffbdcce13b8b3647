/* waveform_expansion.c: each row of a table as a rest, a rectangular pulse and a read. */
#include "training/waveform_expansion.h"

#include <math.h>
#include <string.h>

static const double ASSUMED_SWEEP_INTERVAL = 1e-3, ASSUMED_PULSE_WIDTH = 1e-6; /* seconds */

/* The samples of a row. Edges take no time. A table without time has no rests. */
typedef enum { REST_END, PULSE_START, PULSE_END, READ, REST_START, PHASE_COUNT } row_phase;

dn_row_expansion dn_get_row_expansion(const dn_traces *traces) {
    dn_row_expansion expansion = {1, 0};
    for (const dn_trace *trace = traces->traces; trace < traces->traces + traces->count; trace++)
        if (trace->kind != DN_TRACE_WAVEFORM && trace->time)
            return (dn_row_expansion){PHASE_COUNT, READ};
        else if (trace->kind != DN_TRACE_WAVEFORM)
            expansion = (dn_row_expansion){READ - PULSE_START + 1, READ - PULSE_START};
    return expansion;
}

bool dn_has_unknown_timing(const dn_trace *trace) {
    return trace->kind == DN_TRACE_PULSES ? !trace->pulse_widths : !trace->time;
}

static double get_pulse_width(const dn_trace *rows, size_t k) {
    if (rows->kind != DN_TRACE_PULSES)
        return 0;
    return rows->pulse_widths && rows->pulse_widths[k] >= 0 ? rows->pulse_widths[k]
                                                            : ASSUMED_PULSE_WIDTH;
}

/* Inputs in volts are pulsed, and the first of them reads; any other input is a condition. */
static double get_table_input(const dn_trace *rows, const dn_signals *signals, size_t input,
                              size_t k, row_phase phase) {
    const bool is_pulsed = input == 0 || strcmp(signals->inputs[input].unit, "V") == 0;
    if (!is_pulsed ||
        (rows->kind == DN_TRACE_PULSES && (phase == PULSE_START || phase == PULSE_END)))
        return rows->inputs[input][k];
    return input == 0 && phase == READ ? rows->read_voltage : 0;
}

static void expand_row(const dn_trace *rows, const dn_signals *signals, dn_row_expansion expansion,
                       size_t k, dn_trace *waveform) {
    const bool is_table = rows->kind != DN_TRACE_WAVEFORM;
    const size_t first = k * expansion.sample_count;
    double time = k > 0 ? waveform->time[first - 1] : -INFINITY;
    time = rows->time ? fmax(time, rows->time[k])
           : is_table ? fmax(time, 0)
                      : (double)k * ASSUMED_SWEEP_INTERVAL;
    for (size_t j = 0; j < expansion.sample_count; j++) {
        const row_phase phase = (row_phase)(j + READ - expansion.read_offset);
        time += phase == PULSE_END ? get_pulse_width(rows, k) : 0;
        waveform->time[first + j] = time;
        for (size_t i = 0; i < signals->input_count; i++)
            waveform->inputs[i][first + j] =
                is_table ? get_table_input(rows, signals, i, k, phase) : rows->inputs[i][k];
        for (size_t i = 0; i < signals->output_count; i++)
            waveform->outputs[i][first + j] = phase == READ ? rows->outputs[i][k] : NAN;
    }
}

dn_status dn_expand_to_waveform(dn_trace *trace, const dn_signals *signals,
                                dn_row_expansion expansion, dn_arena *arena, dn_error *err) {
    if (expansion.sample_count == 1 && trace->time)
        return DN_OK;
    const dn_trace rows = *trace;
    trace->length *= expansion.sample_count;
    trace->kind = DN_TRACE_WAVEFORM;
    trace->pulse_widths = NULL;
    trace->time = DN_NEW(arena, double, trace->length);
    for (size_t i = 0; i < signals->input_count; i++)
        trace->inputs[i] = DN_NEW(arena, double, trace->length);
    for (size_t i = 0; i < signals->output_count; i++)
        trace->outputs[i] = DN_NEW(arena, double, trace->length);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    for (size_t k = 0; k < rows.length; k++)
        expand_row(&rows, signals, expansion, k, trace);
    return DN_OK;
}
