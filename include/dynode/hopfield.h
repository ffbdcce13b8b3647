/* hopfield.h: an array of bistable domes that stores patterns in memristors (Riley et al. 2022).
 *
 * A unit is +1 in its ground state and -1 when inverted. Units are numbered row by row, and pairs
 * in the order 12, 13, ..., 23, 24, ... All quantities are in SI units. Pointer arguments are
 * inputs unless marked otherwise. */
#ifndef DYNODE_HOPFIELD_H
#define DYNODE_HOPFIELD_H

#include "dynode/callbacks.h"
#include "dynode/model.h"

enum { DN_MAX_DOMES = 1024, DN_MAX_FORCE_SAMPLES = 1000 };

#define DN_DOME_SWITCH_VOLTAGE 5.0 /* V, the amplifier output from which an inversion is sensed */
#define DN_DOME_DEFAULT_FORCE 22.0 /* N, on the inverted units of a pattern */
#define DN_LINEAR_SENSOR_RISE 0.4  /* the default dn_dome.sensor_rise */
#define DN_CURVED_SENSOR_RISE 0.9
#define DN_HOPFIELD_DEFAULT_MEMRISTOR "pedot"

typedef struct {
    double height, radius, thickness; /* m */
    double modulus;                   /* Young's modulus, Pa */
    double sensor_rise; /* relative increase of the sensor's resistance on inversion */
    double amplifier_gain;
    double threshold; /* a measured snap-through force in N, or 0 to compute it */
} dn_dome;

/* Returns the snap-through force, in N. */
DN_API double dn_dome_compute_threshold(const dn_dome *dome);
/* The same with the paper's cubic dependence on thickness. The two agree at 0.8 mm. */
DN_API double dn_dome_compute_cubic_threshold(const dn_dome *dome);
/* Returns the amplifier output for an inverted dome, in V. */
DN_API double dn_dome_compute_amplifier_voltage(const dn_dome *dome);

/* The forces on an array and its measured counts. Start from a zeroed struct. The functions below
 * update `array` [in, out]. If its shape is not set first, they infer it from their input. */
typedef struct {
    size_t row_count, column_count;
    size_t sample_count;
    double *forces;       /* [sample][unit], N */
    int *measured_counts; /* [pair], or NULL to simulate the memristors */
} dn_dome_array;

/* Sets the shape of an empty array from a text such as "8x8". */
DN_API dn_status dn_dome_array_parse_shape(dn_dome_array *array, const char *shape, dn_error *err);
DN_API dn_status dn_dome_array_read_forces(dn_dome_array *array, const char *path, dn_error *err);
/* Reads patterns, and applies `force` newtons to their inverted units. */
DN_API dn_status dn_dome_array_read_patterns(dn_dome_array *array, const char *path, double force,
                                             dn_error *err);
/* Sets the three patterns of the paper's 2 x 2 experiment. */
DN_API dn_status dn_dome_array_set_default_patterns(dn_dome_array *array, double force,
                                                    dn_error *err);
/* Reads one count per pair, or their symmetric matrix. */
DN_API dn_status dn_dome_array_read_counts(dn_dome_array *array, const char *path, dn_error *err);
/* `counts` [count] has one whole number per pair. */
DN_API dn_status dn_dome_array_set_counts(dn_dome_array *array, const double *counts, size_t count,
                                          dn_error *err);
/* Frees the buffers and zeroes `array`. */
DN_API void dn_dome_array_clear(dn_dome_array *array);

typedef struct {
    double series_resistance; /* Ohm */
    double write_voltage;     /* V */
    /* s. The initialisation pulse is 4 times as long; a read and a pause are twice as long. */
    double write_duration;
    double read_voltage; /* V */
} dn_write_circuit;

typedef enum {
    DN_UPDATE_AUTO,  /* DN_UPDATE_PAPER for 4 units, otherwise DN_UPDATE_ASYNC */
    DN_UPDATE_ASYNC, /* every unit in random order, until none changes */
    DN_UPDATE_SYNC,  /* all units at once, for at most 20 rounds */
    DN_UPDATE_PAPER  /* units drawn with replacement, until a round of draws changes none */
} dn_update_rule;

