
/* The encoder of this array. `inputs` lie in about [-1, 1]. */
static inline void rt_array_encode(const rt_real *inputs, const rt_real *last_readings, rt_real *levels) {
    const rt_real *weights = rt_array_weights;
    (void)last_readings;
    for (int i = 0; i < RT_ARRAY_LEVELS; i++)
        levels[i] = weights[RT_ARRAY_CHANNELS * RT_ARRAY_LEVELS + i];
    for (int c = 0; c < RT_ARRAY_CHANNELS; c++, weights += RT_ARRAY_LEVELS)
        for (int i = 0; i < RT_ARRAY_LEVELS; i++)
            levels[i] += weights[i] * inputs[c];
#if RT_USES_COUPLING
    for (int j = 0; j < RT_ARRAY_LEVELS; j++) {
        const rt_real source = (last_readings[j] - RT_READING_CENTRE) / RT_READING_SCALE;
        weights += RT_ARRAY_LEVELS;
        for (int i = 0; i < RT_ARRAY_LEVELS; i++)
            levels[i] += weights[i] * source;
    }
    for (int i = 0; i < RT_ARRAY_LEVELS; i++)
        levels[i] = RT_LEVEL_CENTRE + RT_LEVEL_SCALE * rt_array_quantize(levels[i]);
#endif
}

/* A reading as the converter returns it. */
static inline rt_real rt_array_convert(rt_real reading) {
#if RT_USES_CONVERTER
    return RT_READING_CENTRE + RT_READING_SCALE * rt_array_quantize((reading - RT_READING_CENTRE) / RT_READING_SCALE);
#else
    return reading;
#endif
}

/* Steps to `level` and holds it for `duration` seconds. Returns the reading at the end. */
static inline rt_real rt_array_hold(rt_state *s, int node, rt_real level, rt_real duration) {
    rt_real u[RT_INPUTS], y[RT_OUTPUTS];
    for (int i = 0; i < RT_INPUTS; i++)
        u[i] = i ? rt_array_held_inputs[i] : rt_array_level_scales[node] * (level + rt_array_offset_errors[node]);
    rt_step(s, u, 0, y);
    if (duration > 0)
        rt_step(s, u, duration, y);
#if RT_USES_VOLTAGE_FACTOR
    y[0] *= u[0];
#endif
    return y[0];
}

static inline void rt_array_start(rt_state *s, int node) {
    rt_real u[RT_INPUTS], y[RT_OUTPUTS];
    for (int i = 0; i < RT_INPUTS; i++)
        u[i] = i ? rt_array_held_inputs[i] : rt_array_level_scales[node] * (rt_array_rest_levels[node] + rt_array_offset_errors[node]);
    rt_init(s, u, y);
    s->time_scale = rt_array_time_scales[node];
    s->gain = rt_array_gains[node];
}

/* Settles each node at its rest level, and then restarts its clock. */
static inline void rt_array_init(rt_state *nodes) {
    for (int node = 0; node < RT_NODES; node++) {
        rt_real x[RT_STATES + 1];
        rt_array_start(&nodes[node], node);
#if RT_USES_DRAWN_NODES
        rt_set(&nodes[node], rt_array_initial_states + node * RT_STATES);
#endif
        for (int step = 0; step < RT_SETTLING_STEPS; step++)
            rt_array_hold(&nodes[node], node, rt_array_rest_levels[node], RT_SETTLING_DURATION);
        rt_get(&nodes[node], x);
        rt_array_start(&nodes[node], node);
        rt_set(&nodes[node], x);
    }
}

static inline void rt_array_simulate(rt_state *nodes, const rt_real *levels, rt_real *readings) {
    const rt_real part = RT_PULSE / (RT_READS > 1 ? RT_READS - 1 : 1);
    for (int slot = 0; slot < RT_SLOTS; slot++)
        for (int node = 0; node < RT_NODES; node++) {
            for (int read = 0; read < RT_READS; read++)
                readings[(slot * RT_READS + read) * RT_NODES + node] = rt_array_hold(
                    &nodes[node], node, levels[slot * RT_NODES + node], RT_READS > 1 && read == 0 ? 0 : part);
            if (RT_REST > 0)
                rt_array_hold(&nodes[node], node, rt_array_rest_levels[node], RT_REST);
        }
}
