/* Forward layers of a single instance, vectorised across neurons. A tile reads rows of weights in
 * memory order. */
#ifdef RT_HAS_VECTORS
#if defined(__AVX512F__)
enum { RT_NEURON_BYTES = 64 };
#elif defined(__AVX2__)
enum { RT_NEURON_BYTES = 32 };
#else
enum { RT_NEURON_BYTES = 16 };
#endif
enum { RT_NEURON_WIDTH = RT_NEURON_BYTES / sizeof(rt_real) };
enum { RT_NEURON_TILE_VECTORS = 13, RT_NEURON_CHAINS = 4 };

typedef rt_real rt_neurons
    __attribute__((vector_size(RT_NEURON_BYTES), may_alias, aligned(sizeof(rt_real))));

#define RT_NEURON_UNROLL _Pragma("GCC unroll 16")

/* Stores the first `count` elements, with the access widths that the next operation loads. */
RT_INLINE void rt_store_neurons(rt_real *out, rt_neurons result, ptrdiff_t count) {
    if (count >= RT_NEURON_WIDTH)
        *(rt_neurons *)out = result;
    else if (count == 2)
        __builtin_memcpy(out, &result, 2 * sizeof *out);
    else if (count == 4)
        __builtin_memcpy(out, &result, (RT_NEURON_WIDTH < 4 ? RT_NEURON_WIDTH : 4) * sizeof *out);
    else
        RT_NEURON_UNROLL for (int i = 0; i < RT_NEURON_WIDTH - 1; i++) {
            out[i] = result[i];
            if (i + 1 == count)
                break;
        }
}

/* Computes `count` vectors of neurons from `row` on. The last vector may read later weights, whose
 * sums are discarded. A single vector uses several accumulators to hide the latency of addition. */
RT_INLINE void rt_compute_neuron_tile(const rt_op *op, const rt_real *w, rt_real *m, int flags,
                                      ptrdiff_t row, int count) {
    const ptrdiff_t inner = op->inner, width = op->width;
    const int chains = count == 1 ? RT_NEURON_CHAINS : 1;
    const rt_real *weights = w + op->offset + row, *in = m + op->a;
    rt_neurons sums[RT_NEURON_TILE_VECTORS] = {{0}};
#define RT_WEIGHTS(k, v) (((const rt_neurons *)(weights + (k)*width))[v])
    RT_NEURON_UNROLL for (int v = 0; v < count; v++) {
        sums[v] = flags & RT_BIAS ? RT_WEIGHTS(inner, v) : sums[v];
    }
    const ptrdiff_t chained_count = chains > 1 ? inner - inner % chains : 0;
    for (ptrdiff_t k = 0; k < chained_count; k += chains) {
        RT_NEURON_UNROLL for (int c = 0; c < chains; c++) {
            sums[c] += in[k + c] * RT_WEIGHTS(k + c, 0);
        }
    }
    for (ptrdiff_t k = chained_count; k < inner; k++) {
        RT_NEURON_UNROLL for (int v = 0; v < count; v++) sums[v] += in[k] * RT_WEIGHTS(k, v);
    }
#undef RT_WEIGHTS
    if (chained_count > 0)
        sums[0] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    RT_NEURON_UNROLL for (int v = 0; v < count; v++, row += RT_NEURON_WIDTH) {
        rt_neurons result = sums[v];
        if (flags & RT_TANH) {
            RT_SIMD_LOOP for (int i = 0; i < RT_NEURON_WIDTH; i++) result[i] = rt_tanh(result[i]);
        }
        rt_store_neurons(m + op->out + row, result,
                         v + 1 < count ? (int)RT_NEURON_WIDTH : width - row);
    }
}

RT_INLINE void rt_compute_neuron_layer(const rt_op *op, const rt_real *w, rt_real *m, int flags) {
    if (flags & RT_TRANSPOSED) {
        rt_compute_layer(op, w, m, 1, 1, flags);
        return;
    }
    if (op->width <= RT_NEURON_WIDTH) { /* avoids the loop overhead below */
        rt_compute_neuron_tile(op, w, m, flags, 0, 1);
        return;
    }
    ptrdiff_t row = 0;
    const int tile_width = (int)RT_NEURON_TILE_VECTORS * RT_NEURON_WIDTH;
    for (; op->width - row > tile_width - RT_NEURON_WIDTH; row += tile_width)
        rt_compute_neuron_tile(op, w, m, flags, row, RT_NEURON_TILE_VECTORS);
    for (; op->width - row > 3 * RT_NEURON_WIDTH; row += 4 * RT_NEURON_WIDTH)
        rt_compute_neuron_tile(op, w, m, flags, row, 4);
    for (; row < op->width; row += RT_NEURON_WIDTH)
        rt_compute_neuron_tile(op, w, m, flags, row, 1);
}
#else
RT_INLINE void rt_compute_neuron_layer(const rt_op *op, const rt_real *w, rt_real *m, int flags) {
    rt_compute_layer(op, w, m, 1, 1, flags);
}
#endif

#define RT_LAYER_KERNEL(code, name, flags)                                                         \
    RT_KERNEL(name) { (void)cols, rt_compute_neuron_layer(op, w, m, flags); }
RT_LAYERS(RT_LAYER_KERNEL)
