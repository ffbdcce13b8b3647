/* context.h: the validated inputs that every export target receives. */
#ifndef DN_EXPORT_CONTEXT_H
#define DN_EXPORT_CONTEXT_H

#include "dynode/export.h"
#include "dynode/util/atomic_file.h"
#include "export/compact/compact_model.h"

typedef struct {
    dn_export_options options;
    const char *path;
    const dn_model *model;
    const dn_model *delay_free_model; /* the best ensemble member without delays, or NULL */
    dn_traces stimulus;               /* one trace, starting at time 0 */
    dn_compact_model compact;         /* for the circuit targets */
    dn_export_result result;
    int steps_per_sample;     /* minimum simulator steps per stimulus sample */
    const char *include_path; /* of the exported file, as the testbench includes it */
} dn_export_context;

/* Selects the name, the model and the stimulus; writes no file. Free `context` even after a
 * failure. */
dn_status dn_export_context_init(dn_export_context *context, const dn_model *model,
                                 const dn_export_options *options, const char *path, dn_error *err);
void dn_export_context_free(dn_export_context *context);
#define DN_SCOPED_EXPORT_CONTEXT(name)                                                             \
    __attribute__((cleanup(dn_export_context_free))) dn_export_context name = {0}

static inline bool dn_is_circuit_target(dn_export_target target) {
    return target != DN_EXPORT_C && target != DN_EXPORT_FMU;
}

/* Returns the path of the file that the target's tool loads. */
const char *dn_export_context_get_output_path(const dn_export_context *context);

#endif
