/* design.h: the waveform whose measurement would most reduce a fitted model's uncertainty. */
#ifndef DYNODE_DESIGN_H
#define DYNODE_DESIGN_H

#include "dynode/callbacks.h"
#include "dynode/model.h"

enum { DN_MIN_DESIGN_SAMPLES = 20, DN_MAX_DESIGN_SAMPLES = 1000000 };

/* The first four members are required. Levels are in the unit of input 0, and times in seconds. */
typedef struct {
    double min_input, max_input;
    double sample_interval, duration;
    /* Per second. If 0, a step over the whole range takes three sample intervals. */
    double max_slew_rate;
    /* Bounds the magnitude of output 0 that the model and its ensemble predict; 0 for no bound. */
    double max_output;
    /* The stimuli whose responses matter, with a time axis and the model's inputs. If NULL, they
     * are random steps, ramps and rests within the limits. */
    const dn_traces *target;
    uint64_t seed;
    int thread_count;             /* 0: the OpenMP default; it does not affect the result */
    dn_progress_monitor progress; /* a cancelled design returns the best waveform so far */
} dn_design_options;

/* What the predictions are uncertain about. */
typedef enum {
    DN_QUESTION_PARAMETERS,  /* values that the training data did not determine */
    DN_QUESTION_STRUCTURE,   /* which member of the ensemble is right */
    DN_QUESTION_RETENTION,   /* whether the state relaxes at rest, if that was assumed */
    DN_QUESTION_DISCREPANCY, /* effects of level and history that no member models */
    DN_QUESTION_COUNT
} dn_design_question;

/* The RMS standard deviation of output 0 under the target stimuli, in its unit. `after` is what a
 * linear Gaussian model expects once the waveform is measured; both are 0 for a closed question. */
typedef struct {
    double before, after;
} dn_design_spread;

/* The output columns of dn_design.responses. */
enum {
    DN_DESIGN_PREDICTION,
    DN_DESIGN_LOWER_BOUND, /* two standard deviations from it */
    DN_DESIGN_UPPER_BOUND,
    DN_DESIGN_OTHER_RETENTION, /* with the opposite retention; NaN if that question is closed */
    DN_DESIGN_COLUMN_COUNT
};

typedef struct {
    /* One evenly sampled trace without outputs. Input 0 starts and ends at the level nearest to 0;
     * the other inputs are constant. */
    dn_traces waveform;
    dn_traces responses; /* one trace of at most 1,000 of its samples */
    dn_design_spread total, spreads[DN_QUESTION_COUNT];
    double max_rest_duration; /* in the waveform, between two pulses */
    double peak_output;       /* the largest magnitude that the model or its ensemble predicts */
    bool was_interrupted;
} dn_design;

/* Designs input 0 for the fitted `model` [in]. Call dn_design_clear on `out` [out] afterwards, even
 * on failure. */
DN_API dn_status dn_design_waveform(const dn_model *model, const dn_design_options *options,
                                    dn_design *out, dn_error *err);
DN_API void dn_design_clear(dn_design *design);

#endif
