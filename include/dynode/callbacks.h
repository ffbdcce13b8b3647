/* callbacks.h: how a call reports warnings and progress, and how its caller cancels it. */
#ifndef DYNODE_CALLBACKS_H
#define DYNODE_CALLBACKS_H

#include "dynode/error.h"

#include <stdbool.h>
#include <stddef.h>

/* Receives warnings, from one thread at a time. A zeroed logger discards them. */
typedef struct {
    void (*warn)(void *context, const char *message);
    void *context;
} dn_logger;

typedef struct {
    double fraction; /* of the planned work that is done, in [0, 1] */
    double error;    /* the lowest validation error so far, or NaN */
} dn_progress;

/* Receives progress, from one thread at a time. When `update` returns false the call stops within
 * about a second, with its best result so far or DN_ERR_CANCELLED. A zeroed monitor never stops. */
typedef struct {
    bool (*update)(void *context, const dn_progress *progress);
    void *context;
} dn_progress_monitor;

/* Processes that make the same call on the same data, and divide its independent jobs between them.
 * A zeroed struct is one process. */
typedef struct {
    int rank, rank_count;
    /* Replaces the `size` bytes of `data` by their bitwise OR over all ranks. Every rank calls it
     * equally often, from the thread that made the call. */
    dn_status (*merge)(void *context, void *data, size_t size, dn_error *err);
    void *context;
} dn_process_group;

/* Passes a printf-style message to `logger`, which may be NULL. */
DN_API DN_PRINTF(2) void dn_log_warning(const dn_logger *logger, const char *format, ...);

/* Passes progress to `monitor`, which may be NULL. Returns false if the call should stop. */
DN_API bool dn_update_progress(const dn_progress_monitor *monitor, double fraction, double error);

#endif
