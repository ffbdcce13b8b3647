/* device_files.h: a batch device's input traces, and the JSON record saved beside its model. */
#ifndef DN_ANALYSIS_BATCH_DEVICE_FILES_H
#define DN_ANALYSIS_BATCH_DEVICE_FILES_H

#include "dynode/batch_fit.h"

#include <jansson.h>

/* The batch's read options, restricted to `group_path` (NULL: the complete file), with no logger.
 */
dn_read_options dn_get_device_read_options(const dn_batch *batch, const char *group_path);

/* A dn_logger callback that appends `message` to the `notes` of the json_t object `record`. */
void dn_append_record_warning(void *record, const char *message);

/* Saves `model`, then `record`, whose presence marks the device as finished. */
dn_status dn_save_device(const dn_batch *batch, const dn_batch_device *device,
                         const dn_model *model, const json_t *record, dn_error *err);

/* Whether the saved record has this `fingerprint` and the saved model loads. */
bool dn_is_device_up_to_date(const dn_batch_device *device, const char *fingerprint);

/* The saved record's notes in one line, allocated in `arena`; NULL if there are none. */
const char *dn_load_device_warnings(const dn_batch_device *device, dn_arena *arena);

#endif
