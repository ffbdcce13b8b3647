/* parallel.c: a parallel loop whose error does not depend on thread timing. */
#include "base/parallel.h"

#include "base/cpu.h"

#include <stdatomic.h>

dn_status dn_run_parallel(dn_parallel_task *task, void *context, size_t task_count,
                          int thread_count, dn_error *err) {
    atomic_size_t first_failed_index = task_count;
    dn_status result = DN_OK;
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(task_count > 1 ? dn_get_thread_count(thread_count) : 1)
    for (size_t index = 0; index < task_count; index++) {
        dn_error cause;
        const dn_status status = index < first_failed_index ? task(context, index, &cause) : DN_OK;
        if (status == DN_OK)
            continue;
#pragma omp critical(dn_failed_task)
        if (index < first_failed_index) {
            first_failed_index = index;
            result = dn_fail(err, status, "%s", cause.message);
        }
    }
    return result;
}
