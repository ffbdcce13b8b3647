/* Multi-instance layout: a slot is a row of vectors, with one instance in each lane. */
#if defined(__AVX512F__) || defined(DN_EMULATE_AVX512)
#define RT_VECTOR_BYTES 64
#elif defined(__AVX2__)
#define RT_VECTOR_BYTES 32
#else
#define RT_VECTOR_BYTES 16
#endif

typedef rt_real rt_vec __attribute__((vector_size(RT_VECTOR_BYTES), may_alias));
#if RT_FLOAT
typedef uint32_t rt_bits __attribute__((vector_size(RT_VECTOR_BYTES)));
#define RT_PACKED(name) name##_ps
#else
typedef uint64_t rt_bits __attribute__((vector_size(RT_VECTOR_BYTES)));
#define RT_PACKED(name) name##_pd
#endif

RT_INLINE rt_vec rt_splat(rt_real x) { return x - (rt_vec){0}; }
RT_INLINE rt_bits rt_to_bits(rt_vec x) { return (rt_bits)x; }
RT_INLINE rt_vec rt_from_bits(rt_bits bits) { return (rt_vec)bits; }

RT_INLINE rt_vec rt_select_if_positive(rt_vec condition, rt_vec if_true, rt_vec if_false) {
    rt_bits mask = (rt_bits)(condition > 0);
    return (rt_vec)((mask & (rt_bits)if_true) | (~mask & (rt_bits)if_false));
}

#ifdef __AVX2__
#include <immintrin.h>
#if RT_VECTOR_BYTES == 64
#define RT_INTRINSIC(name) RT_PACKED(_mm512_##name)
#else
#define RT_INTRINSIC(name) RT_PACKED(_mm256_##name)
#endif
RT_INLINE rt_vec rt_select_min(rt_vec limit, rt_vec x) { return RT_INTRINSIC(min)(limit, x); }
RT_INLINE rt_vec rt_select_max(rt_vec limit, rt_vec x) { return RT_INTRINSIC(max)(limit, x); }
#else
RT_INLINE rt_vec rt_select_min(rt_vec limit, rt_vec x) {
    return rt_select_if_positive(x - limit, limit, x);
}
RT_INLINE rt_vec rt_select_max(rt_vec limit, rt_vec x) {
    return rt_select_if_positive(limit - x, limit, x);
}
#endif

RT_INLINE rt_vec rt_sqrt(rt_vec x) {
    for (size_t lane = 0; lane < sizeof x / sizeof x[0]; lane++)
        x[lane] = RT_FLOAT ? (rt_real)sqrtf((float)x[lane]) : (rt_real)sqrt((double)x[lane]);
    return x;
}

/* Tiles fill the register file: 12 sums of 16 registers, or 24 of 32. */
#if RT_VECTOR_BYTES == 64
#define RT_TILE_ROWS(cols) 8
#else
#define RT_TILE_ROWS(cols) ((cols) == 3 ? 4 : (cols) == 2 ? 6 : 8)
#endif
#define RT_TILE_COLS 3
#define RT_TILE_CHAINS(rows) 1
#define RT_UNROLL _Pragma("GCC unroll 8")
#define RT_INTERLEAVE _Pragma("GCC unroll 4")
/* A stored frame is no longer cached, so its next slots are prefetched while a tile is summed. */
#define RT_PREFETCH(slots, count)                                                                  \
    for (ptrdiff_t line = 0; line < (count)*RT_VECTOR_BYTES; line += 64)                           \
    __builtin_prefetch((const char *)(slots) + line)
