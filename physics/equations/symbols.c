/* symbols.c: looking up and binding the names of equations. */
#include "physics/equations/symbols.h"

#include <stdio.h>
#include <string.h>

const dn_equation_symbol *dn_recorder_find_symbol(const dn_equation_recorder *r, const char *name,
                                                  const char *suffix) {
    const size_t length = strlen(name);
    for (size_t i = r->symbol_count; i-- > 0;)
        if ((i < r->hidden_begin || i >= r->hidden_end) &&
            strncmp(r->symbols[i].name, name, length) == 0 &&
            strcmp(r->symbols[i].name + length, suffix) == 0)
            return &r->symbols[i];
    return NULL;
}

dn_value dn_recorder_find_value(const dn_equation_recorder *r, const char *name,
                                const char *suffix) {
    const dn_equation_symbol *symbol = dn_recorder_find_symbol(r, name, suffix);
    return symbol ? symbol->value : (dn_value){0};
}

void dn_recorder_bind_symbol(dn_equation_recorder *r, const char *name, const char *suffix,
                             dn_equation_symbol symbol) {
    if (r->symbol_count == DN_MAX_EQUATION_SYMBOLS) {
        dn_scanner_fail(&r->scanner, r->scanner.cursor, "the limit is %d names",
                        DN_MAX_EQUATION_SYMBOLS);
        return;
    }
    snprintf(symbol.name, sizeof symbol.name, "%s%s", name, suffix);
    r->symbols[r->symbol_count++] = symbol;
}
