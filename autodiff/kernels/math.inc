/* Branch-free elementary functions, which vectorise. They are accurate to a few ULP, and saturate
 * at a large finite value instead of overflowing. */
#define RT_NUMBER(x) ((rt_real)(x))
#if RT_FLOAT
#define RT_MANTISSA_BITS 23
#define RT_EXPONENT_BIAS 127U
#define RT_EXP_LIMIT 87
#define RT_ROUNDING_BIAS RT_NUMBER(12582912.0) /* adding this leaves an integer in the low bits */
#else
#define RT_MANTISSA_BITS 52
#define RT_EXPONENT_BIAS 1023U
#define RT_EXP_LIMIT 708
#define RT_ROUNDING_BIAS RT_NUMBER(6755399441055744.0)
#endif

RT_INLINE rt_vec rt_clamp_magnitude(rt_real limit, rt_vec x) {
    return rt_select_max(rt_splat(-limit), rt_select_min(rt_splat(limit), x));
}

/* exp(x) = power (even + odd) / (even - odd): a power of two times a Pade approximant. */
typedef struct {
    rt_vec power, even, odd;
} rt_exp_parts;

RT_INLINE rt_exp_parts rt_split_exp(rt_vec argument) {
    rt_vec x = rt_clamp_magnitude(RT_EXP_LIMIT, argument);
    rt_vec shifted = x * RT_NUMBER(1.4426950408889634) + RT_ROUNDING_BIAS;
    rt_vec n = shifted - RT_ROUNDING_BIAS;
    rt_vec r = (x - n * RT_NUMBER(0.693145751953125)) - n * RT_NUMBER(1.4286068203094173e-6);
    rt_vec r2 = r * r;
    rt_exp_parts parts;
    parts.power = rt_from_bits((rt_to_bits(shifted) + RT_EXPONENT_BIAS) << RT_MANTISSA_BITS);
#if RT_FLOAT
    parts.even = 1 + r2 * RT_NUMBER(0.1);
    parts.odd = r * (RT_NUMBER(0.5) + r2 * RT_NUMBER(1.0 / 120));
#else
    parts.even = 1 + r2 * (1.0 / 9 + r2 * (1.0 / 1008));
    parts.odd = r * (0.5 + r2 * (1.0 / 72 + r2 * (1.0 / 30240)));
#endif
    return parts;
}

RT_INLINE rt_vec rt_exp(rt_vec x) {
    rt_exp_parts p = rt_split_exp(x);
    return p.power * (p.even + p.odd) / (p.even - p.odd);
}

RT_INLINE rt_vec rt_expm1(rt_vec x) {
    rt_exp_parts p = rt_split_exp(x);
    return ((p.power - 1) * p.even + (p.power + 1) * p.odd) / (p.even - p.odd);
}

/* For exp(x) = a / b, sinh(x) = (a - b) (a + b) / (2 a b). */
RT_INLINE rt_vec rt_sinh(rt_vec x) {
    rt_exp_parts p = rt_split_exp(x);
    rt_vec power_minus_1 = p.power - 1, power_plus_1 = p.power + 1;
    return (power_minus_1 * p.even + power_plus_1 * p.odd) *
           ((power_plus_1 * p.even + power_minus_1 * p.odd) /
            (p.power * (2 * (p.even + p.odd) * (p.even - p.odd))));
}

RT_INLINE rt_vec rt_tanh(rt_vec x) {
#if RT_FLOAT /* a minimax rational function, within 2.2e-8 before rounding */
    rt_vec y = rt_clamp_magnitude(9, x);
    rt_vec z = y * y;
    rt_vec p = 1 + z * (1.338398034e-1F +
                        z * (3.498996156e-3F + z * (2.066126387e-5F + z * 1.341982369e-8F)));
    rt_vec q = 1 + z * (4.671730182e-1F +
                        z * (2.589020668e-2F + z * (3.291038502e-4F + z * 7.804730107e-7F)));
    return y * p / q;
#else
    rt_exp_parts p = rt_split_exp(x + x);
    rt_vec power_minus_1 = p.power - 1, power_plus_1 = p.power + 1;
    return (power_minus_1 * p.even + power_plus_1 * p.odd) /
           (power_plus_1 * p.even + power_minus_1 * p.odd);
#endif
}

/* 2 atanh(z) up to the power 4 pair_count - 1, as two independent Horner sums. */
RT_INLINE rt_vec rt_sum_atanh_series(rt_vec z, int pair_count) {
    rt_vec z2 = z * z, z4 = z2 * z2;
    rt_vec first = rt_splat(2 / (rt_real)(4 * pair_count - 3));
    rt_vec second = rt_splat(2 / (rt_real)(4 * pair_count - 1));
    for (int power = 4 * pair_count - 7; power > 0; power -= 4) {
        first = first * z4 + 2 / (rt_real)power;
        second = second * z4 + 2 / (rt_real)(power + 2);
    }
    return z * (first + second * z2);
}

/* x = 2^n m with m near 1, and log m = 2 atanh((m - 1) / (m + 1)). Returns NaN for x < 0. */
RT_INLINE rt_vec rt_log(rt_vec x) {
    rt_bits sqrt_half = rt_to_bits(rt_splat(RT_NUMBER(0.7071067811865476)));
    rt_bits shifted = rt_to_bits(x) + (rt_to_bits(rt_splat(1)) - sqrt_half);
    rt_bits exponent = shifted >> RT_MANTISSA_BITS;
    rt_vec n = rt_from_bits(exponent + rt_to_bits(rt_splat(RT_ROUNDING_BIAS))) -
               (RT_ROUNDING_BIAS + RT_EXPONENT_BIAS);
    rt_vec m = rt_from_bits(shifted - (exponent << RT_MANTISSA_BITS) + sqrt_half);
    return n * RT_NUMBER(0.6931471805599453) +
           rt_sum_atanh_series((m - 1) / (m + 1), RT_FLOAT ? 3 : 5) +
           rt_select_if_positive(-x, rt_splat(RT_NUMBER(NAN)), x * 0);
}

/* max(x, 0) + log(1 + t) for t = exp(-|x|), where log(1 + t) = 2 atanh(t / (2 + t)). */
RT_INLINE rt_vec rt_softplus(rt_vec x) {
    rt_vec positive = rt_select_max(rt_splat(0), x);
    rt_exp_parts p = rt_split_exp(x - 2 * positive);
    rt_vec numerator = p.power * (p.even + p.odd);
    return positive +
           rt_sum_atanh_series(numerator / (2 * (p.even - p.odd) + numerator), RT_FLOAT ? 4 : 8);
}
