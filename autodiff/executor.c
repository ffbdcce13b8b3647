/* executor.c: frame allocation, and copying values into and out of frames. */
#include "autodiff/executor.h"

#include "dynode/error.h"

#include <string.h>

static size_t get_row_size(const dn_executor *executor) {
    return executor->shape.stride * executor->real_size;
}

dn_status dn_executor_init(dn_executor *executor, const dn_graph *graph,
                           const dn_requested_outputs *requested,
                           const dn_executor_options *options, dn_arena *arena, dn_error *err) {
    *executor = (dn_executor){.kernels = options->kernels};
    if (!executor->kernels) {
        dn_isa isa;
        DN_TRY(dn_isa_select(&isa, err));
        bool is_single_instance = options->lane_count == 1 && !requested->terms;
        executor->kernels = dn_get_kernels(isa, options->precision, is_single_instance);
    }
    const dn_program *program = &executor->program;
    DN_TRY(dn_program_compile(graph, requested, arena, &executor->program, err));

    int vector_width = executor->kernels->vector_width;
    executor->shape =
        (dn_frame_shape){(options->lane_count + vector_width - 1) / vector_width * vector_width,
                         options->lane_count};
    executor->real_size = executor->kernels->precision == DN_F32 ? sizeof(float) : sizeof(double);
    /* Rows that are a multiple of 1 KiB apart would compete for a few sets of the cache. */
    if (!requested->terms && executor->shape.stride == options->lane_count &&
        get_row_size(executor) % 1024 == 0)
        executor->shape.stride += vector_width;
    size_t extra_frame_count = options->frame_count > 1 ? options->frame_count - 1 : 0;
    executor->parameters = dn_arena_allocate(arena, program->parameter_count + DN_PARAMETER_PADDING,
                                             executor->real_size);
    executor->frame = executor->frames = dn_arena_allocate(
        arena, extra_frame_count * program->forward_slot_count + program->slot_count,
        get_row_size(executor));
    for (int section = DN_SECTION_FORWARD; options->uses_jit && section < DN_SECTION_COUNT;
         section++)
        executor->native_functions[section] = dn_jit_compile(
            program, section, requested, executor->kernels, executor->shape.stride, arena);
    return arena->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

static void scatter_values(const dn_executor *executor, void *destination, size_t first,
                           size_t stride, const double *values, size_t count) {
    if (executor->kernels->precision == DN_F32)
        for (size_t i = 0; i < count; i++)
            ((float *)destination)[first + i * stride] = (float)values[i];
    else
        for (size_t i = 0; i < count; i++)
            ((double *)destination)[first + i * stride] = values[i];
}

void dn_executor_set_parameters(dn_executor *executor, const double *parameters) {
    scatter_values(executor, executor->parameters, 0, 1, parameters,
                   executor->program.parameter_count);
    dn_executor_run(executor, DN_SECTION_INVARIANT);
}

void dn_executor_select_frame(dn_executor *executor, size_t index) {
    executor->frame =
        executor->frames + index * executor->program.forward_slot_count * get_row_size(executor);
}

void *dn_executor_get_buffer(const dn_executor *executor, dn_value value) {
    dn_value mapped = dn_program_map_value(&executor->program, value);
    return mapped.width ? (char *)executor->frame + mapped.slot * get_row_size(executor) : NULL;
}

void dn_executor_write_lane(const dn_executor *executor, void *rows, int lane, const double *values,
                            size_t count) {
    scatter_values(executor, rows, lane, executor->shape.stride, values, count);
}

void dn_executor_read_lane(const dn_executor *executor, const void *rows, int lane, double *values,
                           size_t count) {
    const size_t stride = executor->shape.stride;
    if (executor->kernels->precision == DN_F32)
        for (size_t i = 0; i < count; i++)
            values[i] = ((const float *)rows)[i * stride + lane];
    else
        for (size_t i = 0; i < count; i++)
            values[i] = ((const double *)rows)[i * stride + lane];
}

void dn_executor_set_lane(dn_executor *executor, dn_value input, int lane, const double *values) {
    void *buffer = dn_executor_get_buffer(executor, input);
    if (buffer)
        dn_executor_write_lane(executor, buffer, lane, values, input.width);
}

void dn_executor_get_lane(const dn_executor *executor, dn_value result, int lane, double *values) {
    const void *buffer = dn_executor_get_buffer(executor, result);
    if (buffer)
        dn_executor_read_lane(executor, buffer, lane, values, result.width);
}

void dn_executor_gather_lanes(dn_executor *executor, dn_value input, const double *const *sources,
                              int lane_count, size_t offset) {
    void *buffer = dn_executor_get_buffer(executor, input);
    for (size_t i = 0; buffer && i < (size_t)input.width; i++) {
        size_t row = i * executor->shape.stride;
        if (executor->kernels->precision == DN_F32)
            for (int lane = 0; lane < lane_count; lane++)
                ((float *)buffer)[row + lane] = (float)sources[lane][offset + i];
        else
            for (int lane = 0; lane < lane_count; lane++)
                ((double *)buffer)[row + lane] = sources[lane][offset + i];
    }
}

size_t dn_executor_get_value_size(const dn_executor *executor, dn_value value) {
    return value.width * get_row_size(executor);
}

void dn_executor_save_value(const dn_executor *executor, dn_value value, void *bytes) {
    const void *buffer = dn_executor_get_buffer(executor, value);
    if (buffer)
        memcpy(bytes, buffer, dn_executor_get_value_size(executor, value));
}

void dn_executor_load_value(dn_executor *executor, dn_value input, const void *bytes) {
    void *buffer = dn_executor_get_buffer(executor, input);
    if (buffer)
        memmove(buffer, bytes, dn_executor_get_value_size(executor, input));
}
