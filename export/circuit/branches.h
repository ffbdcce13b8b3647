/* branches.h: one instance of a compact model as branch currents and charges, for OSDI and
 * Verilog-A.
 *
 * Each branch carries current + d charge / dt. The voltage of a state node is the displacement from
 * the initial state of the instance. A voltage output has a source resistance of 1 milliohm. */
#ifndef DN_EXPORT_CIRCUIT_BRANCHES_H
#define DN_EXPORT_CIRCUIT_BRANCHES_H

#include "export/compact/compact_model.h"

/* The time constant of a volatile state must not enter the operating-point equations. */
typedef enum {
    /* It moves from the current to the charge at an operating point, which is correct only with
     * the Jacobians that the tape computes. initial_state is an input. */
    DN_BRANCHES_FOR_OSDI,
    /* It multiplies an additional unknown that is 0 at DC. initial_state is requested_state. */
    DN_BRANCHES_FOR_VERILOG_A
} dn_branch_style;

typedef struct {
    dn_graph graph;
    int node_count; /* the pins, then the internal nodes */
    char (*node_names)[DN_PIN_NAME_SIZE];
    dn_port *sensed_ports, *driven_ports;

    /* Inputs. */
    dn_value voltages, parameters; /* of the sensed ports, and of the instance */
    dn_value temperature;          /* kelvins */
    dn_value is_static;            /* 1 at every operating point, and 0 after time 0 */
    dn_value is_initial_point;     /* 1 where the volatile states must have their initial values */
    dn_value initial_state;        /* scaled */

    dn_value requested_state;   /* the initial state that the parameters specify */
    dn_value currents, charges; /* of the driven ports */
    dn_value distances;     /* see dn_record_convergence_monitors; Verilog-A has a node for each */
    dn_value probes;        /* each state in the model's units, then the range excess */
    dn_value noise_density; /* of the current of output 0, in A^2/Hz; optional */
    dn_arena arena;
} dn_branch_equations;

dn_status dn_branch_equations_init(dn_branch_equations *branches, const dn_compact_model *compact,
                                   dn_branch_style style, dn_error *err);
void dn_branch_equations_free(dn_branch_equations *branches);
#define DN_SCOPED_BRANCH_EQUATIONS(name)                                                           \
    __attribute__((cleanup(dn_branch_equations_free))) dn_branch_equations name = {0}

/* The name and the description of element `index` of `probes`. */
typedef struct {
    char name[DN_PIN_NAME_SIZE];
    const char *description;
} dn_probe_info;
dn_probe_info dn_get_probe(const dn_compact_model *compact, int index);

#endif
