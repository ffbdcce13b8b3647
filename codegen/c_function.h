/* c_function.h: tapes as straight-line C functions, with their constants folded. */
#ifndef DN_CODEGEN_C_FUNCTION_H
#define DN_CODEGEN_C_FUNCTION_H

#include "codegen/c_source.h"

enum { DN_MAX_C_ARGUMENTS = 8 };

/* An array argument. A NULL name ends a list; a value of width 0 keeps its place in the signature.
 */
typedef struct {
    const char *name;
    dn_value value;
} dn_c_argument;

/* Becomes `static inline void rt_NAME(const rt_real *input..., rt_real *output...)`. Each input is
 * a complete result of dn_record_input; other inputs of the tape are zero. No output may overlap
 * another argument. All text is trusted. */
typedef struct {
    const char *name, *comment; /* `comment` may be NULL */
    const dn_graph *graph;
    dn_c_argument inputs[DN_MAX_C_ARGUMENTS], outputs[DN_MAX_C_ARGUMENTS];
    bool needs_exp;     /* the caller's own code uses rt_exp_minus, rt_min and rt_max */
    bool needs_extrema; /* the same for rt_min and rt_max alone */
    /* The last input may be NULL. Only the last output depends on it, and is then not computed. */
    bool has_optional_output;
} dn_c_function;

/* Writes the #include lines, and defines rt_real according to RT_FLOAT. */
void dn_c_write_real_type(const dn_c_writer *writer);

/* Writes the functions, after the elementary functions and the weights that they use. Call it once
 * per prefix, after dn_c_write_real_type. The tapes share `parameters`. *constant_count, which may
 * be NULL, receives the number of weights and other constants in arrays. */
dn_status dn_c_write_functions(const dn_c_writer *writer, const dn_c_function *functions,
                               size_t function_count, const double *parameters,
                               size_t *constant_count, dn_error *err);

#endif
