/* spice_parameters.c: the expressions that a simulator evaluates once for each instance. */
#include "export/circuit/spice_parameters.h"

#include "export/compact/resistance.h"

/* Defines has_r0 as 0 or 1, and r0_path as the path coordinate of r0. */
static void write_resistance_parameters(FILE *stream, const dn_dialect_info *d,
                                        const dn_resistance_table *table) {
    fprintf(stream, ".param has_r0=%smin(max(r0,0)*1e30,1)%s r0_log=%s%s(max(r0,1e-30))%s\n",
            d->open, d->close, d->open, d->log_function, d->close);
    for (int k = 0; k < table->segment_count; k++)
        fprintf(stream, ".param r0_t%d=%smin(max(r0_log-(%.12g),0),%.12g)%s\n", k, d->open,
                table->segments[k].start, table->segments[k].width, d->close);
    fprintf(stream, ".param r0_path=%s0", d->open);
    for (int k = 0; k < table->segment_count; k++)
        fprintf(stream, "%s+r0_t%d*(%.12g%+.12g*r0_t%d)", k ? "\n+ " : "", k,
                table->segments[k].linear, table->segments[k].quadratic, k);
    fprintf(stream, "%s\n", d->close);
}

/* Defines has_seed as 0 or 1, and drawnN as the value that `seed` gives to drawn state N. Each
 * expression is a parameter, because simulators limit the depth of nesting. */
static dn_status write_seed_parameters(FILE *stream, const dn_dialect_info *d,
                                       const dn_model *model, dn_error *err) {
    DN_SCOPED_GRAPH(graph);
    DN_SCOPED_EXPRESSION_GRAPH(expressions);
    const dn_value seed = dn_record_input(&graph, 1),
                   states = dn_record_drawn_states(&graph, model, seed);
    DN_TRY(dn_expression_graph_init(&expressions, &graph, model->params, &states, 1, err));
    dn_expression_variable *variables =
        DN_NEW(&expressions.arena, dn_expression_variable, expressions.count);
    if (!variables)
        return dn_fail_out_of_memory(err);
    const dn_expression_printer printer = {stream,          &expressions,        variables,
                                           d->log_function, d->uses_if_function, ""};
    fprintf(stream, ".param has_seed=%smin(max(floor(seed)+1,0),1)%s\n", d->open, d->close);
    for (int k = 0; k < expressions.count; k++) {
        if (!expressions.items[k].use_count)
            continue;
        variables[k].scale = 1;
        snprintf(variables[k].text, sizeof variables[k].text, "hash%d", k);
        fprintf(stream, ".param %s=%s", variables[k].text, d->open);
        if (expressions.items[k].code == DN_OP_INPUT)
            fputs("seed", stream);
        else
            dn_print_expression(&printer, k);
        fprintf(stream, "%s\n", d->close);
    }
    for (int i = 0; i < states.width; i++) {
        fprintf(stream, ".param drawn%d=%s", dn_count_device_states(model) + i, d->open);
        dn_print_operand(&printer, dn_expression_graph_get_operand(&expressions, states, i));
        fprintf(stream, "%s\n", d->close);
    }
    return DN_OK;
}

dn_status dn_write_initial_state_parameters(FILE *stream, const dn_dialect_info *d,
                                            const dn_compact_model *c, dn_error *err) {
    if (c->resistance.segment_count)
        write_resistance_parameters(stream, d, &c->resistance);
    if (dn_has_drawn_states(c->model))
        DN_TRY(write_seed_parameters(stream, d, c->model, err));
    for (int i = 0; i < c->state.width; i++) {
        const dn_compact_state *state = &c->states[i];
        fprintf(stream, ".param x%d_start=%s(s%d", i, d->open, i);
        if (dn_is_drawn_state(c, i))
            fprintf(stream, "*(1-has_seed)+has_seed*drawn%d", i);
        fprintf(stream, "-(%.17g))*%.17g", c->model->states[i].initial, 1 / state->scale);
        if (dn_is_set_by_resistance(c, i))
            fprintf(stream, "*(1-has_r0)+has_r0*(%.17g%+.17g*r0_path)", state->resistance_origin,
                    state->resistance_slope);
        fprintf(stream, "%s\n", d->close);
    }
    return DN_OK;
}
