/* step_row.c: the layout of a row, on the tape and in memory. */
#include "solvers/step_row.h"

dn_step_row_layout dn_get_step_row_layout(const dn_system *system) {
    dn_step_row_layout layout = {.step_size = 0, .start_inputs = 1};
    layout.end_inputs = layout.start_inputs + system->inputs.width;
    layout.sample_inputs = layout.end_inputs + system->inputs.width;
    layout.input_slope = layout.sample_inputs + system->input_slope.width;
    layout.target = layout.input_slope + system->input_slope.width;
    layout.weight = layout.target + system->output.width;
    layout.width = layout.weight + system->output.width;
    return layout;
}

dn_step_row_inputs dn_record_step_row_inputs(dn_graph *graph, const dn_system *system) {
    dn_step_row_inputs row = {.step = dn_record_step_inputs(graph, system),
                              .layout = dn_get_step_row_layout(system)};
    row.sample_inputs = dn_record_input(graph, system->input_slope.width);
    row.input_slope = dn_record_input(graph, system->input_slope.width);
    row.target = dn_record_input(graph, system->output.width);
    row.weight = dn_record_input(graph, system->output.width);
    return row;
}

dn_value dn_record_step_row_output(dn_graph *graph, const dn_system *system,
                                   const dn_step_row_inputs *row, dn_value state) {
    return dn_record_system_value(
        graph, system, system->output,
        (dn_system_point){state, row->sample_inputs, row->input_slope, row->step.dropout_mask});
}

dn_value dn_record_step_row_residual(dn_graph *graph, const dn_step_row_inputs *row,
                                     dn_value output) {
    return dn_record_mul(graph, row->weight, dn_record_sub(graph, output, row->target));
}

void dn_load_step_rows(dn_executor *executor, const dn_step_row_inputs *row,
                       const double *const *sources, int lane_count) {
    dn_executor_gather_lanes(executor, row->step.step_size, sources, lane_count,
                             row->layout.step_size);
    dn_executor_gather_lanes(executor, row->step.start_inputs, sources, lane_count,
                             row->layout.start_inputs);
    dn_executor_gather_lanes(executor, row->step.end_inputs, sources, lane_count,
                             row->layout.end_inputs);
    dn_executor_gather_lanes(executor, row->sample_inputs, sources, lane_count,
                             row->layout.sample_inputs);
    dn_executor_gather_lanes(executor, row->input_slope, sources, lane_count,
                             row->layout.input_slope);
    dn_executor_gather_lanes(executor, row->target, sources, lane_count, row->layout.target);
    dn_executor_gather_lanes(executor, row->weight, sources, lane_count, row->layout.weight);
}
