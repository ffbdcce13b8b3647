/* statements.h: parsing one line of an equation file into a definition. */
#ifndef DN_PHYSICS_EQUATIONS_STATEMENTS_H
#define DN_PHYSICS_EQUATIONS_STATEMENTS_H

#include "physics/definition.h"
#include "physics/equations/scanner.h"

enum { DN_MAX_CORRECTION_VALUES = 1500 };

typedef struct {
    dn_scanner scanner;
    dn_physics_definition *definition;
    dn_arena *arena;
    const char *comment; /* of the current line */
    int choice_index;    /* of the current line */
    bool has_terminals;
    double typical_input, typical_output; /* 0 unless the file states them */
} dn_statement_parser;

/* Returns whether the statement is of a kind that saving a model rewrites. */
bool dn_parse_statement(dn_statement_parser *parser);

/* The index of the parameter `name`, or -1. */
int dn_definition_find_parameter(const dn_physics_definition *definition, const char *name);

#endif
