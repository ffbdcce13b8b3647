/* operating_points.h: the DC operating points of a model, and their stability. */
#ifndef DN_EXPORT_VERIFY_OPERATING_POINTS_H
#define DN_EXPORT_VERIFY_OPERATING_POINTS_H

#include "export/compact/compact_model.h"

/* Input 0 is swept uniformly over its range; the other inputs keep their values in `inputs`. */
dn_status dn_find_operating_points(const dn_compact_model *compact, const double *inputs,
                                   dn_bias_point points[DN_VERIFICATION_BIAS_COUNT], dn_error *err);

#endif
