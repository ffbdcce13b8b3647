/* Dense layers, computed in tiles whose sums stay in registers. `flags` and the tile sizes are
 * constants at every call, so each call compiles to a specialised kernel. */
enum { RT_BIAS = 1, RT_TANH = 2, RT_TRANSPOSED = 4 };

/* Neurons row .. row + rows - 1, for vectors col .. col + count - 1 of the `cols` in a slot. */
RT_INLINE void rt_compute_tile(const rt_op *op, const rt_real *w, rt_vec *m, ptrdiff_t cols,
                               int flags, ptrdiff_t row, int rows, ptrdiff_t col, int count) {
    const ptrdiff_t inner = op->inner, width = op->width;
    const ptrdiff_t row_stride = flags & RT_TRANSPOSED ? inner : 1;
    const ptrdiff_t input_stride = flags & RT_TRANSPOSED ? 1 : width;
    const int chains = RT_TILE_CHAINS(rows);
    const rt_real *weights = w + op->offset + row * row_stride;
    const rt_vec *in = m + op->a * cols + col;
    rt_vec *out = m + (op->out + row) * cols + col;
    rt_vec sums[RT_TILE_CHAINS(1)][RT_TILE_COLS][RT_TILE_ROWS(1)];

    RT_UNROLL for (int c = 0; c < count; c++) {
        RT_UNROLL for (int r = 0; r < rows; r++) {
            sums[chains - 1][c][r] = rt_splat(0);
            sums[0][c][r] = rt_splat(flags & RT_BIAS ? weights[inner * width + r] : 0);
        }
    }
    RT_PREFETCH(m + ((flags & RT_TRANSPOSED ? op->b : op->out) + row) * cols, rows * cols);
    ptrdiff_t k = 0;
    for (; k + chains <= inner; k += chains)
        for (int chain = 0; chain < chains; chain++) {
            RT_UNROLL for (int r = 0; r < rows; r++) {
                RT_UNROLL for (int c = 0; c < count; c++) {
                    sums[chain][c][r] += weights[(k + chain) * input_stride + r * row_stride] *
                                         in[(k + chain) * cols + c];
                }
            }
        }
    if (chains > 1) {
        const rt_vec last_input = k < inner ? in[(inner - 1) * cols] : rt_splat(0);
        for (int r = 0; r < rows; r++)
            sums[0][0][r] += sums[chains - 1][0][r] +
                             weights[(inner - 1) * input_stride + r * row_stride] * last_input;
    }
    RT_UNROLL for (int r = 0; r < rows; r++) {
        RT_UNROLL for (int c = 0; c < count; c++) out[r * cols + c] = sums[0][c][r];
    }
}

/* Computes complete tiles of `rows` neurons from `row` on; returns the first neuron not
 * computed. */
RT_INLINE int rt_compute_tiles(const rt_op *op, const rt_real *w, rt_vec *m, ptrdiff_t cols,
                               int flags, int row, int rows, ptrdiff_t col, int count) {
    for (; rows <= RT_TILE_ROWS(count) && row + rows <= op->width; row += rows)
        rt_compute_tile(op, w, m, cols, flags, row, rows, col, count);
    return row;
}

RT_INLINE void rt_compute_panel(const rt_op *op, const rt_real *w, rt_vec *m, ptrdiff_t cols,
                                int flags, ptrdiff_t col, int count) {
    const int max_rows = RT_TILE_ROWS(count);
    int row = rt_compute_tiles(op, w, m, cols, flags, 0, max_rows, col, count);
    if (max_rows > 16) {
        row = rt_compute_tiles(op, w, m, cols, flags, row, 16, col, count);
        row = rt_compute_tiles(op, w, m, cols, flags, row, 8, col, count);
    }
    if (max_rows > 4)
        row = rt_compute_tiles(op, w, m, cols, flags, row, 4, col, count);
    row = rt_compute_tiles(op, w, m, cols, flags, row, 2, col, count);
    rt_compute_tiles(op, w, m, cols, flags, row, 1, col, count);
}

/* Computes the first active_cols of the `cols` vectors in each slot. */
RT_INLINE void rt_compute_layer(const rt_op *op, const rt_real *w, rt_vec *m, ptrdiff_t cols,
                                ptrdiff_t active_cols, int flags) {
    ptrdiff_t col = 0;
#if RT_TILE_COLS > 1
    for (; active_cols - col == 3 || active_cols - col > 4; col += 3)
        rt_compute_panel(op, w, m, cols, flags, col, 3);
    for (; active_cols - col >= 2; col += 2)
        rt_compute_panel(op, w, m, cols, flags, col, 2);
#endif
    if (col < active_cols)
        rt_compute_panel(op, w, m, cols, flags, col, 1);
    if (!(flags & RT_TANH))
        return;
    rt_vec *out = m + op->out * cols;
    for (col = 0; col < active_cols; col++) {
        RT_SIMD_LOOP RT_INTERLEAVE for (ptrdiff_t row = 0; row < op->width; row++)
            out[row * cols + col] = rt_tanh(out[row * cols + col]);
    }
}

#define RT_LAYERS(X)                                                                               \
    X(LINEAR, linear, 0)                                                                           \
    X(DENSE, dense, RT_BIAS)                                                                       \
    X(DENSE_TANH, dense_tanh, RT_BIAS | RT_TANH) X(LINEAR_BACK, linear_back, RT_TRANSPOSED)
