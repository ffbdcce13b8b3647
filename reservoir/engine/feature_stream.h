/* feature_stream.h: the interface of anything that turns a series into features, step by step. */
#ifndef DN_RESERVOIR_ENGINE_FEATURE_STREAM_H
#define DN_RESERVOIR_ENGINE_FEATURE_STREAM_H

#include "reservoir/tasks/task.h"

#include <string.h>

/* The first member of an implementation's struct. Use one stream per thread. */
typedef struct dn_feature_stream dn_feature_stream;
struct dn_feature_stream {
    /* Returns to the rest state; `index` selects the noise. Required before the first `advance`. */
    void (*restart)(dn_feature_stream *stream, size_t index);
    /* Applies `sequence` from the present state, and fills features[step][feature]. */
    dn_status (*advance)(dn_feature_stream *stream, const dn_input_sequence *sequence,
                         double *features, dn_error *err);
    void (*destroy)(dn_feature_stream *stream);
    /* As that of dn_reservoir_backend, for a stream that has advanced. The noise is not part of the
     * state. */
    size_t (*transfer_state)(dn_feature_stream *stream, double *values, bool is_saving);
};

/* Part of a transfer_state: copies member[count] to or from values + offset, unless `values` is
 * NULL, and returns the next offset. */
static inline size_t dn_transfer_values(double *member, size_t count, double *values, size_t offset,
                                        bool is_saving) {
    if (values && count)
        memcpy(is_saving ? values + offset : member, is_saving ? member : values + offset,
               count * sizeof(double));
    return offset + count;
}

#define DN_SCOPED_FEATURE_STREAM                                                                   \
    __attribute__((cleanup(dn_cleanup_feature_stream))) dn_feature_stream *
static inline void dn_cleanup_feature_stream(dn_feature_stream **stream) {
    if (*stream)
        (*stream)->destroy(*stream);
}

#endif
