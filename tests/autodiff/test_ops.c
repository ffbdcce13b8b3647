/* Every operation against libm, against finite differences, and across the kernel variants. */
#include "autodiff/gradient.h"
#include "base/random.h"

#include <criterion/criterion.h>
#include <math.h>

/* The AVX-512 vector width and tiles in portable instructions, for processors without it. */
#define DN_EMULATE_AVX512
#define DN_VARIANT emulated_avx512
#define DN_FLOAT 0
#define DN_SINGLE_INSTANCE 0

#include "autodiff/kernels.simd.c" // NOLINT(bugprone-suspicious-include): one more variant

enum { MAX_WIDTH = 128, MAX_PARAMETERS = 20000 };

typedef struct {
    dn_graph graph;
    dn_gradient_terms terms;
    dn_arena arena;
    dn_value x, loss, gradient;
    double parameters[MAX_PARAMETERS], point[3 * MAX_WIDTH];
} op_fixture;

/* loss = sum(weights * op(x)), with each operand a slice of x. */
static op_fixture *create_fixture(dn_op_code code, int width, int inner) {
    op_fixture *p = calloc(1, sizeof *p);
    dn_graph *g = &p->graph;
    int span = width > inner ? width : inner;
    p->x = dn_record_input(g, 3 * span);
    dn_op op = {.code = code, .width = code == DN_OP_SUM ? 1 : width, .inner = inner, .value = 0.7};
    for (int k = 0; k < DN_MAX_OPERANDS; k++)
        dn_op_set_operand(&op, k, p->x.slot + k * span);
    g->parameter_count = (int)dn_op_count_parameters(&op);

    dn_random random = dn_random_create_stream(code, 0);
    double weights[MAX_WIDTH];
    bool needs_positive_input = code == DN_OP_LOG || code == DN_OP_SQRT;
    for (int i = 0; i < p->x.width; i++)
        p->point[i] =
            (0.3 + dn_random_draw_uniform(&random)) * (i % 2 && !needs_positive_input ? -1 : 1);
    for (int i = 0; i < g->parameter_count; i++)
        p->parameters[i] = dn_random_draw_normal(&random) / sqrt(inner);
    for (int i = 0; i < width; i++)
        weights[i] = dn_random_draw_normal(&random);
    p->loss = dn_record_sum(
        g, dn_record_mul(g, dn_record_op(g, op), dn_record_constants(g, weights, op.width)));
    return p;
}

static void destroy_fixture(op_fixture *p) {
    dn_graph_free(&p->graph);
    dn_gradient_terms_free(&p->terms);
    dn_arena_free(&p->arena);
    free(p);
}

typedef struct {
    double loss, input_gradient[3 * MAX_WIDTH], parameter_gradient[MAX_PARAMETERS];
} evaluation;

static dn_executor create_executor(op_fixture *p, const dn_kernels *kernels, int lane_count,
                                   dn_value *seed) {
    *seed = dn_record_input(&p->graph, 1);
    p->gradient = p->x;
    dn_gradient_terms_free(&p->terms);
    dn_record_reverse_sweep(&p->graph, p->loss, *seed, &p->gradient, 1, &p->terms);
    dn_executor executor;
    dn_requested_outputs requested = {&p->loss, &p->gradient, 1, 1, &p->terms};
    dn_executor_options options = {.lane_count = lane_count, .kernels = kernels};
    cr_assert_eq(dn_executor_init(&executor, &p->graph, &requested, &options, &p->arena, NULL),
                 DN_OK);
    return executor;
}

static double compute_loss(op_fixture *p, dn_executor *executor) {
    double loss;
    dn_executor_set_parameters(executor, p->parameters);
    for (int lane = 0; lane < executor->shape.stride; lane++)
        dn_executor_set_lane(executor, p->x, lane, p->point);
    dn_executor_run(executor, DN_SECTION_FORWARD);
    dn_executor_get_lane(executor, p->loss, executor->shape.lane_count - 1, &loss);
    return loss;
}

