/* pulse_reading.c: simulating one pulse, and detecting divergence. */
#include "reservoir/engine/pulse_reading.h"

#include "dynode/error.h"
#include "dynode/quantity.h"
#include "reservoir/engine/device_array.h"

#include <math.h>

dn_status dn_apply_pulse(dn_reservoir_backend *backend, const dn_device_array *array,
                         const double *levels, bool is_continuation, dn_pulse_train *stimulus,
                         double *readings, dn_error *err) {
    const size_t first = stimulus->interval_count;
    dn_pulse_train pulse = {.port_count = stimulus->port_count,
                            .durations = stimulus->durations + first,
                            .levels = stimulus->levels + first * stimulus->port_count,
                            .is_read = stimulus->is_read + first,
                            .is_continuation = is_continuation && !array->is_memoryless};
    dn_append_pulse(array, levels, &pulse);
    stimulus->interval_count += pulse.interval_count;
    stimulus->read_count += pulse.read_count;
    return backend->simulate(backend, &pulse, readings, err);
}

dn_status dn_check_readings(const dn_device_array *array, dn_value_range levels,
                            const double *readings, size_t count, dn_error *err) {
    for (size_t i = 0; i < count; i++)
        if (!(fabs(readings[i]) < 1e100)) /* its square must be finite too */
            return dn_fail(
                err, DN_ERR_DIVERGED,
                "the %s model diverged at levels from %g to %g with a step duration of %s; "
                "reduce options.low_level, options.high_level or options.step_duration",
                dn_device_array_get_name(array), levels.minimum, levels.maximum,
                dn_format_quantity(array->step_duration, "s").text);
    return DN_OK;
}
