/* spice_netlist.h: the SPICE dialects, and scalar expressions as controlled sources.
 *
 * Internal nodes are referenced to ground, have amplitudes of about 1 V, and are 0 in the default
 * state, where Newton's method starts. Every internal current comes from a G source or a capacitor,
 * because those are noiseless and scale together under a simulator's m= multiplier. Behavioural
 * sources set only voltages. */
#ifndef DN_EXPORT_CIRCUIT_SPICE_NETLIST_H
#define DN_EXPORT_CIRCUIT_SPICE_NETLIST_H

#include "codegen/expression_printer.h"
#include "export/compact/compact_model.h"

typedef struct {
    const char *name;
    const char *parameter_keyword;
    const char *open, *close;                        /* around an expression of parameters */
    const char *source, *source_open, *source_close; /* a behavioural voltage source */
    const char *log_function;
    const char *temperature;      /* the variable that holds it, in degrees Celsius */
    const char *preamble;         /* lines before the subcircuit */
    const char *inductor_options; /* that make an inductor ideal */
    bool uses_if_function;
    /* Declares m as an ordinary parameter. LTspice has no subcircuit multiplier, and ngspice would
     * append its own to the .ic lines. */
    bool declares_multiplier;
    bool enforces_ic_at_dc; /* .ic applies in .op, .dc and .ac too */
    bool lacks_ac_delay;    /* transmission lines do not work in .ac */
} dn_dialect_info;

const dn_dialect_info *dn_get_dialect_info(dn_spice_dialect dialect);

typedef struct {
    FILE *stream;
    const dn_dialect_info *dialect;
    dn_expression_graph expressions;
    dn_expression_printer printer;
    char (*node_names)[DN_PIN_NAME_SIZE]; /* [expression]; empty if inlined */
    int source_count;                     /* G sources written */
} dn_netlist;

/* Lowers the `results` of `graph`, an extended copy of the compact model's tape, and assigns and
 * scales their nodes. Set `stream` and `dialect` first, and name the inputs afterwards. */
dn_status dn_netlist_init(dn_netlist *netlist, const dn_compact_model *compact,
                          const dn_graph *graph, dn_value results, dn_error *err);
void dn_netlist_free(dn_netlist *netlist);

/* Names the node of element `index` of the tape's input `input`. */
DN_PRINTF(4)
void dn_netlist_name_input(dn_netlist *netlist, dn_value input, int index, const char *format, ...);

/* Makes one volt at the node of `value`, a scalar result, stand for at least `scale`. */
void dn_netlist_set_min_scale(dn_netlist *netlist, dn_value value, double scale);

/* Prints `number` times `factor`, an expression of instance parameters that may be empty. */
void dn_netlist_print_value(const dn_netlist *netlist, double number, const char *factor);

/* A voltage-controlled current source of gain * factor * V(control), from node `from` to `to`. */
void dn_netlist_write_vccs(dn_netlist *netlist, const char *from, const char *to,
                           const char *control, double gain, const char *factor);
/* The same for a current of gain * factor * `value`, a scalar of the tape. */
void dn_netlist_write_current(dn_netlist *netlist, const char *from, const char *to, dn_value value,
                              double gain, const char *factor);
/* A 1 S load, which makes the node's voltage equal to the current into it. */
void dn_netlist_write_unit_load(dn_netlist *netlist, const char *node);

/* Writes the source of every node that is not an input. */
void dn_netlist_write_expressions(dn_netlist *netlist);

#endif