static dn_executor evaluate_gradients(op_fixture *p, const dn_kernels *kernels, int lane_count,
                                      evaluation *out) {
    dn_value seed;
    dn_executor executor = create_executor(p, kernels, lane_count, &seed);
    dn_executor_set_lane(&executor, seed, lane_count - 1, &(double){1});
    *out = (evaluation){.loss = compute_loss(p, &executor)};
    dn_executor_run(&executor, DN_SECTION_BACKWARD);
    dn_executor_get_lane(&executor, p->gradient, lane_count - 1, out->input_gradient);
    if (kernels->accumulate_terms) {
        dn_gradient_accumulator gradient;
        cr_assert_eq(dn_gradient_accumulator_init(&gradient, &executor, &p->arena, NULL), DN_OK);
        dn_gradient_accumulator_add(&gradient, &executor);
        dn_gradient_accumulator_flush(&gradient, &executor, out->parameter_gradient);
    }
    return executor;
}

static void expect_derivative(op_fixture *p, dn_executor *executor, double *variable, double actual,
                              const char *name) {
    const double step = 1e-5, original = *variable;
    *variable = original + step;
    double upper_loss = compute_loss(p, executor);
    *variable = original - step;
    double lower_loss = compute_loss(p, executor);
    *variable = original;
    cr_assert_float_eq(actual, (upper_loss - lower_loss) / (2 * step), 1e-7 * (1 + fabs(actual)),
                       "%s", name);
}

static void expect_finite_differences(op_fixture *p, const char *name) {
    static evaluation actual;
    dn_executor executor =
        evaluate_gradients(p, dn_get_kernels(DN_ISA_SCALAR, DN_F64, false), 3, &actual);
    for (int i = 0; i < p->x.width; i++)
        expect_derivative(p, &executor, &p->point[i], actual.input_gradient[i], name);
    for (int i = 0; i < p->graph.parameter_count; i += 1 + p->graph.parameter_count / 100)
        expect_derivative(p, &executor, &p->parameters[i], actual.parameter_gradient[i], name);
    destroy_fixture(p);
}

Test(ops, derivatives_match_finite_differences) {
    for (dn_op_code code = DN_OP_CONST; code < DN_OP_COUNT; code++)
        if (code != DN_OP_DETACH)
            expect_finite_differences(create_fixture(code, 7, 5), dn_op_get_name(code));
    expect_finite_differences(create_fixture(DN_OP_DENSE_TANH, 110, 101), "wide layer");
}

Test(ops, second_derivatives_match_finite_differences) {
    for (dn_op_code code = DN_OP_ADD; code < DN_OP_COUNT; code++) {
        op_fixture *p = create_fixture(code, 3, 4);
        dn_graph *g = &p->graph;
        dn_value jacobian = dn_record_jacobian(g, dn_record_mul(g, p->loss, p->loss), p->x);
        p->loss = dn_record_sum(
            g, dn_record_unary(g, DN_OP_TANH, dn_record_mul_constant(g, 0.1, jacobian)));
        expect_finite_differences(p, dn_op_get_name(code));
    }
}

Test(ops, detach_passes_the_value_but_no_derivative) {
    static evaluation copied, detached;
    op_fixture *p = create_fixture(DN_OP_DETACH, 1, 1);
    evaluate_gradients(p, dn_get_kernels(DN_ISA_SCALAR, DN_F64, true), 1, &detached);
    p->graph.ops[p->graph.ops[1].code == DN_OP_DETACH ? 1 : 2].code = DN_OP_COPY;
    evaluate_gradients(p, dn_get_kernels(DN_ISA_SCALAR, DN_F64, true), 1, &copied);
    cr_assert_eq(detached.loss, copied.loss);
    cr_assert(detached.input_gradient[0] == 0 && copied.input_gradient[0] != 0);
    destroy_fixture(p);
}

