/* The matrix products of the sensitivity recursion and of its normal equations. */
enum { PRODUCT_ROWS = 2, PRODUCT_COLUMNS = 4, GRAM_ROWS = 4, GRAM_VECTORS = 3 };

/* `first` indexes a vector in a row of the frame. */
RT_INLINE void multiply_tile(const dn_lane_product *p, size_t first, size_t row, int tile_rows,
                             size_t column, int tile_columns) {
    const size_t stride = p->stride / VECTOR_WIDTH, row_stride = p->row_length * stride,
                 inner_count = p->inner_count, offset = column * stride + first;
    const rt_vec *factors = (const rt_vec *)p->factors + row * inner_count * stride + first;
    const rt_vec *in = (const rt_vec *)p->in + offset,
                 *addend = (const rt_vec *)p->addend + row * row_stride + offset;
    rt_vec *out = (rt_vec *)p->out + row * row_stride + offset, sums[PRODUCT_ROWS][PRODUCT_COLUMNS];
    RT_UNROLL for (int r = 0; r < tile_rows; r++) {
        RT_UNROLL for (int c = 0; c < tile_columns; c++)
            sums[r][c] = addend[r * row_stride + c * stride];
    }
    for (size_t k = 0; k < inner_count; k++) {
        RT_UNROLL for (int r = 0; r < tile_rows; r++) {
            RT_UNROLL for (int c = 0; c < tile_columns; c++)
                sums[r][c] +=
                    factors[(r * inner_count + k) * stride] * in[k * row_stride + c * stride];
        }
    }
    RT_UNROLL for (int r = 0; r < tile_rows; r++) {
        RT_UNROLL for (int c = 0; c < tile_columns; c++)
            out[r * row_stride + c * stride] = sums[r][c];
    }
}

RT_INLINE void multiply_rows(const dn_lane_product *p, size_t first, size_t row, int tile_rows) {
    size_t column = p->first_column;
    for (; column + PRODUCT_COLUMNS <= p->end_column; column += PRODUCT_COLUMNS)
        multiply_tile(p, first, row, tile_rows, column, PRODUCT_COLUMNS);
    for (; column < p->end_column; column++)
        multiply_tile(p, first, row, tile_rows, column, 1);
}

static void multiply_lanes(const dn_lane_product *product) {
    const dn_lane_product p = *product; /* a copy that the stores cannot alias */
    for (size_t first = 0; first < p.stride / VECTOR_WIDTH; first++) {
        size_t row = 0;
        for (; row + PRODUCT_ROWS <= p.row_count; row += PRODUCT_ROWS)
            multiply_rows(&p, first, row, PRODUCT_ROWS);
        if (row < p.row_count)
            multiply_rows(&p, first, row, 1);
    }
}

RT_INLINE void accumulate_gram_tile(const rt_real *rows, size_t row_count, size_t stride,
                                    size_t row, size_t column, int vector_count, rt_real *gram) {
    rt_vec sums[GRAM_ROWS][GRAM_VECTORS] = {0};
    for (const rt_real *x = rows; x < rows + row_count * stride; x += stride) {
        RT_UNROLL for (int r = 0; r < GRAM_ROWS; r++) {
            RT_UNROLL for (int c = 0; c < vector_count; c++)
                sums[r][c] += x[row + r] * ((const rt_vec *)(x + column))[c];
        }
    }
    RT_UNROLL for (int r = 0; r < GRAM_ROWS; r++) {
        RT_UNROLL for (int c = 0; c < vector_count; c++)
            ((rt_vec *)(gram + (row + r) * stride + column))[c] += sums[r][c];
    }
}

static void accumulate_gram(const void *rows, size_t row_count, size_t width, size_t stride,
                            void *gram) {
    for (size_t row = 0; row < width; row += GRAM_ROWS)
        for (size_t column = 0; column < row + GRAM_ROWS;) {
            const size_t count = (row + GRAM_ROWS - column + VECTOR_WIDTH - 1) / VECTOR_WIDTH;
            /* Two tiles of two vectors hide more latency than one of three and one of one. */
            const size_t tile_width = count == 1 ? 1 : count == 2 || count == 4 ? 2 : GRAM_VECTORS;
            if (tile_width == GRAM_VECTORS)
                accumulate_gram_tile(rows, row_count, stride, row, column, GRAM_VECTORS, gram);
            else if (tile_width == 2)
                accumulate_gram_tile(rows, row_count, stride, row, column, 2, gram);
            else
                accumulate_gram_tile(rows, row_count, stride, row, column, 1, gram);
            column += tile_width * VECTOR_WIDTH;
        }
}
