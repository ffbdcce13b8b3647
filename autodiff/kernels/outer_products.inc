/* Per-lane parameter gradients: outer products, in tiles whose sums stay in registers. */
enum { TERM_ROWS = 3, TERM_COLUMNS = 4 };

typedef struct {
    const dn_gradient_term *terms;
    size_t count;
    const rt_vec *frame;
    ptrdiff_t stride, cols; /* in vectors */
    rt_vec *sums;
} term_block;

/* rows == 0 selects the bias row, whose left factor is 1. */
RT_INLINE void accumulate_tile(const term_block *block, ptrdiff_t row, int rows, ptrdiff_t column,
                               int columns) {
    const ptrdiff_t width = block->terms->columns.width, stride = block->stride;
    const int height = rows ? rows : 1;
    rt_vec *out = block->sums + block->terms->offset + row * width + column;
    rt_vec sums[TERM_ROWS][TERM_COLUMNS];
    RT_UNROLL for (int r = 0; r < height; r++) {
        RT_UNROLL for (int c = 0; c < columns; c++) sums[r][c] = out[r * width + c];
    }
    for (const dn_gradient_term *term = block->terms; term < block->terms + block->count; term++) {
        const rt_vec *left = block->frame + (term->rows.slot + row) * stride;
        const rt_vec *right = block->frame + (term->columns.slot + column) * stride;
        for (ptrdiff_t col = 0; col < block->cols; col++) {
            RT_UNROLL for (int c = 0; c < columns; c++) {
                RT_UNROLL for (int r = 0; r < height; r++) {
                    sums[r][c] +=
                        (rows ? left[r * stride + col] : rt_splat(1)) * right[c * stride + col];
                }
            }
        }
    }
    RT_UNROLL for (int r = 0; r < height; r++) {
        RT_UNROLL for (int c = 0; c < columns; c++) out[r * width + c] = sums[r][c];
    }
}

RT_INLINE void accumulate_rows(const term_block *block, int row, int rows) {
    const int width = block->terms->columns.width;
    int column = 0;
    for (; column + TERM_COLUMNS <= width; column += TERM_COLUMNS)
        accumulate_tile(block, row, rows, column, TERM_COLUMNS);
    for (; column + 2 <= width; column += 2)
        accumulate_tile(block, row, rows, column, 2);
    if (column < width)
        accumulate_tile(block, row, rows, column, 1);
}

static void accumulate_terms(const dn_gradient_term *terms, size_t count, const void *frame,
                             int stride, int cols, void *sums) {
    const term_block block = {terms, count, frame, stride / VECTOR_WIDTH, cols, sums};
    const int height = terms->rows.width;
    int row = 0;
    for (; height - row == TERM_ROWS || height - row > TERM_ROWS + 1; row += TERM_ROWS)
        accumulate_rows(&block, row, TERM_ROWS);
    for (; row + 2 <= height; row += 2)
        accumulate_rows(&block, row, 2);
    if (row < height)
        accumulate_rows(&block, row, 1);
    if (terms->has_bias)
        accumulate_rows(&block, height, 0);
}
