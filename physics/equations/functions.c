/* functions.c: elementary functions in terms of the tape's operations. Each keeps both branches of
 * a selection finite, because the reverse sweep multiplies the unselected one by zero. */
#include "physics/equations/functions.h"

#include "dynode/util/memory.h"

#include <math.h>
#include <string.h>

enum { MAX_INTEGER_EXPONENT = 1024, ANGLE_HALVING_COUNT = 8, SERIES_TERM_COUNT = 12 };

static dn_value record_square(dn_graph *g, dn_value a) { return dn_record_mul(g, a, a); }

static dn_value record_affine(dn_graph *g, double factor, dn_value a, double term) {
    return dn_record_add_constant(g, dn_record_mul_constant(g, factor, a), term);
}

dn_value dn_record_negation(dn_graph *g, dn_value a) {
    const dn_op *constant = dn_graph_find_producer(g, a, DN_OP_CONST);
    return constant ? dn_record_constant(g, -constant->value) : dn_record_mul_constant(g, -1, a);
}

/* A reciprocal that depends only on parameters is computed once, which saves a division per step.
 */
dn_value dn_record_quotient(dn_graph *g, dn_value numerator, dn_value denominator) {
    if (dn_graph_depends_on(g, denominator, (dn_value){0}))
        return dn_record_div(g, numerator, denominator);
    return dn_record_mul(g, numerator, dn_record_div(g, dn_record_constant(g, 1), denominator));
}

/* `a` where it is positive, and otherwise 1. */
static dn_value record_positive_operand(dn_graph *g, dn_value a) {
    return dn_record_select(g, a, a, dn_record_constant(g, 1));
}

static dn_value record_integer_power(dn_graph *g, dn_value base, int exponent) {
    dn_value power = {0};
    for (int n = abs(exponent); n > 0; n /= 2) {
        if (n % 2)
            power = power.width ? dn_record_mul(g, power, base) : base;
        base = n > 1 ? record_square(g, base) : base;
    }
    const dn_value one = dn_record_constant(g, 1);
    return exponent == 0 ? one : exponent < 0 ? dn_record_div(g, one, power) : power;
}

dn_value dn_record_power(dn_graph *g, dn_value base, dn_value exponent) {
    const dn_op *constant = dn_graph_find_producer(g, exponent, DN_OP_CONST);
    if (constant && fabs(constant->value) <= MAX_INTEGER_EXPONENT &&
        constant->value == floor(constant->value))
        return record_integer_power(g, base, (int)constant->value);
    const dn_value logarithm = dn_record_unary(g, DN_OP_LOG, record_positive_operand(g, base));
    const dn_value power = dn_record_unary(g, DN_OP_EXP, dn_record_mul(g, exponent, logarithm));
    return dn_record_select(g, base, power, dn_record_constant(g, 0));
}

static dn_value record_pow(dn_graph *g, const dn_value *a) {
    return dn_record_power(g, a[0], a[1]);
}
static dn_value record_min(dn_graph *g, const dn_value *a) { return dn_record_min(g, a[0], a[1]); }
static dn_value record_max(dn_graph *g, const dn_value *a) { return dn_record_max(g, a[0], a[1]); }

static dn_value record_clamp(dn_graph *g, const dn_value *a) {
    return dn_record_min(g, dn_record_max(g, a[0], a[1]), a[2]);
}

static dn_value record_if(dn_graph *g, const dn_value *a) {
    return dn_record_select(g, a[0], a[1], a[2]);
}

static dn_value record_abs(dn_graph *g, const dn_value *a) {
    return dn_record_select(g, *a, *a, dn_record_negation(g, *a));
}

static dn_value record_step(dn_graph *g, const dn_value *a) {
    const dn_value one = dn_record_constant(g, 1);
    return dn_record_select(g, *a, one, dn_record_constant(g, 0));
}

