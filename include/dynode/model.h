/* model.h: a device model, its metadata and its file. Physical values are in SI units. */
#ifndef DYNODE_MODEL_H
#define DYNODE_MODEL_H

#include "dynode/trace.h"

#include <stdbool.h>
#include <stdint.h>

/* Immutable after creation, so threads may share it. */
typedef struct dn_model dn_model;

enum { DN_IDENTIFIER_SIZE = 32, DN_TEXT_SIZE = 512 };

typedef enum {
    DN_SIGNAL_BLOCK, /* inputs and outputs with no electrical meaning */
    DN_TWO_TERMINAL, /* input 0 is the voltage across it; output 0 its current or capacitance */
    DN_TRANSISTOR    /* input 0 is the gate voltage; output 0 the drain current */
} dn_terminals;

/* How an input is interpolated between two samples. The default is that of training. */
typedef enum {
    DN_INTERPOLATION_DEFAULT,
    DN_INTERPOLATION_LINEAR,
    DN_INTERPOLATION_HOLD
} dn_input_interpolation;

/* In the input's unit. Infinite for a model that was not fitted. */
typedef struct {
    double minimum, maximum; /* the trained range */
    double max_slew_rate;    /* in the training data, per second */
} dn_input_info;

/* In the output's unit. */
typedef struct {
    double minimum, maximum; /* in the training data */
    double noise_rms;        /* estimated from neighbouring samples; NaN if unreliable */
    double residual_rms;     /* on held-out samples */
    double asinh_scale;      /* i0 if the loss included asinh(output / i0), else 0 */
} dn_output_info;

/* Free-run RMS errors over the standard deviation of the output. NaN where not measured. */
typedef struct {
    double training, held_out;
    double constant_baseline, memoryless_baseline; /* on the held-out samples */
    double held_out_decades; /* RMS error of asinh(output 0 / asinh_scale) / ln 10 */
} dn_scores;

/* How a model was fitted. sample_count is 0 if it was not. */
typedef struct {
    char optimizer[DN_IDENTIFIER_SIZE];
    char hyperparameters[DN_TEXT_SIZE];
    char source_names[DN_TEXT_SIZE]; /* of the training traces */
    uint64_t data_checksum;          /* of their values, independent of the file format */
    uint64_t seed, sample_count;
    uint64_t iteration_count; /* below planned_iteration_count if the fit was interrupted */
    uint64_t planned_iteration_count;
} dn_provenance;

/* A parameter of a physics model. */
typedef struct {
    char name[DN_IDENTIFIER_SIZE], unit[DN_UNIT_SIZE];
    char status[DN_IDENTIFIER_SIZE]; /* published, calibrated, assumed, fitted, ... */
    double value, standard_error;    /* in `unit`; standard_error is NaN unless it was fitted */
} dn_parameter;

/* What a statement about the device rests on. */
typedef enum {
    DN_EVIDENCE_ASSUMED, /* the data do not decide it */
    DN_EVIDENCE_DATA,
    DN_EVIDENCE_USER /* a fit option stated it */
} dn_evidence;

/* What the instrument added to a measurement. It is not part of the device, and applies only
 * where a model is compared with a measurement. A member is 0 if that effect is absent. */
typedef struct {
    double min_current, max_current; /* the compliance limits, in amperes */
    double current_offset;           /* amperes */
    double stray_capacitance;        /* farads */
    double
        voltage_noise; /* volts RMS; the measured voltage is smoothed before it drives the model */
} dn_measurement_setup;

typedef struct {
    char structure_name[DN_IDENTIFIER_SIZE]; /* "delay", "state", or the name of a physics model */
    char description[DN_TEXT_SIZE];          /* of its architecture */
    dn_signals signals;
    dn_terminals terminals;
    dn_input_interpolation input_interpolation; /* used in training */
    size_t state_count, parameter_count;
    const dn_parameter *parameters; /* [parameter_count], or NULL for a neural network */
    size_t warmup_sample_count;     /* measured samples needed to estimate the state */
    double min_sample_interval, max_sample_interval; /* of the training data, in seconds */
    dn_input_info inputs[DN_MAX_SIGNALS];
    dn_output_info outputs[DN_MAX_SIGNALS];
    dn_scores scores;
    dn_provenance provenance;
    dn_measurement_setup setup;
    /* For a transistor without a drain-voltage input: the drain-source voltage at which output 0
     * holds. Its dependence on that voltage is assumed. 0 for an ideal current source. */
    double drain_bias;
    dn_evidence drain_bias_evidence;
    dn_evidence retention_evidence; /* for whether the state persists or relaxes at rest */
    bool is_speed_assumed;          /* the training data had no time axis */
    /* For a hybrid model: the RMS effect of its neural correction over the output's deviation. */
    double correction_fraction;
} dn_model_info;

/* The result is owned by `model`. */
DN_API const dn_model_info *dn_model_describe(const dn_model *model);

/* The default initial value of one state, in the model's scaled units. Requires
 * state_index < state_count. */
DN_API double dn_model_get_initial_state(const dn_model *model, size_t state_index);

#define DN_DEFAULT_RANGE_MARGIN 0.02

/* Whether `value`, in the input's unit, lies in the trained range of that input, widened at each
 * end by `margin_fraction` of its width. Always true for a model that was not fitted. */
DN_API bool dn_model_is_input_in_range(const dn_model *model, size_t input_index, double value,
                                       double margin_fraction);

/* Whether the model is a transistor without a drain-voltage input. */
DN_API bool dn_model_has_fixed_drain_bias(const dn_model *model);

/* A fitted model heads a list of ensemble members, best first. Returns the next one, or NULL. */
DN_API const dn_model *dn_model_get_next_member(const dn_model *model);

/* Loads the model and its ensemble. The caller owns *out, which is NULL on failure. */
DN_API dn_status dn_model_load(const char *path, dn_model **out, dn_error *err);
/* Writes the model and its ensemble atomically. Fails if a weight is not finite. */
DN_API dn_status dn_model_save(const dn_model *model, const char *path, dn_error *err);
/* Whether `path` is a model file of any version, or a dynode file with a bad checksum trailer. */
DN_API bool dn_is_model_file(const char *path);

/* Frees the model and its ensemble. Accepts NULL. */
DN_API void dn_model_destroy(dn_model *model);

/* The type of a variable whose model is destroyed when its scope ends. */
#define DN_SCOPED_MODEL __attribute__((cleanup(dn_model_destroy_scoped))) dn_model *
static inline void dn_model_destroy_scoped(dn_model **model) { dn_model_destroy(*model); }

/* Transfers ownership: returns *model and sets it to NULL. */
static inline dn_model *dn_model_move(dn_model **model) {
    dn_model *moved = *model;
    *model = NULL;
    return moved;
}

#endif