/* Start from dn_hopfield_get_default_options. */
typedef struct {
    dn_dome dome;
    dn_write_circuit circuit;
    const dn_model *memristor; /* NULL for DN_HOPFIELD_DEFAULT_MEMRISTOR */
    size_t presentation_count; /* P in J = P - 2 U, or 0 for the number of patterns */
    dn_update_rule update_rule;
    double noise; /* standard deviation of the noise on each unit, before its sign is taken */
    size_t trial_count;
    /* The Monte Carlo study: relative standard deviations of the memristors and of each read. It is
     * skipped if both are 0. */
    double variation, read_noise;
    size_t array_count; /* in the study; 0 for up to 100, within 10,000 memristors */
    uint64_t seed;
    int thread_count; /* 0 for all cores */
    dn_logger logger;
    dn_progress_monitor progress;
} dn_hopfield_options;

/* Returns the parameters of the paper's experiment. */
DN_API dn_hopfield_options dn_hopfield_get_default_options(void);

typedef struct {
    double any_pattern;  /* fraction of trials that end on a stored pattern or its negative */
    double same_pattern; /* fraction that end on the corrupted pattern's original or its negative */
} dn_recall_rates;

typedef struct {
    int expected_count; /* patterns in which the two units differ */
    int count;          /* read from the memristor, or measured */
    /* V across the memristor after initialisation, calibration and training; NaN if measured. */
    double read_voltages[3];
} dn_unit_pair;

/* A fixed point of the update. It also represents its negative. */
typedef struct {
    const signed char *state; /* [unit] */
    double energy;
    double basin_fraction; /* of the landscape's points that converge to it */
    bool is_stored;
} dn_attractor;

typedef struct {
    double x, y; /* along the two leading eigenvectors of the interaction matrix */
    double energy;
    bool is_minimum;
} dn_landscape_point;

typedef struct {
    size_t row_count, column_count, unit_count, pair_count;
    size_t pattern_count;                 /* force samples that inverted a dome */
    signed char *patterns;                /* [pattern][unit] */
    bool *is_stable;                      /* [pattern]: whether it is an attractor */
    dn_unit_pair *pairs;                  /* [pair] */
    size_t presentation_count;            /* 0 if nothing was stored */
    int *interactions;                    /* [unit][unit] */
    dn_update_rule update_rule;           /* the one that was used; never DN_UPDATE_AUTO */
    dn_recall_rates recall, ideal_recall; /* NaN for measured counts without patterns */
    size_t miscounted_pair_count;
    size_t lost_pulse_count; /* the sum of expected_count - count, where it is positive */
    int max_exact_count;     /* every pair with at most this expected_count is exact */
    struct {
        size_t array_count;         /* 0 if the study was skipped */
        double miscounted_fraction; /* of the pairs */
        double mean_absolute_error; /* of the counts */
        dn_recall_rates recall;
    } monte_carlo;
    size_t attractor_count, point_count;
    dn_attractor *attractors;   /* [attractor], by increasing energy */
    dn_landscape_point *points; /* [point] */
} dn_hopfield_result;

/* The caller owns *out [out], which is NULL on failure or cancellation. */
DN_API dn_status dn_hopfield_run(const dn_dome_array *array, const dn_hopfield_options *options,
                                 dn_hopfield_result **out, dn_error *err);
DN_API void dn_hopfield_result_destroy(dn_hopfield_result *result); /* accepts NULL */

/* Write one row per pair or per landscape point: HDF5 if `path` ends in .h5, else CSV. */
DN_API dn_status dn_hopfield_write_pairs(const dn_hopfield_result *result, const char *path,
                                         dn_error *err);
DN_API dn_status dn_hopfield_write_landscape(const dn_hopfield_result *result, const char *path,
                                             dn_error *err);

#endif
