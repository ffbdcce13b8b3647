/* targets.h: dispatch to the writers of the selected target. */
#ifndef DN_EXPORT_TARGETS_H
#define DN_EXPORT_TARGETS_H

#include "export/context.h"

/* Writes the exported model, and completes context->result. */
dn_status dn_write_target(dn_export_context *context, dn_error *err);

/* Writes a testbench that loads context->include_path and prints a table of time and outputs. */
dn_status dn_write_testbench(const dn_export_context *context, const char *path, dn_error *err);

#endif
