/* name_classes.h: what the words in a column's name imply for its role. */
#ifndef DN_DATASETS_NAME_CLASSES_H
#define DN_DATASETS_NAME_CLASSES_H

#include <stdbool.h>

typedef enum {
    DN_NAME_INPUT,
    DN_NAME_NONELECTRICAL_INPUT,
    DN_NAME_OUTPUT,
    DN_NAME_MATERIAL_RESPONSE,
    DN_NAME_VOLTAGE_RESPONSE,
    DN_NAME_REACTANCE,
    DN_NAME_SETPOINT,
    DN_NAME_READBACK,
    DN_NAME_MAIN_TERMINAL,
    DN_NAME_LEAKAGE,
    DN_NAME_PROCESSED, /* computed from a measured column of the same quantity */
    DN_NAME_AUXILIARY, /* an instrument's setting, limit or statistic */
    DN_NAME_TIME,
    DN_NAME_TOTAL_TIME,
    DN_NAME_DURATION,
    DN_NAME_HORIZONTAL_AXIS,
    DN_NAME_COUNTER,
    DN_NAME_TRACE_LABEL,
    DN_NAME_SUMMARY,
} dn_name_class;

bool dn_has_name_class(const char *name, dn_name_class name_class);

#endif
