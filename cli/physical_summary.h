/* physical_summary.h: a model's physical summary as text and JSON. */
#ifndef DN_CLI_PHYSICAL_SUMMARY_H
#define DN_CLI_PHYSICAL_SUMMARY_H

#include "cli/command.h"
#include "dynode/physical_summary.h"

/* Prints the summary's lines, and sets the JSON member `physical`. */
void cli_print_physical_summary(cli_session *cli, const dn_model *model,
                                const dn_physical_summary *summary);

#endif
