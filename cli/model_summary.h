/* model_summary.h: a model's summary as text and JSON, for `fit` and `inspect`. */
#ifndef DN_CLI_MODEL_SUMMARY_H
#define DN_CLI_MODEL_SUMMARY_H

#include "cli/command.h"

void cli_print_model_summary(cli_session *cli, const dn_model *model);

#endif
