/* Kutta's fourth-order 3/8 rule. A fifth stage, at the result, gives a third-order error estimate. */
RT_FUNCTION void rt_attempt_runge_kutta(const rt_interval *it, const rt_vec *x, rt_vec *dx, rt_vec *error) {
    rt_vec k[5][RT_MAX_STATES], stage[RT_MAX_STATES];
    const rt_real third = (rt_real)1 / 3;
    const rt_vec h = it->step_size;
    rt_evaluate(it, 0, x, k[0]);
    for (int i = 0; i < RT_STATES; i++) stage[i] = x[i] + third * h * k[0][i];
    rt_evaluate(it, third, stage, k[1]);
    for (int i = 0; i < RT_STATES; i++) stage[i] = x[i] + h * (k[1][i] - third * k[0][i]);
    rt_evaluate(it, 2 * third, stage, k[2]);
    for (int i = 0; i < RT_STATES; i++) stage[i] = x[i] + h * (k[0][i] - k[1][i] + k[2][i]);
    rt_evaluate(it, 1, stage, k[3]);
    for (int i = 0; i < RT_STATES; i++) stage[i] = x[i] + (dx[i] = 0.125F * h * (k[0][i] + 3 * (k[1][i] + k[2][i]) + k[3][i]));
    rt_evaluate(it, 1, stage, k[4]);
    for (int i = 0; i < RT_STATES; i++) error[i] = rt_abs(0.125F * h * (third * (k[0][i] - 4 * k[4][i]) - k[1][i] + k[2][i] + k[3][i]));
}
