
/* The inputs at both ends of a sample interval, and the step being attempted; start and span are fractions of the interval. */
typedef struct { const rt_real *from, *to; rt_real duration, start, span, step_size; } rt_interval;
RT_INLINE rt_real rt_abs(rt_real x) { return RT_FLOAT ? (rt_real)fabsf((float)x) : (rt_real)fabs((double)x); }
RT_INLINE rt_real rt_get_scale(rt_real x) { return rt_max(RT_MIN_STATE_SCALE, rt_abs(x)); }
#define rt_select(condition, if_positive, otherwise) ((condition) > 0 ? (if_positive) : (otherwise))
static inline void rt_evaluate(const rt_interval *it, rt_real fraction, const rt_real *x, rt_real *k) {
    rt_real u[RT_INPUTS];
    for (int i = 0; i < RT_INPUTS; i++) u[i] = it->from[i] + (it->start + fraction * it->span) * (it->to[i] - it->from[i]);
    rt_compute_dynamics(x, u, NULL, k, NULL);
}
