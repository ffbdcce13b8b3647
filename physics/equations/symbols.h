/* symbols.h: the state of recording a definition's equations, and its symbol table. */
#ifndef DN_PHYSICS_EQUATIONS_SYMBOLS_H
#define DN_PHYSICS_EQUATIONS_SYMBOLS_H

#include "physics/definition.h"
#include "physics/equations/scanner.h"

enum { DN_MAX_EQUATION_SYMBOLS = 768, DN_MAX_DISPLACEMENT_TERMS = 16 };

/* The tape values that the equations read, each of width 1. */
typedef struct {
    dn_system *system; /* its tape is extended; derivatives are with respect to its inputs */
    const dn_physics_definition *definition;
    bool is_choice_active[DN_MAX_PHYSICS_CHOICES];
    dn_value inputs[DN_MAX_SIGNALS]; /* in the definition's order; absent under another choice */
    dn_value parameters[DN_MAX_PHYSICS_PARAMETERS];
    dn_value states[DN_MAX_PHYSICS_STATES];
    dn_value rate_factors[DN_MAX_PHYSICS_STATES]; /* optional: multiplies the state's rate */
    bool omits_displacement; /* the derivative of anything that depends on an input is 0 */
} dn_equation_operands;

typedef struct {
    char name[DN_IDENTIFIER_SIZE + 8];
    dn_value value;              /* absent for a function */
    const dn_equation *equation; /* that defines it; NULL for a declared name or an argument */
    const char *argument_list;   /* of a function, after the opening parenthesis */
} dn_equation_symbol;

typedef struct {
    const dn_equation_operands *operands;
    dn_graph *graph;
    dn_scanner scanner;
    dn_equation_symbol symbols[DN_MAX_EQUATION_SYMBOLS];
    size_t symbol_count;
    /* While a function's body is parsed, the symbols in [hidden_begin, hidden_end) are not in
     * scope: those defined after the function. */
    size_t hidden_begin, hidden_end;
    size_t depth, operand_count, first_op_index;
    bool has_time_derivative;
    /* Each input-dependent quantity whose time derivative the equations use, and that derivative.
     */
    dn_value charges[DN_MAX_DISPLACEMENT_TERMS], displacements[DN_MAX_DISPLACEMENT_TERMS];
    size_t displacement_count;
} dn_equation_recorder;

/* The innermost symbol `name` + `suffix`, or NULL. */
const dn_equation_symbol *dn_recorder_find_symbol(const dn_equation_recorder *recorder,
                                                  const char *name, const char *suffix);
/* Its value, whose width is 0 if there is none. */
dn_value dn_recorder_find_value(const dn_equation_recorder *recorder, const char *name,
                                const char *suffix);
void dn_recorder_bind_symbol(dn_equation_recorder *recorder, const char *name, const char *suffix,
                             dn_equation_symbol symbol);

#endif
