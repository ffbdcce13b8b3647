/* default_config.h: the default configuration of an array, in stages. */
#ifndef DN_RESERVOIR_ENGINE_DEFAULT_CONFIG_H
#define DN_RESERVOIR_ENGINE_DEFAULT_CONFIG_H

#include "dynode/reservoir.h"
#include "reservoir/engine/backend.h"

/* The two stages of dn_reservoir_add_devices. Between them the caller may override members. The
 * second searches for the drive of a model that has no preset. */
dn_status dn_reservoir_append_devices(dn_reservoir *reservoir, const dn_model *model,
                                      const dn_task *task, dn_encoding encoding, size_t node_count,
                                      dn_error *err);
dn_status dn_reservoir_complete_drive(dn_reservoir *reservoir, size_t index, const dn_task *task,
                                      dn_error *err);

/* Whether `array` has a configuration of Mohamed et al. 2024. */
bool dn_has_mohamed_preset(const dn_device_array *array);

/* As dn_reservoir_add_devices. `factory` must outlive `reservoir`. */
dn_status dn_reservoir_add_backend(dn_reservoir *reservoir, const dn_backend_factory *factory,
                                   dn_encoding encoding, dn_error *err);

#endif
