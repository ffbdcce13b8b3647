/* child_process.h: running a library that can crash or hang on a damaged file in a forked process.
 *
 * The two processes exchange bytes over a socket. Each reply of the child starts with a status,
 * which any number of warnings may precede. */
#ifndef DN_DATASETS_BINARY_CHILD_PROCESS_H
#define DN_DATASETS_BINARY_CHILD_PROCESS_H

#include "dynode/callbacks.h"

#include <stddef.h>
#include <sys/types.h>

/* One end of the connection. A zeroed struct is closed. */
typedef struct {
    int socket;
    pid_t child;             /* 0 in the child itself */
    const char *format_name; /* such as "HDF5", for messages */
} dn_channel;

/* Runs in the child. Its status is the child's last reply. It must not use OpenMP threads. */
typedef dn_status dn_child_function(dn_channel *parent, void *context, dn_error *err);

/* Code that holds a lock which the child needs must run in `omp critical(dn_fork)`. */
dn_status dn_start_child(const char *format_name, dn_child_function *function, void *context,
                         dn_channel *child, dn_error *err);
void dn_stop_child(dn_channel *child);
#define DN_SCOPED_CHILD(name) __attribute__((cleanup(dn_stop_child))) dn_channel name = {0}

/* In the parent, these fail with DN_ERR_DATA if the child has crashed or timed out. */
dn_status dn_send_bytes(dn_channel *channel, const void *bytes, size_t size, dn_error *err);
dn_status dn_receive_bytes(dn_channel *channel, void *bytes, size_t size, dn_error *err);
dn_status dn_send_string(dn_channel *channel, const char *text, dn_error *err);
/* The caller frees *text, even after a failure. */
dn_status dn_receive_string(dn_channel *channel, char **text, dn_error *err);

/* For the child. `cause` holds the message unless `status` is DN_OK. */
dn_status dn_send_status(dn_channel *parent, dn_status status, const dn_error *cause);
dn_logger dn_get_parent_logger(dn_channel *parent);
/* Restarts the child's CPU timeout, extended for processing `byte_count` bytes. */
void dn_restart_timeout(double byte_count);

/* For the parent: passes warnings to `logger`, which may be NULL, and returns the next status. */
dn_status dn_receive_status(dn_channel *child, const dn_logger *logger, dn_error *err);

#endif