static void expect_agreement(op_fixture *p, const evaluation *expected, const dn_kernels *kernels,
                             const char *name) {
    static evaluation actual;
    double tolerance = kernels->precision == DN_F32 ? 3e-5 : 1e-12;
    for (int lane_count = 1;
         lane_count <= (kernels->vector_width > 1 ? 6 * kernels->vector_width : 1);
         lane_count += kernels->vector_width) {
        /* The last case has enough lanes for oneDNN to compute a wide layer. */
        evaluate_gradients(p, kernels, lane_count > 5 * kernels->vector_width ? 171 : lane_count,
                           &actual);
        double error = fabs(actual.loss - expected->loss);
        for (int i = 0; i < p->x.width; i++)
            error += fabs(actual.input_gradient[i] - expected->input_gradient[i]) / p->x.width;
        for (int i = 0; kernels->accumulate_terms && i < p->graph.parameter_count; i++)
            error += fabs(actual.parameter_gradient[i] - expected->parameter_gradient[i]) /
                     p->graph.parameter_count;
        cr_assert_lt(error, tolerance, "%s, %d lanes of %d: %g", name, lane_count,
                     kernels->vector_width, error);
    }
}

Test(ops, every_variant_matches_the_portable_kernel) {
    static evaluation expected;
    for (dn_op_code code = DN_OP_CONST; code < DN_OP_COUNT; code++)
        for (int is_wide = 0; is_wide <= (code >= DN_OP_LINEAR); is_wide++) {
            op_fixture *p = create_fixture(code, is_wide ? 127 : 31, is_wide ? 99 : 8);
            evaluate_gradients(p, dn_get_kernels(DN_ISA_SCALAR, DN_F64, false), 1, &expected);
            expect_agreement(p, &expected, &dn_kernels_emulated_avx512, dn_op_get_name(code));
            for (dn_isa isa = 0; isa < DN_ISA_COUNT && dn_isa_is_supported(isa); isa++)
                for (int variant = 0; variant < 4; variant++)
                    expect_agreement(p, &expected, dn_get_kernels(isa, variant / 2, variant % 2),
                                     dn_op_get_name(code));
            destroy_fixture(p);
        }
}

static double compute_softplus(double x) { return fmax(x, 0) + log1p(exp(-fabs(x))); }

Test(ops, functions_match_libm_and_propagate_nan) {
    static const struct {
        dn_op_code code;
        double (*reference)(double);
    } functions[] = {{DN_OP_EXP, exp},    {DN_OP_EXPM1, expm1},
                     {DN_OP_LOG, log},    {DN_OP_SQRT, sqrt},
                     {DN_OP_ROUND, rint}, {DN_OP_TANH, tanh},
                     {DN_OP_SINH, sinh},  {DN_OP_SOFTPLUS, compute_softplus}};
    for (size_t f = 0; f < DN_ARRAY_LENGTH(functions) * 2; f++) {
        DN_SCOPED_ARENA(arena);
        DN_SCOPED_GRAPH(graph);
        dn_value x = dn_record_input(&graph, 1),
                 y = dn_record_unary(&graph, functions[f / 2].code, x);
        dn_executor executor;
        dn_executor_options options = {.precision = f % 2, .lane_count = 2};
        dn_requested_outputs requested = {.forward = &y, .forward_count = 1};
        cr_assert_eq(dn_executor_init(&executor, &graph, &requested, &options, &arena, NULL),
                     DN_OK);
        for (int i = 0; i <= 2000; i++) {
            double argument = i == 2000 ? NAN : (float)((i % 2 ? -80 : 80) * exp(-0.01 * i)),
                   actual;
            dn_executor_set_lane(&executor, x, 0, &argument);
            dn_executor_run(&executor, DN_SECTION_FORWARD);
            dn_executor_get_lane(&executor, y, 0, &actual);
            double expected = functions[f / 2].reference(argument);
            double tolerance = (options.precision == DN_F32 ? 6e-7 : 6e-15) * fabs(expected);
            cr_assert(isnan(expected) ? isnan(actual) : fabs(actual - expected) <= tolerance,
                      "%s(%g) = %.17g", dn_op_get_name(functions[f / 2].code), argument, actual);
        }
    }
}