static dn_value record_sign(dn_graph *g, const dn_value *a) {
    const dn_value negated = dn_record_negation(g, *a), is_positive = record_step(g, a);
    return dn_record_sub(g, is_positive, record_step(g, &negated));
}

static dn_value record_sqrt(dn_graph *g, const dn_value *a) {
    const dn_value root = dn_record_unary(g, DN_OP_SQRT, record_positive_operand(g, *a));
    return dn_record_select(g, *a, root, dn_record_constant(g, 0));
}

static dn_value record_log10(dn_graph *g, const dn_value *a) {
    return dn_record_mul_constant(g, 1 / M_LN10, dn_record_unary(g, DN_OP_LOG, *a));
}

static dn_value record_cosh(dn_graph *g, const dn_value *a) {
    const dn_value half_sinh = dn_record_unary(g, DN_OP_SINH, dn_record_mul_constant(g, 0.5, *a));
    return record_affine(g, 2, record_square(g, half_sinh), 1);
}

/* exp(-softplus(-a)) keeps its relative accuracy in the lower tail. */
static dn_value record_sigmoid(dn_graph *g, const dn_value *a) {
    const dn_value softplus = dn_record_unary(g, DN_OP_SOFTPLUS, dn_record_negation(g, *a));
    return dn_record_unary(g, DN_OP_EXP, dn_record_negation(g, softplus));
}

/* sqrt(1 + sign a^2) */
static dn_value record_hypotenuse(dn_graph *g, double sign, dn_value a) {
    const dn_value sum = record_affine(g, sign, record_square(g, a), 1);
    return sign > 0 ? dn_record_unary(g, DN_OP_SQRT, sum) : record_sqrt(g, &sum);
}

/* One Newton step on sinh restores the relative accuracy that the logarithm loses near 0. */
static dn_value record_asinh(dn_graph *g, const dn_value *a) {
    const dn_value root = record_hypotenuse(g, 1, *a);
    const dn_value magnitude =
        dn_record_unary(g, DN_OP_LOG, dn_record_add(g, record_abs(g, a), root));
    const dn_value estimate = dn_record_select(g, *a, magnitude, dn_record_negation(g, magnitude));
    const dn_value residual = dn_record_sub(g, dn_record_unary(g, DN_OP_SINH, estimate), *a);
    return dn_record_sub(g, estimate, dn_record_div(g, residual, root));
}

/* The sum of coefficients[k] z^k, by Horner's rule. */
static dn_value record_series(dn_graph *g, const double *coefficients, dn_value z) {
    dn_value sum = dn_record_constant(g, coefficients[SERIES_TERM_COUNT - 1]);
    for (int k = SERIES_TERM_COUNT - 2; k >= 0; k--)
        sum = dn_record_axpy(g, dn_record_constant(g, coefficients[k]), 1, z, sum);
    return sum;
}

/* Three halvings of the angle leave |z| < 0.2, where the series is exact to rounding. */
static dn_value record_atan(dn_graph *g, const dn_value *a) {
    dn_value z = *a;
    for (int i = 0; i < 3; i++)
        z = dn_record_div(g, z, dn_record_add_constant(g, record_hypotenuse(g, 1, z), 1));
    double coefficients[SERIES_TERM_COUNT];
    for (int k = 0; k < SERIES_TERM_COUNT; k++)
        coefficients[k] = (k % 2 ? -8.0 : 8.0) / (2 * k + 1);
    return dn_record_mul(g, z, record_series(g, coefficients, record_square(g, z)));
}

static dn_value record_asin(dn_graph *g, const dn_value *a) {
    const dn_value half_tangent =
        dn_record_div(g, *a, dn_record_add_constant(g, record_hypotenuse(g, -1, *a), 1));
    return dn_record_mul_constant(g, 2, record_atan(g, &half_tangent));
}

static dn_value record_acos(dn_graph *g, const dn_value *a) {
    return record_affine(g, -1, record_asin(g, a), M_PI / 2);
}

