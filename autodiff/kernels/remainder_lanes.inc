/* Wide layers for the few remainder lanes in a last, nearly empty vector. Each such lane is
 * vectorised across neurons, which costs less than a full vector of lanes. */
enum { REMAINDER_MIN_WEIGHTS = 4096, REMAINDER_MAX_INNER = 2048, REMAINDER_TILE_SIZE = 8 };

RT_INLINE rt_vec load_unaligned(const rt_real *values) {
    rt_vec loaded;
    __builtin_memcpy(&loaded, values, sizeof loaded);
    return loaded;
}

static bool has_remainder_lanes(const dn_op *op, dn_frame_shape shape) {
    int remainder_count = shape.lane_count % VECTOR_WIDTH;
    return shape.lane_count > VECTOR_WIDTH && remainder_count > 0 &&
           remainder_count <= VECTOR_WIDTH / 4 && op->inner <= REMAINDER_MAX_INNER &&
           op->width >= REMAINDER_TILE_SIZE * VECTOR_WIDTH &&
           op->inner * op->width >= REMAINDER_MIN_WEIGHTS;
}

/* `count` vectors of neurons from `row` on. */
RT_INLINE void compute_remainder_tile(const dn_op *op, const rt_real *weights, const rt_real *in,
                                      rt_real *out, ptrdiff_t stride, int flags, ptrdiff_t row,
                                      int count) {
    const ptrdiff_t inner = op->inner, width = op->width;
    rt_vec sums[REMAINDER_TILE_SIZE];
    RT_UNROLL for (int v = 0; v < count; v++) {
        sums[v] = flags & RT_BIAS ? load_unaligned(weights + inner * width + row + v * VECTOR_WIDTH)
                                  : rt_splat(0);
    }
    for (ptrdiff_t k = 0; k < inner; k++) {
        RT_UNROLL for (int v = 0; v < count; v++) {
            sums[v] += in[k] * load_unaligned(weights + k * width + row + v * VECTOR_WIDTH);
        }
    }
    RT_UNROLL for (int v = 0; v < count; v++) {
        const rt_vec result = flags & RT_TANH ? rt_tanh(sums[v]) : sums[v];
        for (ptrdiff_t i = 0; i < VECTOR_WIDTH; i++)
            out[(row + v * VECTOR_WIDTH + i) * stride] = result[i];
    }
}

/* REMAINDER_TILE_SIZE neurons of a transposed layer from `row` on, each a dot product. */
RT_INLINE void compute_remainder_dots(const dn_op *op, const rt_real *weights, const rt_real *in,
                                      rt_real *out, ptrdiff_t stride, ptrdiff_t row) {
    const ptrdiff_t inner = op->inner, vectorised_count = inner - inner % VECTOR_WIDTH;
    rt_vec sums[REMAINDER_TILE_SIZE] = {0};
    weights += row * inner;
    for (ptrdiff_t k = 0; k < vectorised_count; k += VECTOR_WIDTH) {
        RT_UNROLL for (int r = 0; r < REMAINDER_TILE_SIZE; r++) {
            sums[r] += load_unaligned(in + k) * load_unaligned(weights + r * inner + k);
        }
    }
    RT_UNROLL for (int r = 0; r < REMAINDER_TILE_SIZE; r++) {
        rt_real total = 0;
        for (ptrdiff_t i = 0; i < VECTOR_WIDTH; i++)
            total += sums[r][i];
        for (ptrdiff_t k = vectorised_count; k < inner; k++)
            total += in[k] * weights[r * inner + k];
        out[(row + r) * stride] = total;
    }
}

/* A last tile that would exceed op->width is shifted back and recomputes some neurons. */
RT_INLINE void compute_remainder_lane(const dn_op *op, const rt_real *w, rt_real *lane,
                                      ptrdiff_t stride, int flags) {
    const ptrdiff_t width = op->width, tile_width = (ptrdiff_t)REMAINDER_TILE_SIZE * VECTOR_WIDTH;
    const rt_real *weights = w + op->offset;
    rt_real in[REMAINDER_MAX_INNER], *out = lane + op->out * stride;
    for (ptrdiff_t k = 0; k < op->inner; k++)
        in[k] = lane[(op->a + k) * stride];
    ptrdiff_t row = 0;
    if (flags & RT_TRANSPOSED) {
        for (; row < width; row += REMAINDER_TILE_SIZE)
            compute_remainder_dots(op, weights, in, out, stride,
                                   row + REMAINDER_TILE_SIZE > width ? width - REMAINDER_TILE_SIZE
                                                                     : row);
        return;
    }
    for (; row + tile_width <= width; row += tile_width)
        compute_remainder_tile(op, weights, in, out, stride, flags, row, REMAINDER_TILE_SIZE);
    for (; row < width; row += VECTOR_WIDTH)
        compute_remainder_tile(op, weights, in, out, stride, flags,
                               row + VECTOR_WIDTH > width ? width - VECTOR_WIDTH : row, 1);
}

RT_INLINE void compute_lane_layer(const dn_op *op, const rt_real *w, rt_vec *m,
                                  dn_frame_shape shape, int flags) {
    const ptrdiff_t cols = shape.stride / VECTOR_WIDTH,
                    active_cols = cols - has_remainder_lanes(op, shape);
        if (compute_layer_by_gemm(op, w, m, shape, flags))
        return;
    rt_compute_layer(op, w, m, cols, active_cols, flags);
    if (active_cols == cols)
        return;
    for (ptrdiff_t row = op->out; row < op->out + op->width; row++)
        m[row * cols + active_cols] = rt_splat(0);
    for (ptrdiff_t lane = active_cols * VECTOR_WIDTH; lane < shape.lane_count; lane++)
        compute_remainder_lane(op, w, (rt_real *)m + lane, shape.stride, flags);
}
