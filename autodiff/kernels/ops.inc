/* The operations other than layers. `w` is the parameter array and `m` the frame, whose slots hold
 * `cols` vectors each. */
#define RT_KERNEL(name)                                                                            \
    RT_INLINE void rt_op_##name(const rt_op *op, const rt_real *w, rt_vec *m, ptrdiff_t cols)

#define RT_OPERANDS                                                                                \
    rt_vec *RT_RESTRICT out = m + op->out * cols;                                                  \
    const rt_vec *a = m + op->a * cols, *b = m + op->b * cols, *c = m + op->c * cols;              \
    const rt_real value = (rt_real)op->value;                                                      \
    const ptrdiff_t size = op->width * cols;                                                       \
    (void)a, (void)b, (void)c, (void)w, (void)value, (void)size

#define RT_ELEMENTWISE(name, formula)                                                              \
    RT_KERNEL(name) {                                                                              \
        RT_OPERANDS;                                                                               \
        RT_SIMD_LOOP for (ptrdiff_t i = 0; i < size; i++) out[i] = (formula);                      \
    }

RT_ELEMENTWISE(constant, rt_splat(value))
RT_ELEMENTWISE(copy, a[i])
RT_ELEMENTWISE(detach, a[i])
RT_ELEMENTWISE(add, a[i] + b[i])
RT_ELEMENTWISE(sub, a[i] - b[i])
RT_ELEMENTWISE(mul, a[i] * b[i])
RT_ELEMENTWISE(div, a[i] / b[i])
RT_ELEMENTWISE(min, rt_select_min(b[i], a[i]))
RT_ELEMENTWISE(max, rt_select_max(b[i], a[i]))
RT_ELEMENTWISE(clamp, rt_select_min(c[i], rt_select_max(b[i], a[i])))
RT_ELEMENTWISE(select, rt_select_if_positive(a[i], b[i], c[i]))
RT_ELEMENTWISE(round, (a[i] + RT_ROUNDING_BIAS) - RT_ROUNDING_BIAS)
RT_ELEMENTWISE(exp,  rt_exp(a[i]))
RT_ELEMENTWISE(expm1, rt_expm1(a[i]))
RT_ELEMENTWISE(log, rt_log(a[i]))
RT_ELEMENTWISE(sqrt, rt_sqrt(a[i]))
RT_ELEMENTWISE(tanh, rt_tanh(a[i]))
RT_ELEMENTWISE(sinh, rt_sinh(a[i]))
RT_ELEMENTWISE(softplus, rt_softplus(a[i]))
RT_ELEMENTWISE(tanh_back, a[i] * (1 - b[i] * b[i]))

RT_KERNEL(param) {
    RT_OPERANDS;
    for (ptrdiff_t row = 0; row < op->width; row++)
        for (ptrdiff_t col = 0; col < cols; col++)
            out[row * cols + col] = rt_splat(w[op->offset + row]);
}

RT_KERNEL(scale) {
    RT_OPERANDS;
    for (ptrdiff_t col = 0; col < cols; col++) {
        const rt_vec factor = value * b[col];
        RT_SIMD_LOOP for (ptrdiff_t i = col; i < size; i += cols) out[i] = factor * a[i];
    }
}

RT_KERNEL(axpy) {
    RT_OPERANDS;
    for (ptrdiff_t col = 0; col < cols; col++) {
        const rt_vec factor = value * c[col];
        RT_SIMD_LOOP for (ptrdiff_t i = col; i < size; i += cols) out[i] = a[i] + factor * b[i];
    }
}

RT_KERNEL(sum) {
    RT_OPERANDS;
    for (ptrdiff_t col = 0; col < cols; col++) {
        rt_vec total = a[col];
        for (ptrdiff_t row = 1; row < op->inner; row++)
            total += a[row * cols + col];
        out[col] = total;
    }
}
