/* request.h: the configuration that a name, a file or a saved model denotes. */
#ifndef DN_PHYSICS_REQUEST_H
#define DN_PHYSICS_REQUEST_H

#include "physics/configuration.h"

/* The configuration that `model` was built from. Its definition is allocated in `arena`, and
 * config->statuses point into `model`. */
dn_status dn_recover_physics_config(const dn_model *model, dn_arena *arena,
                                    dn_physics_config *config, dn_error *err);

/* The equations and the overrides that a caller asks for. */
typedef struct {
    const char *specification; /* "NAME" or "FILE.eq", with optional ":OVERRIDES" */
    const char *equation_text; /* optional; `specification` then only names it, and may be NULL */
    const char *const *overrides; /* applied last */
    size_t override_count;
} dn_physics_request;

/* config->definition is allocated in `arena`. */
dn_status dn_parse_physics_config(const dn_physics_request *request, dn_arena *arena,
                                  dn_physics_config *config, dn_error *err);

#endif
