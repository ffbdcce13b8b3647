/* Single-instance layout: a slot is a scalar, and layers vectorise across their neurons. */
typedef rt_real rt_vec;
#if RT_FLOAT
typedef uint32_t rt_bits;
#else
typedef uint64_t rt_bits;
#endif
typedef union {
    rt_vec number;
    rt_bits bits;
} rt_bit_cast;

RT_INLINE rt_vec rt_splat(rt_real x) { return x; }
RT_INLINE rt_vec rt_select_if_positive(rt_vec condition, rt_vec if_true, rt_vec if_false) {
    return condition > 0 ? if_true : if_false;
}
RT_INLINE rt_vec rt_select_min(rt_vec limit, rt_vec x) { return limit < x ? limit : x; }
RT_INLINE rt_vec rt_select_max(rt_vec limit, rt_vec x) { return limit > x ? limit : x; }

RT_INLINE rt_vec rt_sqrt(rt_vec x) {
#if RT_FLOAT
    return sqrtf(x);
#else
    return sqrt(x);
#endif
}

RT_INLINE rt_bits rt_to_bits(rt_vec x) {
    rt_bit_cast cast;
    cast.number = x;
    return cast.bits;
}

RT_INLINE rt_vec rt_from_bits(rt_bits bits) {
    rt_bit_cast cast;
    cast.bits = bits;
    return cast.number;
}

/* The maximum size of a layer tile: neurons, and vectors per neuron. */
#define RT_TILE_ROWS(cols) 64
#define RT_TILE_COLS 1
/* A narrow tile uses two accumulators per sum to hide the latency of addition. */
#define RT_TILE_CHAINS(rows) ((rows) <= 16 ? 2 : 1)
#define RT_UNROLL
#define RT_INTERLEAVE
#define RT_PREFETCH(slots, count)
