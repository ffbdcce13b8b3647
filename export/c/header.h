/* header.h: the C header target. */
#ifndef DN_EXPORT_C_HEADER_H
#define DN_EXPORT_C_HEADER_H

#include "codegen/c_source.h"
#include "export/context.h"

dn_status dn_export_c(dn_export_context *context, dn_error *err);
dn_file_writer dn_write_c_testbench;

typedef struct {
    bool is_float; /* the default of RT_FLOAT */
    dn_input_interpolation input_interpolation;
    bool fixed_steps; /* as in dn_runner_options */
} dn_c_model_options;

/* Writes a complete header, for other generated code to embed. */
dn_status dn_write_c_model(const dn_c_writer *writer, const dn_model *model,
                           const dn_c_model_options *options, dn_error *err);

/* Writes a double-precision header whose inputs are held through each step, for the FMU to wrap. */
static inline dn_status dn_write_zero_order_hold_header(const dn_c_writer *writer,
                                                        const dn_model *model, dn_error *err) {
    return dn_write_c_model(
        writer, model, &(dn_c_model_options){.input_interpolation = DN_INTERPOLATION_HOLD}, err);
}

#endif
