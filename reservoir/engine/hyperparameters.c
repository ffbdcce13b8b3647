/* hyperparameters.c: setting a scalar hyperparameter in every array of a reservoir. */
#include "dynode/reservoir.h"

#include <math.h>

const char *dn_get_hyperparameter_name(dn_hyperparameter hyperparameter) {
    static const char *const names[DN_HYPERPARAMETER_COUNT] = {
        "step",  "duty",      "low",        "high",     "offset",
        "nodes", "variation", "read-noise", "coupling", "rest"};
    return names[hyperparameter];
}

/* The first arrays take the remainder. An out-of-range total gives 0, which validation rejects. */
static size_t divide_node_count(double total, size_t array_index, size_t array_count) {
    const size_t count = total >= 0 && total < 0x1p53 ? (size_t)round(total) : 0;
    return count / array_count + (array_index < count % array_count);
}

void dn_reservoir_set_hyperparameter(dn_reservoir *reservoir, dn_hyperparameter hyperparameter,
                                     double value) {
    for (size_t b = 0; b < reservoir->array_count; b++) {
        dn_device_array *array = &reservoir->arrays[b];
        double *const fields[DN_HYPERPARAMETER_COUNT] = {
            [DN_HYPERPARAMETER_STEP] = &array->step_duration,
            [DN_HYPERPARAMETER_DUTY] = &array->duty_cycle,
            [DN_HYPERPARAMETER_LOW] = &array->low_level,
            [DN_HYPERPARAMETER_HIGH] = &array->high_level,
            [DN_HYPERPARAMETER_VARIATION] = &array->variation,
            [DN_HYPERPARAMETER_READ_NOISE] = &array->read_noise,
            [DN_HYPERPARAMETER_COUPLING] = &array->coupling_gain,
            [DN_HYPERPARAMETER_REST] = &array->rest_level};
        if (fields[hyperparameter])
            *fields[hyperparameter] = value;
        if (hyperparameter == DN_HYPERPARAMETER_READ_NOISE)
            array->noise_floor = 0;
        if (hyperparameter == DN_HYPERPARAMETER_OFFSET)
            array->offsets = (dn_node_profile){2, {-value, value}};
        if (hyperparameter == DN_HYPERPARAMETER_NODES && array->model)
            array->node_count = divide_node_count(value, b, reservoir->array_count);
    }
}
