/* A third-order exponential Runge-Kutta step (Cox and Matthews, 2002), exact for a constant rate and steady state. */
RT_FUNCTION void rt_attempt_exponential(const rt_interval *it, const rt_vec *x, rt_vec *dx, rt_vec *error) {
    rt_vec k[3][3 * RT_MAX_STATES], stage[RT_MAX_STATES], phi[RT_MAX_STATES][3], stiffness[RT_MAX_STATES]; /* k: derivative, rate, steady state */
    const rt_vec h = it->step_size, *rate = k[0] + RT_STATES;
    rt_evaluate(it, 0, x, k[0]);
    for (int i = 0; i < RT_STATES; i++) {
        /* The phi functions of half a step, by series or by recurrence, then of the whole step. */
        const rt_vec z = 0.5F * h * rate[i], excess = z - 0.25F;
        rt_vec p3 = (0.16666667F - z * 0.041666667F) + z * z * (0.0083333333F - z * 0.00134F), p2 = 0.5F - z * p3, p1 = 1 - z * p2;
        if (rt_any(excess)) {
            const rt_vec inverse = 1 / z;
            p1 = rt_select(excess, (1 - rt_exp(-z)) * inverse, p1);
            p2 = rt_select(excess, (1 - p1) * inverse, p2), p3 = rt_select(excess, (0.5F - p2) * inverse, p3);
        }
        phi[i][0] = p1 - 0.5F * z * p1 * p1, phi[i][1] = 0.25F * p1 * p1 + 0.5F * p2, phi[i][2] = 0.125F * (p1 * p2 + p2 + 2 * p3);
        stage[i] = x[i] + (dx[i] = 0.5F * h * k[0][i] * p1);
    }
    rt_evaluate(it, 0.5F, stage, k[1]);
    for (int i = 0; i < RT_STATES; i++) {
        k[1][i] += rate[i] * dx[i] - k[0][i]; /* the departure from the initial linear equation */
        /* A stiff stage stops short, because a state that overshoots may count as at rest and hide the error. */
        const rt_vec decay = h * rate[i] * phi[i][0];
        stiffness[i] = decay * decay;
        stage[i] = x[i] + (dx[i] = h * phi[i][0] * (k[0][i] + (2 - 0.25F * stiffness[i]) * k[1][i]));
    }
    rt_evaluate(it, 1, stage, k[2]);
    for (int i = 0; i < RT_STATES; i++) {
        const rt_vec slope = 2 * k[1][i], curvature = k[2][i] + rate[i] * dx[i] - k[0][i] - slope;
        rt_vec minimum = x[i], maximum = x[i];
        const rt_vec weight = h * (4 * phi[i][2] - phi[i][1]), result = h * (phi[i][0] * k[0][i] + phi[i][1] * slope) + weight * curvature;
        /* Moves the last stage of a stiff state to the result, so that its derivative is accurate too. */
        dx[i] += (result - dx[i]) / rt_max(rt_splat(0.5F), 1 + stiffness[i] * weight * (k[2][RT_STATES + i] - rate[i]));
        /* A transient that ends before the middle stage is unverified, unless the inputs and the rate persist. */
        const rt_vec min_rate = rt_min(k[1][RT_STATES + i], k[2][RT_STATES + i]), collapse = rate[i] - (RT_HOLDS_INPUTS ? 2.0F : 0.0F) * min_rate;
        const rt_vec transient = rt_select(collapse, stiffness[i] * (rt_abs(h * k[0][i]) - 2 * rt_abs(dx[i])), rt_splat(0));
                /* Without feedback, a state that relaxes within the step does not accumulate its errors. */
        const rt_vec allowance = rt_select(h * rt_min(rate[i], min_rate) - 2, rt_splat(1e-6F + (RT_HAS_FEEDBACK ? 0 : (rt_real)(RT_DAMPED_ERROR * RT_TOLERANCE))), rt_splat(1e-6F));

        error[i] = phi[i][0] * (rt_max(transient, rt_abs(h * curvature) * (0.08F + 0.16F * stiffness[i])) - allowance * h * rate[i] * rt_get_scale(x[i]));
        for (int j = 0; j < 3; j++)
            minimum = rt_min(minimum, k[j][2 * RT_STATES + i]), maximum = rt_max(maximum, k[j][2 * RT_STATES + i]);
        dx[i] = rt_min(maximum - x[i], rt_max(minimum - x[i], dx[i]));
    }
}
