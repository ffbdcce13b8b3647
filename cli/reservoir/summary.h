/* summary.h: a reservoir's configuration and results, as text and as JSON. */
#ifndef DN_CLI_RESERVOIR_SUMMARY_H
#define DN_CLI_RESERVOIR_SUMMARY_H

#include "cli/command.h"
#include "dynode/reservoir.h"

void cli_print_task_signals(cli_session *cli, const dn_task *task);
/* drive_ranges[array] are the levels that were applied. They and step_energies[array] may be NULL.
 */
void cli_print_reservoir(cli_session *cli, const dn_reservoir *reservoir,
                         const dn_value_range *drive_ranges, const double *step_energies);
void cli_print_reservoir_result(cli_session *cli, const dn_reservoir_result *result);
void cli_json_set_metric_summary(json_t *object, const char *key, const dn_metric_summary *summary);

#endif
