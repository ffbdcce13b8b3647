/* minibatch.c: drawing windows and dropout masks. */
#include "training/minibatch.h"

#include "dynode/error.h"

dn_system dn_copy_system_with_dropout(const dn_system *system) {
    const dn_graph *original = &system->graph;
    dn_system masked = *system;
    dn_graph *graph = &masked.graph;
    *graph = (dn_graph){.slot_count = original->slot_count,
                        .parameter_count = original->parameter_count};
    int width = 0;
    for (size_t i = 0; i < original->op_count; i++)
        width += original->ops[i].code == DN_OP_DENSE_TANH ? original->ops[i].width : 0;
    masked.dropout_mask = dn_record_input(graph, width);

    int mask = masked.dropout_mask.slot;
    for (size_t i = 0; i < original->op_count; i++) {
        dn_op op = original->ops[i];
        if (op.code == DN_OP_DENSE_TANH) {
            dn_op layer = op;
            layer.out = dn_graph_reserve_slots(graph, op.width).slot;
            dn_graph_append_op(graph, layer);
            op = (dn_op){
                .code = DN_OP_MUL, .out = op.out, .width = op.width, .a = layer.out, .b = mask};
            mask += op.width;
        }
        dn_graph_append_op(graph, op);
    }
    return masked;
}

const double *dn_get_state_after_row(const dn_training_context *t, size_t row) {
    if (t->model->states_are_taps)
        return t->step_table.rows + row * t->step_table.layout.width + t->step_table.layout.target;
    return t->states + row * t->model->info.state_count;
}

/* A window may start only where every output is measured and none is held out. */
static bool can_start_after(const dn_training_context *t, size_t row) {
    const double *weights =
        t->step_table.rows + row * t->step_table.layout.width + t->step_table.layout.weight;
    for (int i = 0; i < t->loss_system.output.width; i++)
        if (weights[i] == 0)
            return false;
    return true;
}

dn_status dn_minibatch_sampler_init(dn_minibatch_sampler *sampler, const dn_training_context *t,
                                    const dn_adam_training *options, size_t mask_width,
                                    dn_arena *arena, dn_error *err) {
    *sampler = (dn_minibatch_sampler){.context = t, .options = *options, .mask_width = mask_width};
    sampler->random = dn_random_create_stream(options->seed, options->iteration_count);
    sampler->start_rows = DN_NEW(arena, size_t, t->step_table.row_count);
    sampler->masks = DN_NEW(arena, double, options->batch_size *mask_width);
    sampler->windows = DN_NEW(arena, dn_window, options->batch_size);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    for (size_t p = 0, first_row = 0; p < t->segments.count;
         first_row += t->step_table.windows[p++].row_count) {
        const dn_trace *trace = &t->segments.items[p].trace;
        if (trace->length <= options->window_length)
            return dn_fail(err, DN_ERR_DATA,
                           "%s: has %zu samples, too few for options.window_length=%zu",
                           trace->source, trace->length, options->window_length);
        for (size_t row = first_row;
             row + options->window_length < first_row + t->step_table.windows[p].row_count; row++)
            if (can_start_after(t, row))
                sampler->start_rows[sampler->start_row_count++] = row;
    }
    if (sampler->start_row_count == 0)
        return dn_fail(err, DN_ERR_DATA, "%s: too many samples are missing for any window to start",
                       t->model->info.provenance.source_names);
    sampler->drawn_count = sampler->start_row_count;
    return DN_OK;
}

void dn_minibatch_sampler_draw(dn_minibatch_sampler *sampler) {
    const dn_step_table *table = &sampler->context->step_table;
    for (size_t w = 0; w < sampler->options.batch_size; w++) {
        if (sampler->drawn_count == sampler->start_row_count) {
            dn_random_shuffle(&sampler->random, sampler->start_rows, sampler->start_row_count);
            sampler->drawn_count = 0;
        }
        size_t row = sampler->start_rows[sampler->drawn_count++];
        /* The mask is constant over the window; otherwise the adjoint would not be its gradient. */
        double *mask = sampler->masks + w * sampler->mask_width;
        for (size_t i = 0; i < sampler->mask_width; i++)
            mask[i] = dn_random_draw_uniform(&sampler->random) < sampler->options.dropout
                          ? 0
                          : 1 / (1 - sampler->options.dropout);
        sampler->windows[w] = (dn_window){table->rows + (row + 1) * table->layout.width,
                                          sampler->options.window_length,
                                          dn_get_state_after_row(sampler->context, row), mask};
    }
}
