/* variation_file.h: the group of a model file that holds a dn_variation_record. */
#ifndef DN_MODEL_VARIATION_FILE_H
#define DN_MODEL_VARIATION_FILE_H

#include "model/model.h"
#include "model/serializer.h"

/* A model without variation has no such group. */
void dn_serialize_variation_record(dn_serializer *serializer, hid_t parent, dn_model *model);

#endif
