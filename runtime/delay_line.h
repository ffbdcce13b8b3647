/* delay_line.h: the input delay line and a model's timing for it. Define rt_real first. */
#ifndef DN_RUNTIME_DELAY_LINE_H
#define DN_RUNTIME_DELAY_LINE_H

#include "runtime/model_functions.h"

#include "runtime/delay_line.inc"

/* Times are in the system's time unit. */
static inline rt_timing rt_get_timing(const dn_model *model, dn_input_interpolation interpolation) {
    const dn_timing *timing = &model->timing;
    const bool hold = dn_holds_inputs(model, interpolation);
    const bool one_step_is_exact =
        hold && timing->tap_count == 1 && dn_system_is_linear(&model->system);
    return (rt_timing){.holds_inputs = hold,
                       .tap_count = timing->tap_count,
                       .tap_stride = timing->tap_stride,
                       .substep_count = one_step_is_exact ? 1 : timing->substep_count,
                       .grid_interval = (rt_real)(timing->grid_interval / model->time_unit),
                       .min_step = (rt_real)(timing->min_step / model->time_unit),
                       .max_step = (rt_real)(timing->max_step / model->time_unit)};
}

#endif
