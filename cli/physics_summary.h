/* physics_summary.h: the parameters of a physics model, for `inspect` and `fit`. */
#ifndef DN_CLI_PHYSICS_SUMMARY_H
#define DN_CLI_PHYSICS_SUMMARY_H

#include "cli/command.h"

/* Prints nothing if `model` is a surrogate. */
void cli_print_physics_summary(cli_session *cli, const dn_model *model);

/* Prints only the equation file of `model`. Fails for a surrogate. */
dn_status cli_print_equation_file(cli_session *cli, const dn_model *model);

#endif
