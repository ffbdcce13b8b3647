/* kernels.simd.c: the interpreter loop for one precision, layout and instruction set. */
#include "autodiff/kernels.h"

#include "autodiff/kernels/variant.h"

#include <dnnl.h>

typedef dn_op rt_op;

#include "autodiff/kernels/math.inc"
#include "autodiff/kernels/ops.inc"

#include "autodiff/kernels/layers.inc"

RT_KERNEL(input) { (void)op, (void)w, (void)m, (void)cols; }

#if DN_SINGLE_INSTANCE
#define accumulate_terms NULL
#define multiply_lanes NULL
#define accumulate_gram NULL
#define RT_HAS_VECTORS
#include "autodiff/kernels/neuron_vectorised.inc"
#define run_layer(op, w, m, shape, flags) rt_compute_neuron_layer(op, w, m, flags)
#else
#include "autodiff/kernels/gemm_layer.inc"
#include "autodiff/kernels/lane_product.inc"
#include "autodiff/kernels/outer_products.inc"
#include "autodiff/kernels/remainder_lanes.inc"
#define run_layer compute_lane_layer
#endif

/* Layers are separate functions; inlined, they would add register spills to every small
 * operation. */
#define LAYER_FUNCTION(code, name, flags)                                                          \
    static void name(const dn_op *op, const void *w, void *m, dn_frame_shape shape) {              \
        (void)shape;                                                                               \
        run_layer(op, w, m, shape, flags);                                                         \
    }
RT_LAYERS(LAYER_FUNCTION)

RT_INLINE void run_small_op(const dn_op *op, const void *parameters, void *frame, ptrdiff_t cols) {
    switch (op->code) {
#define SMALL_CASE(code, name, operands)                                                           \
    case DN_OP_##code:                                                                             \
        rt_op_##name(op, parameters, frame, cols);                                                 \
        break;
        DN_SMALL_OPS(SMALL_CASE)
    default:
        __builtin_unreachable();
    }
}

/* The identical branches make the compiler specialise the most common widths, for which the loop
 * overhead would exceed the arithmetic. */
/* NOLINTBEGIN(bugprone-branch-clone) */
RT_INLINE void run_ops(const dn_op *ops, size_t count, const void *parameters, void *frame,
                       dn_frame_shape shape, ptrdiff_t cols) {
#define LAYER_ROW(code, name, flags) [DN_OP_##code - DN_OP_LINEAR] = (name),
    static void (*const layers[])(const dn_op *, const void *, void *,
                                  dn_frame_shape) = {RT_LAYERS(LAYER_ROW)};
    for (const dn_op *op = ops; op < ops + count; op++) {
        if (op->code >= DN_OP_LINEAR)
            layers[op->code - DN_OP_LINEAR](op, parameters, frame, shape);
        else if (op->width == 1 && __builtin_constant_p(cols))
            run_small_op(op, parameters, frame, cols);
        else if (DN_SINGLE_INSTANCE && op->width == 2)
            run_small_op(op, parameters, frame, cols);
        else if (DN_SINGLE_INSTANCE && op->width == 3)
            run_small_op(op, parameters, frame, cols);
        else if (DN_SINGLE_INSTANCE && op->width == 4)
            run_small_op(op, parameters, frame, cols);
        else
            run_small_op(op, parameters, frame, cols);
    }
}
/* NOLINTEND(bugprone-branch-clone) */

static void run_kernels(const dn_op *ops, size_t count, const void *parameters, void *frame,
                        dn_frame_shape shape) {
#define RUN(lanes) run_ops(ops, count, parameters, frame, shape, (lanes) / VECTOR_WIDTH)
    DN_DISPATCH_LANE_COUNT(shape.stride, RUN);
}

const dn_kernels DN_VARIANT_SYMBOL(dn_kernels) = {
    DN_FLOAT ? DN_F32 : DN_F64, VECTOR_WIDTH,   run_kernels,
    accumulate_terms,           multiply_lanes, accumulate_gram};
