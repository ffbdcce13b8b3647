/* batch_fit.h: fitting one model per device, and statistics of the population of devices.
 *
 * Call dn_batch_create, dn_batch_fit_devices, dn_batch_summarize and dn_batch_write_tables in that
 * order. The output directory receives NAME.h5 and NAME.json for each device, and two tables. */
#ifndef DYNODE_BATCH_FIT_H
#define DYNODE_BATCH_FIT_H

#include "dynode/calibrate.h"
#include "dynode/trace_io.h"
#include "dynode/util/memory.h"

#include <stdio.h>

enum { DN_BATCH_MAX_DEVICES = 100000, DN_BATCH_MAX_QUANTITIES = 64 };

/* Only output_directory is required. What the pointers refer to must outlive the batch. */
typedef struct {
    const char *output_directory; /* created if missing; must not contain an input */
    /* For each device. Its logger is unused: warnings go to the device's record. */
    const dn_read_options *read;
    /* Likewise. thread_count is the number of devices that are fitted at a time, each on one
     * thread. `progress` and resume_model are unused. */
    const dn_fit_options *fit;
    const dn_calibration_options *calibration; /* NULL fits surrogates */
    const size_t *group_depth; /* of the HDF5 groups that are devices; NULL detects it */
    /* Optional: writes NAME.json to `stream` in place of `record_json`, an object whose members
     * `fingerprint` and `notes` it must keep. Called from one thread at a time. */
    void (*write_record)(void *context, const dn_model *model, const char *record_json,
                         FILE *stream);
    void *record_context;
} dn_batch_options;

typedef enum {
    DN_BATCH_PENDING, /* assigned to another process, or not finished before a cancellation */
    DN_BATCH_FITTED,
    DN_BATCH_REUSED, /* an earlier run fitted the same samples with the same options */
    DN_BATCH_FAILED
} dn_batch_status;

/* Contains no pointers and is all zero while pending, so processes can merge it by bitwise OR. */
typedef struct {
    dn_batch_status status;
    dn_error error; /* if status is DN_BATCH_FAILED */
} dn_batch_outcome;

/* The first indices of dn_batch.quantities. The output's range and noise, and the fitted parameters
 * of a physics model, follow. */
enum {
    DN_BATCH_HELD_OUT_NRMSE,
    DN_BATCH_TRAINING_NRMSE,
    DN_BATCH_MEMORYLESS_NRMSE,
    DN_BATCH_GAIN,              /* least-squares factor from the median response to the device's */
    DN_BATCH_RELATIVE_DEVIATION /* RMS difference from the median response, over its deviation */
};

typedef struct {
    const char *name, *path;
    const char *group_path; /* NULL if the device is a complete file */
    const char *model_path, *record_path;

    /* Set by dn_batch_summarize. */
    char structure_name[DN_IDENTIFIER_SIZE]; /* empty if the device failed */
    const char *warnings;                    /* of reading and fitting, in one line, or NULL */
    dn_input_info input_range;               /* of input 0 in training */
    double values[DN_BATCH_MAX_QUANTITIES];  /* of each quantity, in its unit; NaN if missing */
    /* Output 0 under the common stimulus [sample_count]; NULL if that exceeds input_range. */
    double *response;
} dn_batch_device;

/* Statistics over the device_count devices that have a value; NaN if there are too few. */
typedef struct {
    dn_label label;
    size_t device_count;
    double median, mean, standard_deviation, minimum, maximum;
} dn_batch_quantity;

/* Up to 1,000 samples of the measured stimulus under which every model is simulated. */
typedef struct {
    const dn_batch_device *source; /* the device that it was measured on; NULL if all failed */
    dn_label input_label, output_label;
    size_t sample_count;             /* 0 if the trace could not be read */
    double *time;                    /* [sample_count], in seconds; NULL without a time axis */
    double *input, *median_response; /* [sample_count] */
} dn_batch_stimulus;

typedef struct {
    dn_batch_options options;
    size_t device_count, quantity_count;
    dn_batch_device *devices;   /* [device_count] */
    dn_batch_outcome *outcomes; /* [device_count] */
    dn_batch_quantity quantities[DN_BATCH_MAX_QUANTITIES];
    dn_batch_stimulus stimulus;
    dn_arena arena; /* owns the arrays and strings */
} dn_batch;

/* Finds and names the devices in `paths` [in, path_count]: files, the files in directories, and
 * HDF5 groups. The caller owns *out [out], which is NULL on failure. */
DN_API dn_status dn_batch_create(const char *const *paths, size_t path_count,
                                 const dn_batch_options *options, dn_batch **out, dn_error *err);
DN_API void dn_batch_destroy(dn_batch *batch); /* accepts NULL */

/* Finds the devices in `paths` as dn_batch_create does, and reads them all into the empty `set`
 * [out], for dn_fit_options.device_indices. *device_indices [out] is allocated in `arena`. `read`
 * and `group_depth` may be NULL. Clear the set even after a failure. */
DN_API dn_status dn_read_population(const char *const *paths, size_t path_count,
                                    const dn_read_options *read, const size_t *group_depth,
                                    dn_traces *set, dn_arena *arena, const size_t **device_indices,
                                    dn_error *err);

/* Fits and saves devices first_index, first_index + stride, ..., and sets their outcomes; a single
 * process passes 0 and 1. A device that fails does not fail the call, and neither does a
 * cancellation by `progress` [in, may be NULL], which leaves devices pending. */
DN_API dn_status dn_batch_fit_devices(dn_batch *batch, size_t first_index, size_t stride,
                                      const dn_progress_monitor *progress, dn_error *err);

DN_API size_t dn_batch_count_devices(const dn_batch *batch, dn_batch_status status);

/* Loads the saved models and computes `quantities`, `stimulus` and each device's values. No device
 * may be pending. `progress` [in] may be NULL. */
DN_API dn_status dn_batch_summarize(dn_batch *batch, const dn_progress_monitor *progress,
                                    dn_error *err);

/* The error message of device `index` if it failed, and otherwise its warnings or "". */
DN_API const char *dn_batch_get_message(const dn_batch *batch, size_t index);

/* Writes summary.csv, a row per device, and spread.csv, a row per quantity, atomically. */
DN_API dn_status dn_batch_write_tables(const dn_batch *batch, dn_error *err);

#endif
