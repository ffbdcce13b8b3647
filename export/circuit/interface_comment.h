/* interface_comment.h: the comment at the top of an exported circuit model. */
#ifndef DN_EXPORT_CIRCUIT_INTERFACE_COMMENT_H
#define DN_EXPORT_CIRCUIT_INTERFACE_COMMENT_H

#include "export/context.h"

/* Prints the datasheet, the pins and the instance parameters, with `prefix` before each line. */
void dn_print_interface_comment(FILE *stream, const char *prefix, const dn_export_context *context);

#endif
