/* source_scheduler.c: splits a run into segments on which every source is smooth. */
#include "circuits/network/source_scheduler.h"

#include "dynode/error.h"

#include <math.h>

/* A sine's max_linear_step is 1/800 of its period, so this limits a step to 1/16 of the period. */
enum { MAX_STEP_MULTIPLIER = 50 };

dn_status dn_source_scheduler_open(dn_source_scheduler *scheduler, const dn_network *network,
                                   double duration, dn_error *err) {
    size_t count = network->topology.terminal_count;
    scheduler->waveforms = DN_NEW(&scheduler->arena, dn_waveform *, count);
    scheduler->left_limits = DN_NEW(&scheduler->arena, double, count);
    scheduler->right_limits = DN_NEW(&scheduler->arena, double, count);
    if (scheduler->arena.failed)
        return dn_fail_out_of_memory(err);
    scheduler->terminal_count = count;
    scheduler->duration = duration;
    scheduler->max_step = INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (!network->terminals[i].specification)
            continue;
        DN_TRY(dn_voltage_source_create_waveform(&network->terminals[i].source, duration,
                                                 &scheduler->waveforms[i], err));
        scheduler->max_step = fmin(
            scheduler->max_step,
            MAX_STEP_MULTIPLIER * dn_waveform_get_info(scheduler->waveforms[i])->max_linear_step);
    }
    return DN_OK;
}

void dn_source_scheduler_close(dn_source_scheduler *scheduler) {
    for (size_t i = 0; i < scheduler->terminal_count; i++)
        dn_waveform_destroy(scheduler->waveforms[i]);
    dn_arena_free(&scheduler->arena);
}

static void evaluate_sources(const void *context, double time, double *voltages) {
    const dn_source_scheduler *scheduler = context;
    for (size_t i = 0; i < scheduler->terminal_count; i++)
        voltages[i] = scheduler->waveforms[i] ? dn_waveform_evaluate(scheduler->waveforms[i], time,
                                                                     scheduler->segment_midpoint)
                                              : 0;
}

static void begin_segment(dn_source_scheduler *scheduler) {
    scheduler->next_breakpoint = scheduler->duration;
    for (size_t i = 0; i < scheduler->terminal_count; i++)
        if (scheduler->waveforms[i])
            scheduler->next_breakpoint =
                fmin(scheduler->next_breakpoint,
                     dn_waveform_find_next_breakpoint(
                         scheduler->waveforms[i],
                         scheduler->time + dn_source_scheduler_get_time_tolerance(scheduler)));
    scheduler->segment_midpoint = (scheduler->time + scheduler->next_breakpoint) / 2;
    evaluate_sources(scheduler, scheduler->time, scheduler->right_limits);
}

dn_status dn_source_scheduler_start(dn_source_scheduler *scheduler, dn_transient_solver *solver,
                                    dn_error *err) {
    scheduler->time = 0;
    begin_segment(scheduler);
    return dn_transient_solver_start(solver, scheduler->right_limits, err);
}

static dn_status cross_breakpoint(dn_source_scheduler *scheduler, dn_transient_solver *solver,
                                  dn_error *err) {
    evaluate_sources(scheduler, scheduler->time, scheduler->left_limits);
    begin_segment(scheduler);
    for (size_t i = 0; i < scheduler->terminal_count; i++)
        if (fabs(scheduler->right_limits[i] - scheduler->left_limits[i]) >
            1e-9 * fabs(scheduler->right_limits[i]) + 1e-12)
            return dn_transient_solver_set_voltages(solver, scheduler->right_limits, err);
    return DN_OK;
}

dn_status dn_source_scheduler_advance(dn_source_scheduler *scheduler, dn_transient_solver *solver,
                                      double time, dn_error *err) {
    const dn_terminal_voltages sources = {evaluate_sources, scheduler, scheduler->max_step};
    const double time_tolerance = dn_source_scheduler_get_time_tolerance(scheduler);
    while (scheduler->time < time) {
        scheduler->time =
            scheduler->next_breakpoint < time - time_tolerance ? scheduler->next_breakpoint : time;
        DN_TRY(dn_transient_solver_advance(solver, &sources, scheduler->time, err));
        if (scheduler->next_breakpoint <= scheduler->time + time_tolerance &&
            scheduler->time < scheduler->duration - time_tolerance)
            DN_TRY(cross_breakpoint(scheduler, solver, err));
    }
    return DN_OK;
}
