/* parallel.h: a parallel loop over independent tasks that may fail. */
#ifndef DN_BASE_PARALLEL_H
#define DN_BASE_PARALLEL_H

#include "dynode/error.h"

#include <stddef.h>

/* `err` is never NULL. */
typedef dn_status dn_parallel_task(void *context, size_t index, dn_error *err);

/* Runs tasks 0 to task_count - 1 on `thread_count` threads (0: the OpenMP default), and returns the
 * error of the lowest index that fails. With one thread or one task, a task may itself open a
 * parallel region. */
dn_status dn_run_parallel(dn_parallel_task *task, void *context, size_t task_count,
                          int thread_count, dn_error *err);

#endif
