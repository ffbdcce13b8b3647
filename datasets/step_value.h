/* step_value.h: the value of the stepped parameter in the heading of one curve of a family. */
#ifndef DN_DATASETS_STEP_VALUE_H
#define DN_DATASETS_STEP_VALUE_H

#include "dynode/trace.h"

typedef struct {
    dn_label label;
    double value; /* in SI */

    char remainder[DN_NAME_SIZE]; /* the heading without the step; may be empty */
} dn_step_value;

/* Finds a step such as that of "Id (Vg = 1 V)", "I_300K" or "Vg=1" in the heading `text`. */
bool dn_parse_step_value(const char *text, dn_step_value *step);

#endif
