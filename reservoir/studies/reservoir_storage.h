/* reservoir_storage.h: the memory behind a reservoir that dn_reservoir_destroy frees. */
#ifndef DN_RESERVOIR_STUDIES_RESERVOIR_STORAGE_H
#define DN_RESERVOIR_STUDIES_RESERVOIR_STORAGE_H

#include "dynode/reservoir.h"
#include "dynode/util/memory.h"
#include "reservoir/engine/backend.h"

typedef struct {
    dn_reservoir reservoir; /* first, so that its address is that of the storage */
    dn_backend_factory factory;
    dn_model *models[DN_MAX_DEVICE_ARRAYS]; /* NULL, or variants of the caller's models */
    dn_arena arena;
} dn_reservoir_storage;

#endif
