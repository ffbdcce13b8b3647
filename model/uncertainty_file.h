/* uncertainty_file.h: the group `uncertainty` of a stored model. */
#ifndef DN_MODEL_UNCERTAINTY_FILE_H
#define DN_MODEL_UNCERTAINTY_FILE_H

#include "model/model.h"
#include "model/serializer.h"

void dn_serialize_uncertainty_record(dn_serializer *serializer, hid_t parent, dn_model *model);

#endif
