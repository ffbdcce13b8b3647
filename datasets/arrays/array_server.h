/* array_server.h: reading an array format in a child process, which serves its tree and columns. */
#ifndef DN_DATASETS_ARRAYS_ARRAY_SERVER_H
#define DN_DATASETS_ARRAYS_ARRAY_SERVER_H

#include "datasets/arrays/array_tree.h"
#include "datasets/binary/child_process.h"

typedef struct {
    dn_channel *parent;
    dn_trace_file *file; /* its warnings go to the parent */
} dn_array_server;

/* Runs in the child: builds the tree, and calls dn_serve_arrays. */
typedef dn_status dn_array_opener(dn_array_server *server, dn_error *err);

/* Runs in the child. Sets column->values to `row_count` unconverted values, or instead sets
 * *file_offset if the file stores them contiguously as native doubles. */
typedef dn_status dn_array_loader(void *source, dn_column *column, size_t row_count,
                                  uint64_t *file_offset, dn_error *err);

/* Sends `tree`, and then loads columns for the parent until the parent ends the process. */
dn_status dn_serve_arrays(dn_array_server *server, const dn_array_tree *tree, dn_array_loader *load,
                          void *source, dn_error *err);

/* A dn_format_reader for the format that `open_arrays` reads. */
dn_status dn_read_served_arrays(const char *format_name, dn_array_opener *open_arrays,
                                dn_trace_file *file, dn_traces *set, dn_error *err);

#endif
