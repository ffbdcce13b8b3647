/* cycles.h: the switching cycles of traces, and the figures of merit of each. The manual's page
 * characterize.md defines the features. */
#ifndef DYNODE_CYCLES_H
#define DYNODE_CYCLES_H

#include "dynode/model.h"
#include "dynode/util/memory.h"

typedef enum {
    DN_CYCLE_AUTO,
    DN_CYCLE_RESISTIVE,     /* voltage sweeps from 0 V and back, with a pinched current */
    DN_CYCLE_FERROELECTRIC, /* bipolar sweeps or PUND pulses, with a charge or its current */
    DN_CYCLE_TRANSFER,      /* sweeps of a gate voltage or of any other input */
    DN_CYCLE_PULSES         /* trains of programming pulses */
} dn_cycle_type;

typedef enum {
    DN_FEATURE_SET_VOLTAGE,
    DN_FEATURE_RESET_VOLTAGE,
    DN_FEATURE_ON_RESISTANCE,
    DN_FEATURE_OFF_RESISTANCE,
    DN_FEATURE_ON_OFF_RATIO,
    DN_FEATURE_ENERGY,
    DN_FEATURE_REMANENT_CHARGE,
    DN_FEATURE_REMANENT_POLARIZATION,
    DN_FEATURE_COERCIVE_VOLTAGE, /* half the distance between the two coercive voltages */
    DN_FEATURE_IMPRINT_VOLTAGE,  /* their mean */
    DN_FEATURE_COERCIVE_FIELD,
    DN_FEATURE_THRESHOLD_VOLTAGE,
    DN_FEATURE_SUBTHRESHOLD_SWING,
    DN_FEATURE_HYSTERESIS_WINDOW,
    DN_FEATURE_POTENTIATION_NONLINEARITY,
    DN_FEATURE_DEPRESSION_NONLINEARITY,
    DN_FEATURE_COUNT
} dn_feature;

/* A zeroed struct gives the defaults. */
typedef struct {
    dn_cycle_type type;
    /* The magnitude at which a sweep's resistances are read. The default is 15 % of the smaller
     * amplitude, rounded to one digit. */
    double read_voltage;
    double area, thickness; /* of a capacitor, in square metres and metres; 0 if unknown */
} dn_cycle_options;

typedef struct {
    size_t trace_index, sample_index;  /* where it starts */
    double features[DN_FEATURE_COUNT]; /* in SI units; NaN if the cycle does not define one */
    size_t point_count;
    const double *x, *y; /* [point_count]: its loop, or its response to each pulse */
} dn_cycle;

/* Over the cycles that define a feature. NaN if there are too few. */
typedef struct {
    dn_label label; /* the name is lower case, with spaces */
    size_t count;
    double median, mean, standard_deviation, minimum, maximum;
} dn_feature_statistics;

/* A zeroed struct is empty. */
typedef struct {
    dn_cycle_options options; /* with the defaults filled in; pass these to measure others alike */
    size_t count;
    dn_cycle *cycles; /* [count], in the order of the traces */
    dn_feature_statistics statistics[DN_FEATURE_COUNT];
    dn_label x_label, y_label;
    dn_arena arena;
} dn_cycles;

/* Finds the cycles of input 0 and output 0 of `traces` [in], which need no time axis. Missing
 * samples and incomplete cycles are skipped, so out->count may be 0. `options` may be NULL. Call
 * dn_cycles_clear on `out` [out] afterwards, even on failure. */
DN_API dn_status dn_measure_cycles(const dn_traces *traces, const dn_cycle_options *options,
                                   dn_cycles *out, dn_error *err);
DN_API void dn_cycles_clear(dn_cycles *cycles);

/* Declares an empty result that is cleared when its scope ends. */
#define DN_SCOPED_CYCLES(name) __attribute__((cleanup(dn_cycles_clear))) dn_cycles name = {0}

/* "resistive", "ferroelectric", "transfer" or "pulses"; "auto" for DN_CYCLE_AUTO. */
DN_API const char *dn_get_cycle_type_name(dn_cycle_type type);

/* Whether the feature spans decades, so that its distribution is described by its logarithm. */
DN_API bool dn_is_feature_logarithmic(dn_feature feature);

/* Stores in `distance` [out] the Wasserstein-1 distance between the two distributions of `feature`,
 * or of its logarithm, in standard deviations of `reference`. It is NaN if either has no value, or
 * if `reference` has no spread. */
DN_API dn_status dn_compute_feature_distance(const dn_cycles *reference, const dn_cycles *other,
                                             dn_feature feature, double *distance, dn_error *err);

/* Writes a row for each cycle to `path` as CSV: its number, trace and first sample, counted from 1,
 * and every feature that some cycle defines. */
DN_API dn_status dn_cycles_write(const dn_cycles *cycles, const char *path, dn_error *err);

#endif
