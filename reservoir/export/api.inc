
/* What the encoder and the readout keep between steps. */
typedef struct {
    rt_real inputs[RT_INPUTS], readings[RT_READINGS];
} rt_encoder;

static inline void rt_reset(rt_encoder *e) {
#define RT_RESET_ARRAY(array, first_level, first_reading, reading_count, initial_reading) \
    for (int i = 0; i < reading_count; i++) \
        e->readings[first_reading + i] = initial_reading;
    RT_FOR_EACH_ARRAY(RT_RESET_ARRAY)
    for (int i = 0; i < RT_INPUTS; i++)
        e->inputs[i] = 0;
}

/* Computes levels[array][slot][node] for the inputs u. */
static inline void rt_encode(rt_encoder *e, const rt_real *u, rt_real *levels) {
    const rt_real limit = (rt_real)1.2;
    rt_real scaled[RT_INPUTS];
    for (int i = 0; i < RT_INPUTS; i++) {
        const rt_real value = ((e->inputs[i] = u[i]) - rt_input_centres[i]) * rt_input_factors[i];
        scaled[i] = value > limit ? limit : value > -limit ? value : -limit;
    }
#define RT_ENCODE_ARRAY(array, first_level, first_reading, reading_count, initial_reading) \
    array##__array_encode(scaled, e->readings + first_reading, levels + first_level);
    RT_FOR_EACH_ARRAY(RT_ENCODE_ARRAY)
}

/* Computes the outputs y from readings[array][slot][read][node], and keeps those for rt_encode. */
static inline void rt_readout(rt_encoder *e, const rt_real *readings, rt_real *y) {
#define RT_CONVERT_ARRAY(array, first_level, first_reading, reading_count, initial_reading) \
    for (int i = first_reading; i < first_reading + reading_count; i++) \
        e->readings[i] = array##__array_convert(readings[i]);
    RT_FOR_EACH_ARRAY(RT_CONVERT_ARRAY)
    for (int k = 0; k < RT_OUTPUTS; k++) {
        rt_real sum = rt_readout_weights[RT_READINGS * RT_OUTPUTS + k];
        for (int i = 0; i < RT_READINGS; i++)
            sum += rt_readout_weights[i * RT_OUTPUTS + k] * e->readings[i];
#if RT_USES_INCREMENTS
        sum += e->inputs[k];
#endif
        y[k] = sum;
    }
}

/* The whole reservoir, with simulated devices. A copy of it is a snapshot. */
typedef struct {
    rt_encoder encoder;
#define RT_DECLARE_ARRAY(array, first_level, first_reading, reading_count, initial_reading) \
    array##_state array##_nodes[sizeof array##__array_gains / sizeof(rt_real)];
    RT_FOR_EACH_ARRAY(RT_DECLARE_ARRAY)
} rt_state;

static inline void rt_init(rt_state *s) {
    rt_reset(&s->encoder);
#define RT_INIT_ARRAY(array, first_level, first_reading, reading_count, initial_reading) \
    array##__array_init(s->array##_nodes);
    RT_FOR_EACH_ARRAY(RT_INIT_ARRAY)
}

/* One step with the inputs u. y receives the prediction, and may be u. */
static inline void rt_step(rt_state *s, const rt_real *u, rt_real *y) {
    rt_real levels[RT_LEVELS], readings[RT_READINGS];
    rt_encode(&s->encoder, u, levels);
#define RT_SIMULATE_ARRAY(array, first_level, first_reading, reading_count, initial_reading) \
    array##__array_simulate(s->array##_nodes, levels + first_level, readings + first_reading);
    RT_FOR_EACH_ARRAY(RT_SIMULATE_ARRAY)
    rt_readout(&s->encoder, readings, y);
}
