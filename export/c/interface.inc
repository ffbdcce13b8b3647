/* One device instance. time_scale, gain and offset may be changed after rt_init. */
typedef struct {
    rt_real x[RT_STATES + 1], carry[RT_STATES + 1];
#if RT_USES_FIXED_STEPS
    rt_real delay_line[RT_DELAY_LINE_ROWS(RT_TAPS, RT_STRIDE) * RT_INPUTS];
    rt_clock clock;
#else
    rt_real inputs[RT_INPUTS];
#endif
    rt_real time_scale, gain, offset; /* factors on the time constants and on the outputs; a term added to input 0 */
} rt_state;

#if !defined(RT_DEFINE) && !defined(RT_DECLARE)
#define RT_API static inline
#elif defined(__cplusplus)
#define RT_API extern "C"
#else
#define RT_API
#endif
RT_API void rt_init(rt_state *s, const rt_real *u, rt_real *y);             /* resets s; y is the first sample */
RT_API void rt_step(rt_state *s, const rt_real *u, rt_real dt, rt_real *y); /* y is the sample dt seconds later */
RT_API void rt_get(const rt_state *s, rt_real *x);
RT_API void rt_set(rt_state *s, const rt_real *x); /* clamps each element to its bounds */
#if RT_USES_SEED
RT_API void rt_seed(rt_state *s, unsigned long seed); /* after rt_init: draws the device and its cycles */
#endif
/* For an external integrator. matrix[i * RT_STATES + j] is d dx_dt[i] / d x[j], and du_dt may be NULL. */
#if RT_USES_FIXED_STEPS
/* For rt_rate and rt_jacobian, the inputs in u are followed by their values 1 to RT_TAPS - 1 times RT_DELAY seconds earlier. */
#endif
RT_API void rt_rate(const rt_state *s, const rt_real *x, const rt_real *u, rt_real *dx_dt);
RT_API void rt_jacobian(const rt_state *s, const rt_real *x, const rt_real *u, rt_real *matrix);
RT_API void rt_output(const rt_state *s, const rt_real *x, const rt_real *u, const rt_real *du_dt, rt_real *y);
