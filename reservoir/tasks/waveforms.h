/* waveforms.h: the task of classifying sawtooth and square waves. */
#ifndef DN_RESERVOIR_TASKS_WAVEFORMS_H
#define DN_RESERVOIR_TASKS_WAVEFORMS_H

#include "reservoir/tasks/task.h"

/* Fills task->dataset with a fixed set of examples, which each seed splits at random. */
dn_status dn_generate_waveform_task(dn_task *task, dn_error *err);

#endif
