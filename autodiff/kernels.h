/* kernels.h: the compiled variants of the kernels, one of which is chosen at run time. */
#ifndef DN_AUTODIFF_KERNELS_H
#define DN_AUTODIFF_KERNELS_H

#include "autodiff/reverse.h"
#include "base/cpu.h"

typedef enum { DN_F32, DN_F64 } dn_precision;

/* A frame is an array [slot][stride] of float or double. Each of the first lane_count columns holds
 * one window or instance; the others pad the row to whole vectors and are unspecified. */
typedef struct {
    int stride, lane_count;
} dn_frame_shape;

/* A matrix product in each lane, for the columns from first_column up to end_column:
 *     out[row_count][row_length] = addend + factors[row_count][inner_count]
 * in[inner_count][row_length] Every element is a row of `stride` scalars, as in a frame. */
typedef struct {
    void *out;
    const void *addend, *factors, *in;
    size_t row_count, inner_count, row_length, first_column, end_column, stride;
} dn_lane_product;

enum { DN_GRAM_ALIGNMENT = 8 }; /* the doubles in the widest vector */

/* Kernels may read this many scalars past the last parameter. */
enum { DN_PARAMETER_PADDING = 16 };

typedef struct {
    dn_precision precision;
    int vector_width; /* scalars per vector; 1 in the single-instance variants */
    void (*run)(const dn_op *ops, size_t count, const void *parameters, void *frame,
                dn_frame_shape shape);
    /* Adds the terms of one parameter block to sums[parameter][vector], summing over the `cols`
     * vectors at `frame` in each slot. NULL for a single instance. */
    void (*accumulate_terms)(const dn_gradient_term *terms, size_t count, const void *frame,
                             int stride, int cols, void *sums);
    void (*multiply_lanes)(const dn_lane_product *product); /* NULL for a single instance */
    /* Adds rows' rows, for rows[row_count][stride], to the lower triangle of the first `width` rows
     * of gram[stride][stride]; its other elements are unspecified. `stride` is a multiple of
     * DN_GRAM_ALIGNMENT. Only for DN_F64, and NULL for a single instance. */
    void (*accumulate_gram)(const void *rows, size_t row_count, size_t width, size_t stride,
                            void *gram);
} dn_kernels;

/* X(isa) for each instruction set that this build has code for, in the order of dn_isa. */
#ifdef __x86_64__
#define DN_BUILT_ISAS(X) X(plain) X(avx2) X(avx512)
#else
#define DN_BUILT_ISAS(X) X(plain)
#endif

/* Build the tables, indexed [isa][precision][is_single_instance], of the `type` objects that a
 * *.simd.c file exports. */
#define DN_DECLARE_VARIANTS(type, isa)                                                             \
    extern const type type##_f32_lanes_##isa, type##_f32_single_##isa, type##_f64_lanes_##isa,     \
        type##_f64_single_##isa;
#define DN_VARIANT_ROW(type, isa)                                                                  \
    {{&type##_f32_lanes_##isa, &type##_f32_single_##isa},                                          \
     {&type##_f64_lanes_##isa, &type##_f64_single_##isa}},

/* `isa` must be supported. */
const dn_kernels *dn_get_kernels(dn_isa isa, dn_precision precision, bool is_single_instance);

#endif
