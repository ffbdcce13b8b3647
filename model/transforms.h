/* transforms.h: transformations of any two-terminal model's equations. */
#ifndef DN_MODEL_TRANSFORMS_H
#define DN_MODEL_TRANSFORMS_H

#include "model/model.h"

/* The bound of an unbounded state; finite in single precision too. */
#define DN_NO_STATE_LIMIT 1e30

/* In-place forms of dn_model_add_series_resistor and dn_model_convert_to_conductance. `ohms` is a
 * value of the model's graph. So is `charge`, in coulombs, unless it is empty, which means
 * capacitance times voltage. A capacitor gains a state, so call dn_model_allocate_arrays
 * afterwards. */
dn_status dn_record_series_resistor(dn_model *model, dn_value ohms, dn_value charge, dn_error *err);
dn_status dn_record_conductance_output(dn_model *model, dn_error *err);

#endif
