/* series.h: a regression task from a trace file. */
#ifndef DN_RESERVOIR_TASKS_SERIES_H
#define DN_RESERVOIR_TASKS_SERIES_H

#include "reservoir/tasks/task.h"

/* Fills task->dataset from task->options. If training_task is not NULL, the data must have its
 * inputs, targets are optional, and every row with a target is a test row. */
dn_status dn_read_series_task(dn_task *task, const dn_task *training_task, dn_error *err);

#endif