typedef struct {
    dn_value sine, versine; /* versine = 1 - cosine */
} rotation;

/* Series at angle / 256, then eight doublings. The tape cannot reduce an angle modulo 2 pi, so both
 * results are NaN beyond 512 radians instead of being inaccurate. */
static rotation record_rotation(dn_graph *g, dn_value angle) {
    const dn_value margin = record_affine(g, -1, record_abs(g, &angle), 2 << ANGLE_HALVING_COUNT);
    const dn_value z = dn_record_select(
        g, margin, dn_record_mul_constant(g, ldexp(1, -ANGLE_HALVING_COUNT), angle),
        dn_record_unary(g, DN_OP_LOG, margin));
    const dn_value square = record_square(g, z);
    double sine_terms[SERIES_TERM_COUNT] = {1}, versine_terms[SERIES_TERM_COUNT] = {0.5};
    for (int k = 1; k < SERIES_TERM_COUNT; k++) {
        sine_terms[k] = -versine_terms[k - 1] / (2 * k + 1);
        versine_terms[k] = sine_terms[k] / (2 * k + 2);
    }
    rotation r = {.sine = dn_record_mul(g, z, record_series(g, sine_terms, square))};
    r.versine = dn_record_mul(g, square, record_series(g, versine_terms, square));
    for (int i = 0; i < ANGLE_HALVING_COUNT; i++) {
        const dn_value twice_cosine = record_affine(g, -2, r.versine, 2);
        r.versine = dn_record_scale(g, 2, r.sine, r.sine);
        r.sine = dn_record_mul(g, r.sine, twice_cosine);
    }
    return r;
}

static dn_value record_sin(dn_graph *g, const dn_value *a) { return record_rotation(g, *a).sine; }

static dn_value record_cos(dn_graph *g, const dn_value *a) {
    return record_affine(g, -1, record_rotation(g, *a).versine, 1);
}

static dn_value record_tan(dn_graph *g, const dn_value *a) {
    const dn_value sine = record_sin(g, a);
    return dn_record_div(g, sine, record_cos(g, a));
}

static const dn_equation_function functions[] = {
    {"exp", 1, .code = DN_OP_EXP},
    {"expm1", 1, .code = DN_OP_EXPM1},
    {"log", 1, .code = DN_OP_LOG},
    {"ln", 1, .code = DN_OP_LOG},
    {"tanh", 1, .code = DN_OP_TANH},
    {"sinh", 1, .code = DN_OP_SINH},
    {"softplus", 1, .code = DN_OP_SOFTPLUS},
#define COMPOSED(name, argument_count)                                                             \
    { #name, argument_count, .record = record_##name }
    COMPOSED(log10, 1),
    COMPOSED(sqrt, 1),
    COMPOSED(pow, 2),
    COMPOSED(cosh, 1),
    COMPOSED(asinh, 1),
    COMPOSED(sigmoid, 1),
    COMPOSED(sin, 1),
    COMPOSED(cos, 1),
    COMPOSED(tan, 1),
    COMPOSED(asin, 1),
    COMPOSED(acos, 1),
    COMPOSED(atan, 1),
    COMPOSED(abs, 1),
    COMPOSED(sign, 1),
    COMPOSED(step, 1),
    COMPOSED(min, 2),
    COMPOSED(max, 2),
    COMPOSED(clamp, 3),
    COMPOSED(if, 3),
};

const dn_equation_function *dn_find_equation_function(const char *name) {
    for (size_t i = 0; i < DN_ARRAY_LENGTH(functions); i++)
        if (strcmp(functions[i].name, name) == 0)
            return &functions[i];
    return NULL;
}

dn_value dn_record_function(dn_graph *graph, const dn_equation_function *function,
                            const dn_value *arguments) {
    return function->record ? function->record(graph, arguments)
                            : dn_record_unary(graph, function->code, arguments[0]);
}
