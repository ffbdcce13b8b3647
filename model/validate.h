/* validate.h: checking that a model is safe to run, whatever its source. */
#ifndef DN_MODEL_VALIDATE_H
#define DN_MODEL_VALIDATE_H

#include "model/model.h"

enum {
    DN_MAX_OPS = 20000,
    DN_MAX_SLOTS = 200000,
    DN_MAX_PARAMS = 20000000,
    DN_MAX_TAPS = 256,
    DN_MAX_STRIDE = 4096,
    DN_MAX_SUBSTEPS = 4096,
};

/* Returns NULL for a valid model, and otherwise a static error message. */
const char *dn_validate_model(const dn_model *model);

#endif
