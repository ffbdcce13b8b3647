/* executor.h: a compiled program and its frames. Only oneDNN allocates after dn_executor_init. */
#ifndef DN_AUTODIFF_EXECUTOR_H
#define DN_AUTODIFF_EXECUTOR_H

#include "autodiff/jit/jit.h"

typedef struct {
    dn_precision precision;
    int lane_count;            /* exactly 1 selects the kernels that vectorise across neurons */
    int frame_count;           /* forward passes stored at once; 0 counts as 1 */
    const dn_kernels *kernels; /* NULL selects the widest supported instruction set */
    /* Compiles to machine code where that is faster, which pays after some thousand runs. Slots
     * other than the requested outputs are then unspecified. */
    bool uses_jit;
} dn_executor_options;

/* Not thread-safe. The struct holds no pointer to itself, so it may be moved. */
typedef struct {
    dn_program program;
    const dn_kernels *kernels;
    dn_native_function *native_functions[DN_SECTION_COUNT]; /* NULL for an interpreted section */
    dn_frame_shape shape;
    size_t real_size;
    void *parameters;
    char *frames;
    void *frame; /* the selected frame */
} dn_executor;

/* Compiles the `requested` outputs of `graph`. All buffers are allocated in `arena`. */
dn_status dn_executor_init(dn_executor *executor, const dn_graph *graph,
                           const dn_requested_outputs *requested,
                           const dn_executor_options *options, dn_arena *arena, dn_error *err);

/* Copies `parameters` and runs the invariant section in the selected frame. */
void dn_executor_set_parameters(dn_executor *executor, const double *parameters);

/* Frames overlap: the backward section of frame `index` overwrites the later frames, including
 * their invariant slots. A sweep from last to first no longer needs those, and the adjoints stay in
 * the cache. */
void dn_executor_select_frame(dn_executor *executor, size_t index);

static inline void dn_executor_run(const dn_executor *executor, dn_program_section section) {
    if (executor->native_functions[section]) {
        executor->native_functions[section](executor->frame, executor->parameters);
        return;
    }
    const size_t *offsets = executor->program.section_offsets;
    executor->kernels->run(executor->program.ops + offsets[section],
                           offsets[section + 1] - offsets[section], executor->parameters,
                           executor->frame, executor->shape);
}

/* The array [width][stride] that holds the tape's `value`; NULL for an unused input. */
void *dn_executor_get_buffer(const dn_executor *executor, dn_value value);

/* Accesses one lane of a tape value as values[width]. Setting an unused input has no effect. */
void dn_executor_set_lane(dn_executor *executor, dn_value input, int lane, const double *values);
void dn_executor_get_lane(const dn_executor *executor, dn_value result, int lane, double *values);

/* Accesses one lane of `rows`, an array [count][stride] in the executor's precision. */
void dn_executor_write_lane(const dn_executor *executor, void *rows, int lane, const double *values,
                            size_t count);
void dn_executor_read_lane(const dn_executor *executor, const void *rows, int lane, double *values,
                           size_t count);

/* Sets lane k of `input` from sources[k] + offset, for each k < lane_count. */
void dn_executor_gather_lanes(dn_executor *executor, dn_value input, const double *const *sources,
                              int lane_count, size_t offset);

/* Copies all lanes of a value to or from a buffer of dn_executor_get_value_size bytes. */
size_t dn_executor_get_value_size(const dn_executor *executor, dn_value value);
void dn_executor_save_value(const dn_executor *executor, dn_value value, void *bytes);
void dn_executor_load_value(dn_executor *executor, dn_value input, const void *bytes);

#endif
