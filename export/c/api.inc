
static inline void rt_add_offset(const rt_state *s, const rt_real *u, int count, rt_real *shifted) {
    for (int i = 0; i < count; i++) shifted[i] = i % RT_INPUTS == 0 ? u[i] + s->offset : u[i];
}
RT_API void rt_init(rt_state *s, const rt_real *u, rt_real *y) {
    s->time_scale = s->gain = 1, s->offset = 0;
    rt_set(s, rt_initial_state);
#if RT_USES_FIXED_STEPS
    const rt_delay_line line = {&rt_model_timing, &s->clock, s->delay_line, RT_INPUTS};
    rt_delay_line_init(line, u);
#else
    rt_add_offset(s, u, RT_INPUTS, s->inputs);
#endif
    rt_output(s, s->x, u, NULL, y);
}
RT_API void rt_step(rt_state *s, const rt_real *u, rt_real dt, rt_real *y) {
    rt_real next[RT_INPUTS], slope[RT_INPUTS];
    rt_add_offset(s, u, RT_INPUTS, next);
#if RT_USES_FIXED_STEPS
    const rt_delay_line line = {&rt_model_timing, &s->clock, s->delay_line, RT_INPUTS};
    const rt_real duration = dt * RT_PER_SECOND / s->time_scale;
    const long step_count = rt_count_substeps(&rt_model_timing, duration);
    rt_delay_line_compute_slope(line, next, dt, slope);
    for (long remaining_count = step_count; remaining_count > 0; remaining_count--) {
        rt_real h = duration / (rt_real)step_count, from[RT_TAPS * RT_INPUTS], to[RT_TAPS * RT_INPUTS], x[RT_STATES], carry[RT_STATES];
        rt_delay_line_step(line, next, remaining_count, h, from, to);
        rt_take_step(s->x, s->carry, &h, from, to, x, carry);
        rt_copy_values(s->x, x, RT_STATES), rt_copy_values(s->carry, carry, RT_STATES);
    }
    rt_delay_line_commit_sample(line, next);
#else
#if RT_USES_ERROR_CONTROL
    rt_interval interval = {s->inputs, RT_HOLDS_INPUTS ? s->inputs : next, dt * RT_PER_SECOND / s->time_scale, 0, 0, 0};
    if (dt > 0) rt_integrate_interval(&interval, s->x, s->carry);
#endif
    for (int i = 0; i < RT_INPUTS; i++) slope[i] = dt > 0 ? (next[i] - s->inputs[i]) / dt : 0, s->inputs[i] = next[i];
#endif
    rt_output(s, s->x, u, slope, y);
}
RT_API void rt_get(const rt_state *s, rt_real *x) { for (int i = 0; i < RT_STATES; i++) x[i] = s->x[i]; }
#if RT_USES_BOUNDS
RT_API void rt_set(rt_state *s, const rt_real *x) { for (int i = 0; i < RT_STATES; i++) s->x[i] = rt_clamp_state(i, x[i]), s->carry[i] = 0; }
#else
RT_API void rt_set(rt_state *s, const rt_real *x) { for (int i = 0; i < RT_STATES; i++) s->x[i] = x[i], s->carry[i] = 0; }
#endif
#if RT_USES_SEED
RT_API void rt_seed(rt_state *s, unsigned long seed) {
    const rt_real value = (rt_real)(seed % RT_SEED_PERIOD);
    rt_draw_states(&value, s->x + RT_DEVICE_STATES);
    for (int i = RT_DEVICE_STATES; i < RT_STATES; i++) s->carry[i] = 0;
}
#endif
RT_API void rt_rate(const rt_state *s, const rt_real *x, const rt_real *u, rt_real *dx_dt) {
    rt_real shifted[RT_TAPS * RT_INPUTS], k[3 * RT_STATES + 1];
    rt_add_offset(s, u, RT_TAPS * RT_INPUTS, shifted);
    rt_compute_dynamics(x, shifted, NULL, k, NULL);
    for (int i = 0; i < RT_STATES; i++) dx_dt[i] = k[i] * (RT_PER_SECOND / s->time_scale);
}
RT_API void rt_jacobian(const rt_state *s, const rt_real *x, const rt_real *u, rt_real *matrix) {
    rt_real shifted[RT_TAPS * RT_INPUTS], k[3 * RT_STATES + 1], seed[RT_STATES + 1] = {0};
    rt_add_offset(s, u, RT_TAPS * RT_INPUTS, shifted);
    for (int i = 0; i < RT_STATES; seed[i++] = 0) seed[i] = RT_PER_SECOND / s->time_scale, rt_compute_dynamics(x, shifted, seed, k, matrix + i * RT_STATES);
}
RT_API void rt_output(const rt_state *s, const rt_real *x, const rt_real *u, const rt_real *du_dt, rt_real *y) {
    rt_real shifted[RT_INPUTS], slope[RT_INPUTS], outputs[RT_OUTPUTS];
    for (int i = 0; i < RT_INPUTS; i++) slope[i] = du_dt ? du_dt[i] * (s->time_scale / RT_PER_SECOND) : 0;
    rt_add_offset(s, u, RT_INPUTS, shifted), rt_compute_outputs(x, shifted, slope, outputs);
    for (int i = 0; i < RT_OUTPUTS; i++) y[i] = s->gain * outputs[i];
}
