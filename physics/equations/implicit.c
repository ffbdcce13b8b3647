/* implicit.c: a bracketed root of one equation, unrolled on the tape. */
#include "physics/equations/implicit.h"

#include "autodiff/reverse.h"
#include "physics/equations/expression.h"

#include <math.h>

/* The bisections narrow the bracket by 1024, from where Newton's method converges to rounding for
 * an exponential of up to about 200 e-folds across the bracket. */
enum { BISECTION_COUNT = 10, NEWTON_STEP_COUNT = 3 };

typedef struct {
    dn_equation_recorder *recorder;
    const char *unknown_name, *text;
} implicit_equation;

static dn_value record_residual(const implicit_equation *e, dn_value unknown) {
    dn_equation_recorder *r = e->recorder;
    const size_t symbol_count = r->symbol_count;
    dn_recorder_bind_symbol(r, e->unknown_name, "", (dn_equation_symbol){.value = unknown});
    r->scanner.cursor = e->text;
    const dn_value left = dn_parse_expression(r);
    dn_scanner_expect(&r->scanner, "=");
    const dn_value right = dn_parse_expression(r);
    r->symbol_count = symbol_count;
    return dn_record_sub(r->graph, left, right);
}

/* With the start and the slope detached, the step has the derivatives of the implicit function. */
static dn_value record_newton_step(const implicit_equation *e, dn_value start) {
    dn_graph *g = e->recorder->graph;
    const dn_value unknown = dn_record_unary(g, DN_OP_DETACH, start);
    const dn_value residual = record_residual(e, unknown);
    dn_value slope = dn_record_jacobian(g, residual, unknown);
    const dn_value magnitude = dn_record_max(g, slope, dn_record_mul_constant(g, -1, slope));
    slope = dn_record_select(g, magnitude, slope, dn_record_constant(g, 1));
    return dn_record_sub(g, unknown,
                         dn_record_div(g, residual, dn_record_unary(g, DN_OP_DETACH, slope)));
}

dn_value dn_parse_implicit_equation(dn_equation_recorder *r, const char *name) {
    dn_graph *g = r->graph;
    dn_scanner_expect(&r->scanner, "in");
    dn_scanner_expect(&r->scanner, "[");
    const dn_value first = dn_parse_expression(r);
    dn_scanner_expect(&r->scanner, ",");
    const dn_value second = dn_parse_expression(r);
    dn_scanner_expect(&r->scanner, "]");
    dn_scanner_expect(&r->scanner, ":");
    const implicit_equation e = {r, name, r->scanner.cursor};

    /* The bisection moves a fraction of the bracket by constants. A circuit simulator linearises
     * each intermediate value, and this keeps those inside the bracket. */
    const dn_value span = dn_record_sub(g, second, first),
                   first_residual = record_residual(&e, first);
    const dn_value direction =
        dn_record_select(g, dn_record_sub(g, record_residual(&e, second), first_residual),
                         dn_record_constant(g, 1), dn_record_constant(g, -1));
    dn_value fraction = dn_record_constant(g, 0.5),
             root = dn_record_axpy(g, first, 1, fraction, span);
    for (int i = 0; i < BISECTION_COUNT; i++) {
        const double step = ldexp(0.25, -i);
        fraction = dn_record_add(
            g, fraction,
            dn_record_select(g, dn_record_mul(g, direction, record_residual(&e, root)),
                             dn_record_constant(g, -step), dn_record_constant(g, step)));
        root = dn_record_axpy(g, first, 1, fraction, span);
    }
    const dn_value margin =
        dn_record_mul_constant(g, ldexp(0.5, -BISECTION_COUNT),
                               dn_record_max(g, span, dn_record_mul_constant(g, -1, span)));
    const dn_value lower = dn_record_sub(g, root, margin), upper = dn_record_add(g, root, margin);
    for (int i = 0; i < NEWTON_STEP_COUNT; i++)
        root = dn_record_min(g, dn_record_max(g, record_newton_step(&e, root), lower), upper);
    return record_newton_step(&e, root);
}
