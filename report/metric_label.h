/* metric_label.h: the name of a reservoir's primary metric in a sentence or on an axis. */
#ifndef DN_REPORT_METRIC_LABEL_H
#define DN_REPORT_METRIC_LABEL_H

#include "dynode/reservoir.h"

static inline const char *dn_get_metric_label(dn_metric metric) {
    return metric == DN_METRIC_PE                ? "prediction error"
           : metric == DN_METRIC_LINEAR_CAPACITY ? "linear capacity"
           : metric == DN_METRIC_NMSE            ? "NMSE"
           : metric == DN_METRIC_VALID_TIME      ? "valid time in Lyapunov times"
           : metric == DN_METRIC_VALID_STEPS     ? "valid time in steps"
                                                 : dn_get_metric_name(metric);
}

#endif
