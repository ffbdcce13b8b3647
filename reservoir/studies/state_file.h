/* state_file.h: the state of a running reservoir as an HDF5 file. */
#ifndef DN_RESERVOIR_STUDIES_STATE_FILE_H
#define DN_RESERVOIR_STUDIES_STATE_FILE_H

#include "reservoir/engine/reservoir_stream.h"
#include "reservoir/studies/result.h"

/* `stream` runs `trained`. Reading fails if another reservoir wrote the file. */
dn_status dn_write_reservoir_state(const dn_trained_reservoir *trained, dn_reservoir_stream *stream,
                                   const char *path, dn_error *err);
dn_status dn_read_reservoir_state(const dn_trained_reservoir *trained, dn_reservoir_stream *stream,
                                  const char *path, dn_error *err);

#endif
