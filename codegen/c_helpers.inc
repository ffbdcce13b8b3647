#if RT_USES_MIN
RT_INLINE rt_real rt_min(rt_real limit, rt_real x) { return limit < x ? limit : x; }
#endif
#if RT_USES_MAX
RT_INLINE rt_real rt_max(rt_real limit, rt_real x) { return limit > x ? limit : x; }
#endif
#if RT_USES_ROUND
RT_INLINE rt_real rt_round(rt_real x) { return RT_FLOAT ? (rt_real)rintf((float)x) : (rt_real)rint((double)x); }
#endif
#if RT_USES_SQRT
RT_INLINE rt_real rt_sqrt(rt_real x) { return RT_FLOAT ? (rt_real)sqrtf((float)x) : (rt_real)sqrt((double)x); }
#endif
#if RT_USES_EXP
/* exp(x) - offset, as a power of two times a Pade approximant. It saturates instead of overflowing. */
RT_INLINE rt_real rt_exp_minus(rt_real x, rt_real offset) {
    const rt_real limit = RT_FLOAT ? 87 : 708, bias = RT_FLOAT ? 12582912.0F : 6755399441055744.0F, y = rt_min(limit, rt_max(-limit, x));
    rt_real_bits power = {y * (rt_real)1.4426950408889634 + bias};
    const rt_real n = power.value - bias, r = y - n * 0.693145751953125F - n * (rt_real)1.4286068203094173e-6, s = r * r;
    const rt_real odd = r + r * s * (RT_FLOAT ? 0.016666667F : (rt_real)(1.0 / 36) + s * (rt_real)(1.0 / 15120));
    const rt_real even = 1 + s * (RT_FLOAT ? 0.1F : (rt_real)(1.0 / 9) + s * (rt_real)(1.0 / 1008));
    power.bits = (power.bits + (RT_FLOAT ? 127 : 1023)) << (RT_FLOAT ? 23 : 52);
    return (power.value - offset) + power.value * (odd / (even - 0.5F * odd));
}
#endif
#if RT_USES_SINH
RT_INLINE rt_real rt_sinh(rt_real x) {
    const rt_real e = rt_exp_minus(rt_max(-x, x), 1);
    return (x < 0 ? -0.5F : 0.5F) * (e + e / (e + 1));
}
#endif
#if RT_USES_TANH
/* In float, a rational function is faster and vectorises; the integer comparison keeps it free of branches. */
RT_INLINE rt_real rt_tanh(rt_real x) {
#if RT_FLOAT && !defined(__OPTIMIZE_SIZE__)
    rt_real_bits y = {x}, limit = {9};
    const int32_t magnitude = (int32_t)(y.bits & 0x7FFFFFFF), excess = magnitude - (int32_t)limit.bits;
    y.bits -= (uint32_t)(excess > 0 && magnitude <= 0x7F800000 ? excess : 0);
    const float z = y.value * y.value, s = z * z;
    return y.value * ((1 + z * 1.338398034e-1F) + s * (3.498996156e-3F + z * 2.066126387e-5F + s * 1.341982369e-8F)) /
           ((1 + z * 4.671730182e-1F) + s * (2.589020668e-2F + z * 3.291038502e-4F + s * 7.804730107e-7F));
#else
    const rt_real e = rt_exp_minus(x + x, 1);
    return e / (e + 2);
#endif
}
#endif
#if RT_USES_ATANH
/* log((1 + z) / (1 - z)), for |z| <= 1/3. */
RT_INLINE rt_real rt_log_ratio(rt_real z) {
    rt_real sum = 0;
    RT_FOR (int odd = RT_FLOAT ? 13 : 31; odd > 0; odd -= 2) sum = sum * (z * z) + 2 / (rt_real)odd;
    return z * sum;
}
#endif
#if RT_USES_LOG
RT_INLINE rt_real rt_log(rt_real x) {
    rt_real_bits mantissa = {x}, half = {0.5F};
    const int exponent = (int)(mantissa.bits >> (RT_FLOAT ? 23 : 52)) - (RT_FLOAT ? 126 : 1022);
    mantissa.bits = (mantissa.bits << (RT_FLOAT ? 9 : 12) >> (RT_FLOAT ? 9 : 12)) | half.bits;
    const int is_small = mantissa.value < 0.7F;
    const rt_real m = is_small ? 2 * mantissa.value : mantissa.value;
    return x < 0 ? NAN : 0 * x + (rt_real)(exponent - is_small) * (rt_real)0.6931471805599453 + rt_log_ratio((m - 1) / (m + 1));
}
#endif
#if RT_USES_SOFTPLUS
RT_INLINE rt_real rt_softplus(rt_real x) {
    const rt_real positive = rt_max(0, x), tail = rt_exp_minus(x - 2 * positive, 0);
    return positive + rt_log_ratio(tail / (2 + tail));
}
#endif
#if RT_USES_LAYER
/* out = in W for W[inner][width] at w, plus the row that follows W if has_bias is set. */
RT_INLINE void rt_apply_layer(const rt_real *w, int has_bias, const rt_real *in, int inner, rt_real *out, int width) {
    RT_FOR (int j = 0; j < width; j++) out[j] = has_bias ? w[inner * width + j] : 0;
    RT_FOR (int k = 0; k < inner; k++)
        RT_FOR (int j = 0; j < width; j++) out[j] += w[k * width + j] * in[k];
}
#endif
#if RT_USES_TANH_LAYER
RT_INLINE void rt_apply_tanh(rt_real *x, int width) { for (int j = 0; j < width; j++) x[j] = rt_tanh(x[j]); }
#endif
#if RT_USES_TRANSPOSE
/* out = W in, for W[width][inner] at w. */
RT_INLINE void rt_apply_transpose(const rt_real *w, const rt_real *in, int inner, rt_real *out, int width) {
    for (int j = 0; j < width; j++) out[j] = 0;
    for (int k = 0; k < inner; k++)
        for (int j = 0; j < width; j++) out[j] += w[j * inner + k] * in[k];
}
#endif
