/* model_file.h: one model as a group of any HDF5 file. */
#ifndef DN_MODEL_MODEL_FILE_H
#define DN_MODEL_MODEL_FILE_H

#include "dynode/model.h"
#include "model/serializer.h"

/* Writes the group "model<index>", without the ensemble. */
void dn_serializer_write_model(dn_serializer *serializer, hid_t parent, size_t index,
                               const dn_model *model);
/* The caller owns the result, which is valid only if serializer->status is DN_OK. */
dn_model *dn_serializer_read_model(dn_serializer *serializer, hid_t parent, size_t index);

#endif
