/* Converts input samples to the input vector at both ends of each step: the inputs, then their delayed copies. Delays are read from a history on the model's own grid, whatever the sampling. */
typedef struct {
    int holds_inputs; /* inputs keep their value until the next sample, instead of ramping to it */
    int tap_count, tap_stride, substep_count;
    rt_real grid_interval, min_step, max_step;
} rt_timing;

typedef struct {
    int newest;    /* cell of the history */
    rt_real phase; /* cells since it was written, below 1 */
    rt_real carry; /* compensation of the phase, so that very small steps are not lost to rounding */
} rt_clock;

/* A delay line's memory is this many rows of signal_count values: their present value, what their earlier values
 * add to the mean of the cell being filled, and the history. */
#define RT_HISTORY_CELLS(taps, stride) ((taps) > 1 ? (taps) * (stride) + 1 : 0)
#define RT_DELAY_LINE_ROWS(taps, stride) (2 + RT_HISTORY_CELLS(taps, stride))

typedef struct {
    const rt_timing *timing;
    rt_clock *clock;
    rt_real *memory;
    ptrdiff_t signal_count;
} rt_delay_line;

RT_INLINE long rt_count_steps(rt_real dt, rt_real step) {
    rt_real steps = dt / step + (rt_real)0.999; /* rounding must not add a step */
    return steps < 1 ? 1 : steps < (rt_real)1e9 ? (long)steps : 1000000000L;
}

RT_INLINE long rt_count_substeps(const rt_timing *timing, rt_real dt) {
    if (!(dt > 0))
        return 0;
    long count = timing->substep_count > 1 ? rt_count_steps(dt, timing->min_step) : 1;
    long min_count = dt > timing->max_step ? rt_count_steps(dt, timing->max_step) : 1;
    count = count < timing->substep_count ? count : timing->substep_count;
    return min_count > count ? min_count : count;
}

RT_INLINE void rt_copy_values(rt_real *RT_RESTRICT to, const rt_real *from, ptrdiff_t n) {
    RT_SIMD_LOOP for (ptrdiff_t i = 0; i < n; i++) to[i] = from[i];
}

/* Fills the history with the constant inputs u. */
RT_INLINE void rt_delay_line_init(rt_delay_line line, const rt_real *u) {
    line.clock->newest = 0;
    line.clock->phase = line.clock->carry = 0;
    for (int row = 0; row < RT_DELAY_LINE_ROWS(line.timing->tap_count, line.timing->tap_stride); row++)
        for (ptrdiff_t i = 0; i < line.signal_count; i++)
            line.memory[row * line.signal_count + i] = row == 1 ? 0 : u[i];
}

RT_INLINE rt_real *rt_get_history_cell(rt_delay_line line, int age) {
    int cell = line.clock->newest - age;
    if (cell < 0)
        cell += RT_HISTORY_CELLS(line.timing->tap_count, line.timing->tap_stride);
    return line.memory + (2 + cell) * line.signal_count;
}

/* Each tap lies `blend` of the way from the cell `extra` older than its own to the next newer. */
RT_INLINE void rt_read_taps(rt_delay_line line, int extra, rt_real blend, rt_real *inputs) {
    for (int tap = 1; tap < line.timing->tap_count; tap++) {
        const rt_real *older = rt_get_history_cell(line, tap * line.timing->tap_stride + extra);
        const rt_real *newer = rt_get_history_cell(line, tap * line.timing->tap_stride + extra - 1);
        RT_SIMD_LOOP for (ptrdiff_t i = 0; i < line.signal_count; i++)
            inputs[tap * line.signal_count + i] = older[i] + blend * (newer[i] - older[i]);
    }
}

/* A ramping input is sampled at the end of each cell, and a held one is averaged over it. */
RT_INLINE void rt_write_history(rt_delay_line line, rt_real cells, const rt_real *from,
                                const rt_real *to) {
    rt_clock *clock = line.clock;
    rt_real *pending = line.memory + line.signal_count;
    const rt_real advance = cells + clock->carry;
    rt_real end = clock->phase + advance;
    clock->carry = advance - (end - clock->phase);
    /* Samples that are meant to be on the grid must not drift off it through rounding. */
    const rt_real epsilon = cells > (rt_real)0.01 ? (rt_real)2e-5 : 0;
    while (end >= 1 - epsilon) {
        if (++clock->newest == RT_HISTORY_CELLS(line.timing->tap_count, line.timing->tap_stride))
            clock->newest = 0;
        rt_real *cell = rt_get_history_cell(line, 0);
        const rt_real overshoot = end - 1 > epsilon ? (end - 1) / cells : 0;
        RT_SIMD_LOOP for (ptrdiff_t i = 0; i < line.signal_count; i++) {
            cell[i] = line.timing->holds_inputs ? to[i] + pending[i] : to[i] + overshoot * (from[i] - to[i]);
            pending[i] = 0;
        }
        end -= 1;
    }
    clock->phase = end > epsilon ? end : 0;
}

/* One step of length h, the first of the `remaining_count` steps before the sample u. After the last,
 * call rt_delay_line_commit_sample. */
RT_INLINE void rt_delay_line_step(rt_delay_line line, const rt_real *u, long remaining_count, rt_real h, rt_real *from,
                            rt_real *to) {
    const rt_timing *timing = line.timing;
    rt_real *current = line.memory;
    if (timing->holds_inputs) {
        RT_SIMD_LOOP for (ptrdiff_t i = 0; i < line.signal_count; i++) to[i] = from[i] = current[i];
    } else {
        const rt_real fraction = 1 / (rt_real)remaining_count;
        RT_SIMD_LOOP for (ptrdiff_t i = 0; i < line.signal_count; i++) {
            const rt_real before = from[i] = current[i];
            to[i] = current[i] = before + fraction * (u[i] - before);
        }
    }
    if (timing->tap_count == 1)
        return;
    const rt_real cells = h / timing->grid_interval;
    if (!timing->holds_inputs)
        rt_read_taps(line, 0, line.clock->phase, from);
    rt_write_history(line, cells, from, to);
    if (!timing->holds_inputs) {
        rt_read_taps(line, 0, line.clock->phase, to);
        return;
    }
    /* Held taps come from the cell that the middle of the step falls in. */
    const rt_real age = cells / 2 - line.clock->phase + 1;
    rt_read_taps(line, age < (rt_real)timing->tap_stride ? (int)age : timing->tap_stride, 1, to);
    rt_copy_values(from + line.signal_count, to + line.signal_count, (timing->tap_count - 1) * line.signal_count);
}

/* The inputs' slope at the sample u, which comes dt later. Call it before the steps. */
RT_INLINE void rt_delay_line_compute_slope(rt_delay_line line, const rt_real *u, rt_real dt, rt_real *slope) {
    const rt_real per_time = dt > 0 ? 1 / dt : 0;
    for (ptrdiff_t i = 0; i < line.signal_count; i++)
        slope[i] = (u[i] - line.memory[i]) * per_time;
}

/* Only a change of a held input adds to its mean, so no rounding error accumulates over very small steps. */
RT_INLINE void rt_delay_line_commit_sample(rt_delay_line line, const rt_real *u) {
    rt_real *current = line.memory, *pending = current + line.signal_count;
    for (ptrdiff_t i = 0; line.timing->holds_inputs && line.timing->tap_count > 1 && i < line.signal_count; i++)
        pending[i] += line.clock->phase * (current[i] - u[i]);
    rt_copy_values(current, u, line.signal_count);
}
