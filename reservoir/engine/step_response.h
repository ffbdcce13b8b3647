/* step_response.h: the time constant and rectification point of a fitted model. */
#ifndef DN_RESERVOIR_ENGINE_STEP_RESPONSE_H
#define DN_RESERVOIR_ENGINE_STEP_RESPONSE_H

#include "dynode/reservoir.h"

/* The finite ranges in which a model is valid. */
typedef struct {
    dn_value_range levels;    /* of input 0 */
    dn_value_range intervals; /* between samples, in seconds */
} dn_drive_limits;

typedef struct {
    double time_constant;       /* seconds to reach 63 % of the step response */
    double rectification_point; /* the input level with the strongest rectification at that time */
} dn_step_response_summary;

/* Measures output 0 against input 0 within `limits`. */
dn_status dn_measure_step_response(const dn_model *model, const dn_drive_limits *limits,
                                   dn_step_response_summary *out, dn_error *err);

#endif
