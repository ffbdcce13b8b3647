/* benchmark_series.h: the regression tasks that are generated from a seed. */
#ifndef DN_RESERVOIR_TASKS_BENCHMARK_SERIES_H
#define DN_RESERVOIR_TASKS_BENCHMARK_SERIES_H

#include "reservoir/tasks/task.h"

/* Sets the dimensions and names of task->dataset from task->options. */
void dn_init_benchmark_task(dn_task *task);
dn_status dn_generate_benchmark_dataset(const dn_task *task, uint64_t seed, dn_arena *arena,
                                        dn_task_dataset *out, dn_error *err);

/* The largest Lyapunov exponent per step of a task that can run in closed loop; otherwise NaN. */
double dn_get_lyapunov_exponent(dn_task_kind kind);

#endif
