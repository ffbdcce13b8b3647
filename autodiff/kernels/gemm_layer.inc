/* Once a layer's inputs exceed the first-level cache, oneDNN's packing wins (bench/layers.c).
 * Returns false if the tiles must compute the layer. */
RT_INLINE bool compute_layer_by_gemm(const dn_op *op, const rt_real *w, rt_vec *m,
                                     dn_frame_shape shape, int flags) {
    enum { MIN_INPUT_COUNT = 16384, MIN_WIDTH = 16, MIN_LANE_COUNT = 64 };
    if (!RT_FLOAT || op->width < MIN_WIDTH || op->inner < MIN_WIDTH ||
        shape.lane_count < MIN_LANE_COUNT ||
        (ptrdiff_t)op->inner * shape.lane_count < MIN_INPUT_COUNT)
        return false;
    DN_SCOPED_THREAD_COUNT(1); /* threads take whole blocks of lanes */
    const ptrdiff_t cols = shape.stride / VECTOR_WIDTH, inner = op->inner, width = op->width;
    const rt_real *weights = w + op->offset;
    rt_vec *out = m + op->out * cols;
    for (ptrdiff_t row = 0; row < width; row++)
        for (ptrdiff_t col = 0; col < cols; col++)
            out[row * cols + col] = rt_splat(flags & RT_BIAS ? weights[inner * width + row] : 0);
    const bool is_transposed = flags & RT_TRANSPOSED;
    if (dnnl_sgemm(is_transposed ? 'N' : 'T', 'N', width, shape.lane_count, inner, 1,
                   (const float *)weights, is_transposed ? inner : width,
                   (const float *)(m + op->a * cols), shape.stride, 1, (float *)out,
                   shape.stride) != dnnl_success)
        return false;
    for (ptrdiff_t i = 0; flags & RT_TANH && i < width * cols; i++)
        out[i] = rt_tanh(out[i]);
    return true;
}
