#include <math.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __FAST_MATH__
#error "This model requires IEEE 754 rounding: compile it without -ffast-math or -Ofast."
#endif
#if RT_FLOAT
typedef float rt_real;
typedef union { float value; uint32_t bits; } rt_real_bits;
#else
typedef double rt_real;
typedef union { double value; uint64_t bits; } rt_real_bits;
#endif
#if defined(__GNUC__) && __GNUC__ >= 8 && defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
#define RT_INLINE static inline __attribute__((always_inline))
#define RT_FOR _Pragma("GCC unroll 8") for
#else
#define RT_INLINE static inline
#define RT_FOR for
#endif
