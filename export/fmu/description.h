/* description.h: the variables of an FMU, and the XML that lists them. */
#ifndef DN_EXPORT_FMU_DESCRIPTION_H
#define DN_EXPORT_FMU_DESCRIPTION_H

#include "export/context.h"

/* The model whose states the FMU exposes. Co-simulation outputs come from context->model. */
static inline const dn_model *dn_get_fmu_state_model(const dn_export_context *context) {
    return context->delay_free_model ? context->delay_free_model : context->model;
}

/* Unique identifiers derived from the input labels, then the output labels. */
typedef struct {
    char names[2 * DN_MAX_SIGNALS][DN_EXPORT_NAME_SIZE];
} dn_fmu_signal_names;
dn_fmu_signal_names dn_make_fmu_signal_names(const dn_signals *signals);

/* The GUID that binds the description to the library: a checksum of the model's parameters. */
typedef struct {
    char text[32];
} dn_fmu_token;
dn_fmu_token dn_compute_fmu_token(const dn_export_context *context);

/* Writes modelDescription.xml. Value references are in the order that instance.inc expects: inputs,
 * outputs, gain, time_scale, offset, hold, seed if the model has drawn states, states, derivatives,
 * time. */
dn_file_writer dn_write_fmu_description;

#endif
