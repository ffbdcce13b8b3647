/* compact_builder.h: building the compact model of a dn_model. */
#ifndef DN_EXPORT_COMPACT_COMPACT_BUILDER_H
#define DN_EXPORT_COMPACT_COMPACT_BUILDER_H

#include "export/compact/compact_model.h"

/* Call dn_compact_model_free on `compact` even after a failure. */
dn_status dn_build_compact_model(dn_compact_model *compact, const dn_model *model,
                                 const dn_export_options *options, dn_error *err);

#endif
