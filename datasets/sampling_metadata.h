/* sampling_metadata.h: the sampling parameters that a text preamble or an attribute declares. */
#ifndef DN_DATASETS_SAMPLING_METADATA_H
#define DN_DATASETS_SAMPLING_METADATA_H

#include "datasets/column_names.h"

#include <stdbool.h>
#include <stddef.h>

/* A member is zero if the file does not declare it. */
typedef struct {
    double start_time, sample_interval; /* in units of time_unit */
    double time_unit;  /* in seconds; 0 means 1, and negative that the axis is not time */
    double sweep_rate; /* of a voltage, in V/s */
    size_t row_count;
    size_t rows_per_sweep, sweep_count; /* of sweeps in consecutive rows */
    bool has_setting[DN_SETTING_COUNT];
    double settings[DN_SETTING_COUNT]; /* in SI */
} dn_sampling_metadata;

/* Stores an entry such as "Sample Interval (ms)" if `name` is recognised. `unit` may be "". */
void dn_sampling_metadata_set_number(dn_sampling_metadata *metadata, const char *name, double value,
                                     const char *unit);
void dn_sampling_metadata_set_text(dn_sampling_metadata *metadata, const char *name,
                                   const char *text);

/* Copies the undeclared time parameters and settings from `parent`. */
void dn_sampling_metadata_inherit(dn_sampling_metadata *metadata,
                                  const dn_sampling_metadata *parent);

/* Returns whether a time axis is declared, and writes its start and interval in seconds. */
bool dn_sampling_metadata_get_time_axis(const dn_sampling_metadata *metadata, double *start_time,
                                        double *sample_interval);

#endif
