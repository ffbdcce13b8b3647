
/* Limits `value` to [-1, 1], and rounds it to the converter's resolution. */
static inline rt_real rt_array_quantize(rt_real value) {
    value = value > 1 ? 1 : value > -1 ? value : -1;
#if RT_USES_CONVERTER
    value = (rt_real)(long)((value + 1) * RT_HALF_SPAN + (rt_real)0.5) / RT_HALF_SPAN - 1;
#endif
    return value;
}
