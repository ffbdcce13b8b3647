/* backend.h: the interface that turns a pulse train into readings: separate devices or a network.
 */
#ifndef DN_RESERVOIR_ENGINE_BACKEND_H
#define DN_RESERVOIR_ENGINE_BACKEND_H

#include "reservoir/engine/progress_tracker.h"

#include <stdint.h>

/* A piecewise constant stimulus. Each interval starts with an edge, and may last 0 s. */
typedef struct {
    size_t interval_count, port_count;
    double *durations;    /* [interval], in seconds */
    double *levels;       /* [interval][port] */
    bool *is_read;        /* [interval]: whether the signals are read at its end */
    size_t read_count;    /* intervals with is_read set */
    bool is_continuation; /* starts where the previous train ended, instead of at rest */
} dn_pulse_train;

/* The first member of an implementation's struct. Use one back end per thread. */
typedef struct dn_reservoir_backend dn_reservoir_backend;
struct dn_reservoir_backend {
    /* Applies `stimulus`, and fills readings[read][signal] without noise. */
    dn_status (*simulate)(dn_reservoir_backend *backend, const dn_pulse_train *stimulus,
                          double *readings, dn_error *err);
    void (*destroy)(dn_reservoir_backend *backend);
    /* Returns the number of values in the state. Unless `values` is NULL, it also saves the state
     * to them or loads it from them. NULL if the back end cannot. */
    size_t (*transfer_state)(dn_reservoir_backend *backend, double *values, bool is_saving);
};

/* Creates back ends other than separate devices. Threads share it. */
typedef struct dn_backend_factory dn_backend_factory;
struct dn_backend_factory {
    const char *name;
    size_t port_count, signal_count;
    double low_level, high_level, step_duration; /* defaults, in volts and seconds */
    const void *context;
    /* Deterministic for a given `seed`. The back end polls `tracker`; the caller destroys *out. */
    dn_status (*create)(const dn_backend_factory *factory, uint64_t seed,
                        dn_progress_tracker *tracker, dn_reservoir_backend **out, dn_error *err);
    /* Logs the warnings accumulated by the back ends destroyed so far. */
    void (*log_warnings)(const dn_backend_factory *factory, const dn_logger *logger);
};

#define DN_SCOPED_BACKEND __attribute__((cleanup(dn_cleanup_backend))) dn_reservoir_backend *
static inline void dn_cleanup_backend(dn_reservoir_backend **backend) {
    if (*backend)
        (*backend)->destroy(*backend);
}

#endif
