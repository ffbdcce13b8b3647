/* recordings.h: a classification task from audio or trace files. */
#ifndef DN_RESERVOIR_TASKS_RECORDINGS_H
#define DN_RESERVOIR_TASKS_RECORDINGS_H

#include "reservoir/tasks/task.h"

/* Fills task->dataset from task->options. If training_task is not NULL, the files must match its
 * signals or sample rate, and every row of a known class is a test row. */
dn_status dn_read_classification_task(dn_task *task, const dn_task *training_task, dn_error *err);

#endif
