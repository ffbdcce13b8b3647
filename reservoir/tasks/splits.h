/* splits.h: the folds of a classification task. */
#ifndef DN_RESERVOIR_TASKS_SPLITS_H
#define DN_RESERVOIR_TASKS_SPLITS_H

#include "reservoir/tasks/directory_scan.h"

/* Sets the folds and roles of task->dataset. row_recordings[row] is the file of each row. */
dn_status dn_split_recordings(dn_task *task, const dn_recording *const *row_recordings,
                              dn_error *err);

#endif
