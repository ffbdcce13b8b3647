/* network.h: transient analysis of networks of two-terminal devices and resistors.
 *
 * All quantities are in SI units. Pointer arguments are inputs unless marked [out]. */
#ifndef DYNODE_NETWORK_H
#define DYNODE_NETWORK_H

#include "dynode/callbacks.h"
#include "dynode/model.h"

enum { DN_MAX_BRANCHES = 2000000, DN_MAX_RECORDED_VALUES = 50000000 };

/* The signals that the `network` command writes by default. */
#define DN_NETWORK_DEFAULT_SIGNALS "voltages,resistances,currents"

/* Immutable after creation, so threads may share it. */
typedef struct dn_network dn_network;

typedef struct {
    const char *const *items; /* [count] */
    size_t count;
} dn_string_list;

/* A zeroed struct gives the defaults. */
typedef struct {
    /* The model file or physics model of the branches that name none; default "threshold". */
    const char *device;
    dn_string_list overrides; /* NAME=VALUE, for that device */
    /* NODE=WAVE and NODE. They add to a netlist's terminals, and replace a built-in network's. */
    dn_string_list sources, grounds;
    double wire_resistance; /* Ohm, of each line segment of a crossbar; default 1 */
    double variation;       /* standard deviation of each device's log gain and log time scale */
    uint64_t seed;
    dn_logger logger;
    dn_progress_monitor progress; /* polled for cancellation; the fraction stays 0 */
    /* Each branch of a model that was fitted to a population is a device drawn from it, unless
     * uses_typical_device is set. With is_stochastic, each branch also draws its own cycles, which
     * at least one model must have. */
    bool uses_typical_device, is_stochastic;
} dn_network_options;

/* `name` is a netlist path, "cube", "lattice:RxC", "lattice:RxCxL", "crossbar:RxC" or "mat:WIRES".
 * `options` may be NULL. The caller owns *out [out], which is NULL on failure. */
DN_API dn_status dn_network_create(const char *name, const dn_network_options *options,
                                   dn_network **out, dn_error *err);
DN_API void dn_network_destroy(dn_network *network); /* accepts NULL */

/* Atomically writes a netlist that reproduces `network`. */
DN_API dn_status dn_network_save(const dn_network *network, const char *path, dn_error *err);

typedef struct {
    size_t node_count, branch_count, resistor_count, source_count, ground_count;
} dn_network_size;

DN_API dn_network_size dn_network_get_size(const dn_network *network);
/* Returns the specification of source `index`, or NULL if `index` >= source_count. `node` [out]
 * receives the name of its node. */
DN_API const char *dn_network_get_source(const dn_network *network, size_t index, dn_label *node);

/* The comments give the signal names for node 5 and for the branch from node 1 to node 2. */
typedef enum {
    DN_NODE_VOLTAGE,      /* v5, in V */
    DN_NODE_CURRENT,      /* i5, in A: from a source or ground into the network */
    DN_BRANCH_RESISTANCE, /* r1_2, in Ohm: voltage divided by current */
    DN_BRANCH_CURRENT,    /* i1_2, in A */
    DN_BRANCH_VOLTAGE     /* v1_2, in V */
} dn_network_quantity;

typedef struct {
    dn_network_quantity quantity;
    size_t index; /* of the node or branch */
} dn_network_probe;

/* Returns the signal name and unit of `probe`. */
DN_API dn_label dn_network_get_probe_label(const dn_network *network, dn_network_probe probe);

typedef enum {
    DN_NETWORK_ADAPTIVE, /* predictor-corrector steps with error control */
    DN_NETWORK_FIXED,    /* one predictor-corrector step per sample */
    DN_NETWORK_EULER     /* one implicit Euler step per sample */
} dn_network_method;

/* A zeroed struct gives the defaults. */
typedef struct {
    dn_network_method method;
    double tolerance; /* relative error of each state per step; default 1e-6 */
    int thread_count; /* default: all cores */
} dn_network_solver_options;

typedef struct {
    size_t step_count, rejected_step_count, factorisation_count;
    double max_step_error; /* the largest relative error estimate; 0 for implicit Euler */
} dn_network_solver_statistics;

/* A zeroed struct gives the defaults, and records no signals. */
typedef struct {
    double duration;       /* s; default: that of the longest source */
    size_t interval_count; /* sample_count - 1; default: from the sources, at least 1000 */
    dn_network_solver_options solver;
    /* Comma-separated signal names such as v5, or the groups voltages, resistances, currents,
     * links (the branch voltages) and all. */
    const char *recorded_signals;
    /* If nonzero and the signals have more values than this in total, none is recorded. */
    size_t record_capacity;
    dn_logger logger;
    dn_progress_monitor progress;
} dn_network_run_options;

typedef struct {
    dn_network_probe probe;
    /* |residual| / |signal - mean| after a fit with scaled and phase-shifted sources; in [0, 1]. */
    double delta;
} dn_dissimilarity;

typedef struct {
    const dn_network *network;
    size_t sample_count, probe_count;
    double *times;            /* [sample], s */
    dn_network_probe *probes; /* [probe] */
    double *values;           /* [probe][sample] */
    size_t ranked_count;
    /* [ranked_count]: the free-node voltages and device resistances that vary, by falling delta. */
    dn_dissimilarity *ranking;
    dn_network_solver_statistics statistics;
} dn_network_result;

/* `options` may be NULL. The caller owns *out [out], which is NULL on failure or cancellation.
 * `network` must outlive it. */
DN_API dn_status dn_network_run(const dn_network *network, const dn_network_run_options *options,
                                dn_network_result **out, dn_error *err);
DN_API void dn_network_result_destroy(dn_network_result *result); /* accepts NULL */

/* Write the recorded signals or their amplitude spectra: HDF5 if `path` ends in .h5, else CSV. */
DN_API dn_status dn_network_write_series(const dn_network_result *result, const char *path,
                                         dn_error *err);
DN_API dn_status dn_network_write_spectra(const dn_network_result *result, const char *path,
                                          dn_error *err);

#endif
