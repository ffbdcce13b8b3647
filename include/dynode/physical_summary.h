/* physical_summary.h: how a model behaves as a device, found by simulating it. */
#ifndef DYNODE_PHYSICAL_SUMMARY_H
#define DYNODE_PHYSICAL_SUMMARY_H

#include "dynode/model.h"

/* What happens at rest to the change that a pulse has made. */
typedef enum {
    DN_RETENTION_UNKNOWN,         /* the simulation diverged */
    DN_RETENTION_NO_MEMORY,       /* pulses change a read by less than 0.1 % */
    DN_RETENTION_VOLATILE,        /* at most 5 % of the change remains */
    DN_RETENTION_PARTLY_VOLATILE, /* between the two */
    DN_RETENTION_NON_VOLATILE     /* at least 90 % remains of what outlasts a tenth of a sweep */
} dn_retention;

typedef enum {
    DN_PASSIVITY_UNKNOWN, /* not the current of a two-terminal device, or the simulation diverged */
    DN_PASSIVITY_PASSIVE,
    DN_PASSIVITY_ACTIVE /* it delivers energy, or a steady current at 0 V */
} dn_passivity;

enum { DN_MAX_SUMMARY_LINES = 8, DN_SUMMARY_LABEL_SIZE = 12, DN_SUMMARY_TEXT_SIZE = 256 };

/* One statement, in ASCII without line breaks and without any text from the model's file. */
typedef struct {
    char label[DN_SUMMARY_LABEL_SIZE]; /* such as "Retention" */
    char text[DN_SUMMARY_TEXT_SIZE];   /* starts in lower case and has no final full stop */
} dn_summary_line;

/* Times are in seconds, and levels in the unit of input 0. NaN marks what does not apply. */
typedef struct {
    dn_retention retention;
    dn_evidence retention_evidence;
    double relaxation_time;       /* in which the part that relaxes falls to 1/e */
    double retained_fraction;     /* of the change, after probed_rest_duration */
    double probed_rest_duration;  /* ten years, unless it relaxes sooner or has delays */
    double trained_rest_duration; /* the longest rest in the training data */

    /* Figures of a triangular sweep of the trained range, as dn_measure_cycles defines them. */
    double sweep_period;
    double set_voltage, reset_voltage;
    double negative_coercive_voltage, positive_coercive_voltage;
    double threshold_voltage; /* of a transistor */
    /* If nothing relaxes: the levels between which that sweep changes a read by under 1 %. */
    double min_read_level, max_read_level;
    dn_evidence switching_evidence;

    dn_passivity passivity;
    dn_evidence passivity_evidence;

    /* All of the above, and dn_model_info's setup, drain_bias and is_speed_assumed, as text. */
    size_t line_count;
    dn_summary_line lines[DN_MAX_SUMMARY_LINES];
} dn_physical_summary;

/* Simulates pulses, rests and sweeps on output 0 of `model` [in], within its trained range and at
 * the speeds of its training data, and fills `out` [out], which holds no pointers. Fails only if
 * memory runs out. */
DN_API dn_status dn_compute_physical_summary(const dn_model *model, dn_physical_summary *out,
                                             dn_error *err);

/* The names that JSON output uses, such as "non-volatile", "passive" and "assumed". */
DN_API const char *dn_get_retention_name(dn_retention retention);
DN_API const char *dn_get_passivity_name(dn_passivity passivity);
DN_API const char *dn_get_evidence_name(dn_evidence evidence);

#endif
