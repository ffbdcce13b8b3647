/* variant.h: sets up a *.simd.c file for the precision and layout that it is being compiled for. */
#ifndef DN_AUTODIFF_KERNELS_VARIANT_H
#define DN_AUTODIFF_KERNELS_VARIANT_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#define RT_FLOAT DN_FLOAT
#define RT_INLINE static inline __attribute__((always_inline))
#define RT_RESTRICT restrict
#if DN_SINGLE_INSTANCE || defined(DN_SCALAR_LOOPS)
#define RT_SIMD_LOOP _Pragma("omp simd")
#else
#define RT_SIMD_LOOP
#endif

#if RT_FLOAT
typedef float rt_real;
#else
typedef double rt_real;
#endif

#if DN_SINGLE_INSTANCE
#include "autodiff/kernels/scalar.inc"
enum { VECTOR_WIDTH = 1 };
#else
#include "autodiff/kernels/vector.inc"
enum { VECTOR_WIDTH = RT_VECTOR_BYTES / sizeof(rt_real) };
#endif

/* Calls F(lanes) with a compile-time constant for common lane counts, so that loops unroll. */
#if DN_SINGLE_INSTANCE
#define DN_DISPATCH_LANE_COUNT(lanes, F) F(1)
#elif !defined(__AVX2__) || defined(__SANITIZE_ADDRESS__) /* saves compile time */
#define DN_DISPATCH_LANE_COUNT(lanes, F) F(lanes)
#else
#define DN_DISPATCH_LANE_COUNT(lanes, F)                                                           \
    ((lanes) == 32             ? F(32)                                                             \
     : (lanes) == 64           ? F(64)                                                             \
     : (lanes) == VECTOR_WIDTH ? F(VECTOR_WIDTH)                                                   \
                               : F(lanes))
#endif

#define DN_PASTE_TOKENS(prefix, variant) prefix##_##variant
#define DN_PASTE(prefix, variant) DN_PASTE_TOKENS(prefix, variant)
/* The name under which this compilation exports `prefix`. */
#define DN_VARIANT_SYMBOL(prefix) DN_PASTE(prefix, DN_VARIANT)

#endif
