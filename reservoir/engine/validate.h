/* validate.h: checks of a reservoir's configuration and of the range in which it was driven. */
#ifndef DN_RESERVOIR_ENGINE_VALIDATE_H
#define DN_RESERVOIR_ENGINE_VALIDATE_H

#include "reservoir/tasks/task.h"

/* Fails with DN_ERR_ARG, naming the option, unless `reservoir` can be run on `dataset`. */
dn_status dn_validate_reservoir(const dn_reservoir *reservoir, const dn_task_dataset *dataset,
                                dn_error *err);

/* Warns of each fitted model whose drive_ranges[array] or pulse duration left its trained range. */
void dn_log_drive_warnings(const dn_reservoir *reservoir, const dn_value_range *drive_ranges,
                           const dn_logger *logger);

#endif
