/* validate.c: the invariants that the kernels and the runtime rely on. */
#include "model/validate.h"

#include <math.h>

static bool is_within_slots(const dn_graph *graph, dn_value value) {
    return value.slot >= 0 && value.width >= 0 && value.slot <= graph->slot_count &&
           value.width <= graph->slot_count - value.slot;
}

static bool is_written(const dn_graph *graph, const bool *written, dn_value value) {
    bool is_valid = is_within_slots(graph, value);
    for (int i = 0; is_valid && i < value.width; i++)
        is_valid = written[value.slot + i];
    return is_valid;
}

static const char *validate_op(const dn_graph *graph, const bool *written, const dn_op *op) {
    dn_value result = dn_op_get_result(op);
    if (op->width < 1 || !is_within_slots(graph, result) || dn_is_any_slot_marked(written, result))
        return "an operation writes outside its slots";
    for (int k = 0; k < DN_MAX_OPERANDS; k++)
        if (!is_written(graph, written, dn_op_get_operand(op, k)))
            return "an operation reads a slot that was not written";
    bool reads_inner = op->code == DN_OP_SUM || op->code >= DN_OP_LINEAR;
    if (op->inner < (int)reads_inner || op->inner > graph->slot_count ||
        (op->code == DN_OP_SUM && op->width != 1))
        return "an operation has an invalid shape";
    if (op->offset < 0 || op->offset + dn_op_count_parameters(op) > (size_t)graph->parameter_count)
        return "an operation reads outside the weights";
    return isfinite(op->value) ? NULL : "a constant is not finite";
}

static bool is_input(const dn_graph *graph, dn_value value) {
    for (size_t i = 0; i < graph->op_count; i++)
        if (graph->ops[i].code == DN_OP_INPUT && graph->ops[i].out == value.slot &&
            graph->ops[i].width == value.width)
            return true;
    return value.width == 0;
}

static const char *validate_interface(const dn_model *model, const bool *written) {
    const dn_system *s = &model->system;
    int inputs = (int)model->info.signals.input_count, states = s->state.width;
    int outputs = (int)model->info.signals.output_count;
    const struct {
        dn_value value;
        int width;
        bool is_optional;
    } expected[] = {{s->state, states, false},
                    {s->inputs, inputs * model->timing.tap_count, false},
                    {s->input_slope, inputs, false},
                    {s->derivative, states, false},
                    {s->output, outputs, false},
                    {s->steady_state, states, s->stepper != DN_STEPPER_EXPONENTIAL},
                    {s->log_rate, s->steady_state.width, false},
                    {s->lower_bound, states, true},
                    {s->upper_bound, states, true},
                    {model->charge, 1, true},
                    {model->conduction, model->charge.width, false}};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(expected); i++) {
        dn_value value = expected[i].value;
        if (!is_written(&s->graph, written, value) ||
            (value.width != expected[i].width && !(expected[i].is_optional && value.width == 0)))
            return "the widths of its equations do not match its signal and state counts";
    }
    if (inputs == 0 || outputs == 0 || !is_input(&s->graph, s->state) ||
        !is_input(&s->graph, s->inputs) || !is_input(&s->graph, s->input_slope) ||
        (model->states_are_taps && states != outputs * model->timing.tap_count))
        return "its state, inputs or input slope is not an input operation of the expected width";
    return NULL;
}

static const char *validate_system(const dn_model *model) {
    DN_SCOPED_ARENA(arena);
    const dn_graph *graph = &model->system.graph;
    bool *written = DN_NEW(&arena, bool, graph->slot_count);
    if (!written)
        return "out of memory during validation";
    for (size_t i = 0; i < graph->op_count; i++) {
        const char *message = validate_op(graph, written, &graph->ops[i]);
        if (message)
            return message;
        dn_mark_slots(written, dn_op_get_result(&graph->ops[i]));
    }
    return validate_interface(model, written);
}

static bool are_scalings_valid(const dn_scaling *scalings, size_t count) {
    bool is_valid = true;
    for (size_t i = 0; i < count; i++)
        is_valid &= isfinite(scalings[i].offset) && isnormal(scalings[i].scale);
    return is_valid;
}

const char *dn_validate_model(const dn_model *model) {
    const dn_model_info *info = &model->info;
    const dn_timing *timing = &model->timing;
    for (size_t i = 0; i < info->parameter_count; i++)
        if (!isfinite(model->params[i]))
            return "a weight is not finite";
    for (size_t i = 0; i < info->state_count; i++)
        if (!isfinite(model->states[i].initial))
            return "the initial state is not finite";
    if (!are_scalings_valid(model->input_scalings, info->signals.input_count) ||
        !are_scalings_valid(model->output_scalings, info->signals.output_count))
        return "a signal's scale is zero or not finite";
    if (timing->tap_count < 1 || timing->tap_stride < 1 || timing->substep_count < 1 ||
        !(timing->grid_interval > 0) || !(timing->min_step > 0) || !(timing->max_step > 0) ||
        !(model->time_unit > 0))
        return "a time step or a delay is not positive";
    return validate_system(model);
}
