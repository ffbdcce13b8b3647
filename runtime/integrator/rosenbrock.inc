/* Replaces the vector v by matrix * v, where element (i, j) is matrix[i * RT_STATES + j]. */
RT_FUNCTION void rt_apply_matrix(const rt_interval *it, const rt_vec *matrix, rt_vec *v) {
    rt_vec copy[RT_MAX_STATES];
    for (int i = 0; i < RT_STATES; i++) copy[i] = v[i], v[i] = rt_splat(0);
    for (int i = 0; i < RT_STATES; i++)
        for (int j = 0; j < RT_STATES; j++) v[i] += matrix[i * RT_STATES + j] * copy[j];
    (void)it;
}

/* For stiff intervals: the L-stable Rosenbrock pair of Shampine and Reichelt (1997), with a finite-difference Jacobian J. */
RT_FUNCTION void rt_attempt_rosenbrock(const rt_interval *it, const rt_vec *x, rt_vec *dx, rt_vec *error) {
    rt_vec f[4][3 * RT_MAX_STATES], k1[RT_MAX_STATES], stage[RT_MAX_STATES], w[RT_MAX_STATES * RT_MAX_STATES];
    const rt_real gamma = 0.29289322F;
    const rt_vec h = it->step_size;
    rt_evaluate(it, 0, x, f[0]);
    for (int j = 0; j < RT_STATES; j++) { /* w = 1 - gamma h J */
        for (int i = 0; i < RT_STATES; i++) stage[i] = x[i] + (i == j ? 3e-4F : 0) * rt_get_scale(x[i]);
        rt_evaluate(it, 0, stage, f[1]);
        for (int i = 0; i < RT_STATES; i++) w[i * RT_STATES + j] = (rt_real)(i == j) - gamma * h * (f[1][i] - f[0][i]) / (stage[j] - x[j]);
    }
    for (int p = 0; p < RT_STATES; p++) { /* inverts w in place; a zero pivot only rejects the step */
        rt_vec *row = w + p * RT_STATES, factor = 1 / row[p];
        row[p] = rt_splat(1);
        for (int j = 0; j < RT_STATES; j++) row[j] *= factor;
        for (int i = 0; i < RT_STATES; i++) {
            if (i == p) continue;
            factor = w[i * RT_STATES + p], w[i * RT_STATES + p] = rt_splat(0);
            for (int j = 0; j < RT_STATES; j++) w[i * RT_STATES + j] -= factor * row[j];
        }
    }
    rt_evaluate(it, 1, x, f[3]);
    for (int i = 0; i < RT_STATES; i++) k1[i] = f[0][i] + (f[3][i] = gamma * (f[3][i] - f[0][i]));
    rt_apply_matrix(it, w, k1);
    for (int i = 0; i < RT_STATES; i++) stage[i] = x[i] + 0.5F * h * k1[i];
    rt_evaluate(it, 0.5F, stage, f[1]);
    for (int i = 0; i < RT_STATES; i++) dx[i] = f[1][i] - k1[i];
    rt_apply_matrix(it, w, dx);
    for (int i = 0; i < RT_STATES; i++) stage[i] = x[i] + h * (dx[i] += k1[i]);
    rt_evaluate(it, 1, stage, f[2]);
    for (int i = 0; i < RT_STATES; i++) error[i] = f[2][i] - 7.4142136F * (dx[i] - f[1][i]) - 2 * (k1[i] - f[0][i]) + f[3][i];
    rt_apply_matrix(it, w, error);
    for (int i = 0; i < RT_STATES; i++) stage[i] = error[i] = 0.16666667F * h * (k1[i] - 2 * dx[i] + error[i]);
    rt_apply_matrix(it, w, stage); /* the third-order correction, without its stiff components */
    for (int i = 0; i < RT_STATES; i++) k1[i] = h * dx[i], dx[i] = k1[i] + stage[i], stage[i] = x[i] + 0.75F * k1[i];
    /* A state that overshoots may count as at rest, so J must also predict the derivative short of the result. */
    rt_evaluate(it, 1, stage, f[1]);
    for (int i = 0; i < RT_STATES; i++) stage[i] = 4 * gamma * h * (f[1][i] - f[2][i]) + k1[i];
    rt_apply_matrix(it, w, stage);
        for (int i = 0; i < RT_STATES; i++) {
        const rt_vec allowance = rt_select(0.5F - rt_abs(w[i * RT_STATES + i]), rt_splat((rt_real)(RT_DAMPED_ERROR * RT_TOLERANCE)), rt_splat(0));
        error[i] = rt_max(0.25F * rt_abs(stage[i] - k1[i]), 4 * rt_abs(error[i])) - (allowance + (RT_FLOAT ? 2e-5F : 2e-6F)) * rt_get_scale(x[i]);
    }
}
