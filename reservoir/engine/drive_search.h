/* drive_search.h: selecting an array's levels, step duration and gains by simulating short series.
 */
#ifndef DN_RESERVOIR_ENGINE_DRIVE_SEARCH_H
#define DN_RESERVOIR_ENGINE_DRIVE_SEARCH_H

#include "reservoir/engine/progress_tracker.h"
#include "reservoir/tasks/task.h"

/* Both functions set the levels, offsets, timing and gains of `array` [in, out], which must
 * have been validated. They stay within its level_bounds and step_bounds, and keep each member that
 * is_fixed[hyperparameter] marks. */

/* Maximises the recall of random inputs, and so depends on no task. */
dn_status dn_search_default_drive(dn_device_array *array, const bool *is_fixed, dn_error *err);

/* Minimises the error on the first training rows of the series `dataset`, and stores it in
 * *loss [out], which is infinite if they are too few. */
dn_status dn_search_task_drive(dn_device_array *array, const bool *is_fixed,
                               const dn_task_dataset *dataset, const dn_value_range *input_ranges,
                               dn_progress_tracker *tracker, double *loss, dn_error *err);

#endif
