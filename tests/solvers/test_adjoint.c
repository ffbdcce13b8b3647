#include "solvers/adjoint.h"
#include "tests/solvers/fixture.h"

static double *compute_gradient(fixture *f, dn_adjoint_options options) {
    options.window_count = f->window_count;
    options.max_step_count = f->windows[0].row_count;
    dn_adjoint *adjoint;
    cr_assert_eq(dn_adjoint_create(&f->system, &options, &f->arena, &adjoint, NULL), DN_OK);
    double *gradient = DN_NEW(&f->arena, double, f->system.graph.parameter_count);
    double expected = fixture_compute_loss(f);
    for (int run = 0; run < 2; run++) /* the second run reuses the workspace */
        cr_assert_float_eq(
            dn_adjoint_compute_gradient(adjoint, f->parameters, f->windows, gradient), expected,
            expected * (options.precision == DN_F32 ? 1e-5 : 1e-12));
    return gradient;
}

static double compute_relative_error(const fixture *f, const double *actual,
                                     const double *expected) {
    double difference = 0, squared_norm = 0;
    for (int i = 0; i < f->system.graph.parameter_count; i++) {
        difference += pow(actual[i] - expected[i], 2);
        squared_norm += pow(expected[i], 2);
    }
    return sqrt(difference / squared_norm);
}

static double *estimate_gradient(fixture *f) {
    double *gradient = DN_NEW(&f->arena, double, f->system.graph.parameter_count);
    for (int i = 0; i < f->system.graph.parameter_count; i++)
        gradient[i] = fixture_estimate_derivative(f, &f->parameters[i]);
    return gradient;
}

Test(adjoint, discrete_is_exact_at_any_checkpoint_spacing_and_thread_count) {
    static fixture f;
    fixture_init(&f, 5, MAX_WINDOW_COUNT, 11, 1);
    const double *expected = estimate_gradient(&f);
    const size_t memory_limits[] = {0, 60000, 1 << 30};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(memory_limits); i++) {
        dn_adjoint_options options = {
            .precision = DN_F64, .thread_count = 3 - (int)i, .memory_limit = memory_limits[i]};
        cr_assert_lt(compute_relative_error(&f, compute_gradient(&f, options), expected), 1e-8);
        options.precision = DN_F32;
        cr_assert_lt(compute_relative_error(&f, compute_gradient(&f, options), expected), 1e-5);
    }
    fixture_free(&f);
}

Test(adjoint, wide_layers_using_gemm_are_exact) {
    static fixture f;
    fixture_init(&f, 100, 19, 4, 1);
    const double *actual =
        compute_gradient(&f, (dn_adjoint_options){.precision = DN_F64, .thread_count = 2});
    for (int i = 0; i < f.system.graph.parameter_count; i += 499)
        cr_assert_float_eq(actual[i], fixture_estimate_derivative(&f, &f.parameters[i]), 1e-7);
    dn_adjoint_options float_options = {.precision = DN_F32, .thread_count = 2};
    cr_assert_lt(compute_relative_error(&f, compute_gradient(&f, float_options), actual), 1e-5);
    fixture_free(&f);
}

Test(adjoint, continuous_converges_on_the_exact_gradient_at_fourth_order) {
    static fixture f;
    double errors[3];
    for (size_t i = 0; i < DN_ARRAY_LENGTH(errors); i++) {
        fixture_init(&f, 5, 5, 6, 2U << i);
        dn_adjoint_options options = {
            .is_continuous = true, .precision = DN_F64, .thread_count = 2};
        errors[i] =
            compute_relative_error(&f, compute_gradient(&f, options), estimate_gradient(&f));
        fixture_free(&f);
    }
    cr_assert(errors[0] / errors[1] > 11 && errors[1] / errors[2] > 11 && errors[2] < 1e-5,
              "%g %g %g", errors[0], errors[1], errors[2]);
}

Test(adjoint, continuous_is_accurate_with_sparse_checkpoints) {
    static fixture f;
    fixture_init(&f, 4, 1, 6, 101);
    dn_adjoint_options options = {.precision = DN_F64, .thread_count = 1, .memory_limit = 1 << 20};
    const double *exact = compute_gradient(&f, options);
    options.is_continuous = true;
    cr_assert_lt(compute_relative_error(&f, compute_gradient(&f, options), exact), 1e-8);
    fixture_free(&f);
}
