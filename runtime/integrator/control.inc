/* Advances x over an interval, halving and doubling the step so that error^2 <= RT_TOLERANCE^2 |dx| scale. `carry`
 * compensates the sums. The states become NaN if they diverge, or if the interval needs over ten million attempts. */
RT_FUNCTION void rt_integrate_interval(rt_interval *it, rt_vec *x, rt_vec *carry) {
    rt_vec elapsed = rt_splat(0), step = rt_splat(1); /* fractions of the interval */
    for (long attempt = 0; rt_any(1 - elapsed); attempt++) {
        rt_vec dx[RT_MAX_STATES], error[RT_MAX_STATES], ratio = rt_splat(0);
        step = rt_min(rt_max(step, rt_splat(1e-30F)), 1 - elapsed);
        const rt_vec resolution = 1e-6F * elapsed; /* a shorter step holds the inputs */
        it->start = elapsed, it->span = rt_select(step - resolution, step, rt_splat(0)), it->step_size = step * it->duration;
#if RT_USES_ROSENBROCK
        if (attempt >= RT_EXPLICIT_ATTEMPTS) rt_attempt_rosenbrock(it, x, dx, error);
        else RT_ATTEMPT_EXPLICIT(it, x, dx, error);
#else
        RT_ATTEMPT_EXPLICIT(it, x, dx, error);
#endif
        for (int i = 0; i < RT_STATES; i++) {
            const rt_vec excess = rt_max(rt_splat(0), error[i]), size = rt_abs(dx[i]);
            ratio += excess / (rt_get_scale(x[i]) + size) * excess / ((rt_real)(RT_TOLERANCE * RT_TOLERANCE) * size + 1e-30F);
        }
        const rt_vec advance = rt_select(1 - ratio, step, rt_select(step - 1e-30F, rt_splat(0), step));
        for (int i = 0; i < RT_STATES && rt_any(advance); i++) {
            const rt_vec increment = dx[i] + (attempt < 10000000 ? carry[i] : rt_splat(NAN)), sum = x[i] + increment;
            carry[i] = rt_select(advance, increment - (sum - x[i]), carry[i]);
#if RT_USES_BOUNDS
            x[i] = rt_select(advance, rt_clamp_state(i, sum), x[i]), elapsed += 0 * x[i];
#else
            x[i] = rt_select(advance, sum, x[i]), elapsed += 0 * x[i];
#endif
        }
        /* Growth skips the longest held steps. Shrinking to one skips a resolution, to pass a discontinuity. */
        const rt_vec longer = rt_select(step - 1e-3F * resolution, rt_max(2 * step, 4 * resolution), 2 * step);
        step = rt_select(1 - ratio, rt_select(0.015625F - ratio, longer, step), step * rt_select(32 - ratio, rt_splat(0.5F), rt_select(1024 - ratio, rt_splat(0.25F), rt_splat(0.125F))));
        elapsed += rt_select(rt_min(it->span, resolution - step), resolution, advance);
    }
}
