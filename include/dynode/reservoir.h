/* reservoir.h: reservoir computing with any mix of device models. Quantities are in SI units, and a
 * level is in the unit of its model's first input. Pointer arguments are inputs unless marked. */
#ifndef DYNODE_RESERVOIR_H
#define DYNODE_RESERVOIR_H

#include "dynode/callbacks.h"
#include "dynode/export.h"
#include "dynode/network.h"
#include "dynode/trace_io.h"

enum {
    DN_MAX_DEVICE_ARRAYS = 16,
    DN_MAX_PROFILE_VALUES = 64,
    DN_MAX_RESERVOIR_NODES = 1000000,
    DN_MAX_FEATURES = 16384,
    DN_MAX_COUPLED_FEATURES = 1024,
    DN_MAX_SWEEP_POINTS = 100000,
    DN_MAX_CAPACITY_DEGREE = 5,
    DN_MEMORY_DELAYS = 40 /* outputs 0 to 39 of DN_TASK_MEMORY are its input delayed by 1 to 40 */
};

typedef struct {
    double minimum, maximum;
} dn_value_range;

/* ---- Tasks ---- */

typedef enum {
    DN_TASK_SONDS,
    DN_TASK_HENON,
    DN_TASK_NARMA10,
    DN_TASK_MACKEY_GLASS,
    DN_TASK_MEMORY,
    DN_TASK_LORENZ, /* infers z from x; in closed loop, forecasts x, y and z */
    DN_TASK_SERIES,
    DN_TASK_DIGITS,
    DN_TASK_CLASSIFY,
    DN_TASK_WAVEFORMS, /* classifies sawtooth and square waves */
    DN_TASK_KIND_COUNT
} dn_task_kind;

typedef enum { DN_HENON_GUARDED, DN_HENON_CLEAN, DN_HENON_OBSERVED } dn_henon_variant;
typedef enum { DN_ALL_SPEAKERS, DN_PER_SPEAKER, DN_CROSS_SPEAKER } dn_speaker_scenario;

/* A zero member selects its default. */
typedef struct {
    dn_task_kind kind;
    size_t step_count; /* length of a generated series */
    size_t horizon;    /* prediction horizon in steps, for mackey-glass and series */
    dn_henon_variant variant;
    dn_speaker_scenario scenario;
    size_t training_speaker_count;     /* for DN_CROSS_SPEAKER */
    const char *data_path, *test_path; /* files for series; directories for digits and classify */
    double test_fraction;              /* used if test_path is NULL */
    dn_read_options read_options;      /* its logger also receives the task's warnings */
    /* The targets are the next inputs, and the test also feeds the predictions back as inputs. For
     * lorenz, mackey-glass and series. */
    bool is_closed_loop;
} dn_task_options;

typedef struct dn_task dn_task;

/* Points into the task. */
typedef struct {
    const dn_signals *signals;
    size_t output_count, horizon;
    const char *const *output_names; /* [output_count]: targets or classes */
    dn_task_kind kind;
    bool is_closed_loop;
    size_t input_count;
    dn_value_range sample_intervals; /* of the training traces in seconds; 0 or NaN if unknown */
} dn_task_info;

DN_API const char *dn_get_task_name(dn_task_kind kind);
/* Reads or generates the task's data. The caller owns *out, which is NULL on failure. */
DN_API dn_status dn_task_create(const dn_task_options *options, dn_task **out, dn_error *err);
DN_API void dn_task_destroy(dn_task *task); /* accepts NULL */
DN_API dn_task_info dn_task_describe(const dn_task *task);

/* ---- Reservoirs ---- */

typedef enum {
    DN_ENCODE_DEFAULT,
    DN_ENCODE_AMPLITUDE,   /* the input sets the pulse amplitude; all nodes are identical */
    DN_ENCODE_OFFSETS,     /* amplitude encoding with an offset per node */
    DN_ENCODE_PULSE_WIDTH, /* amplitude encoding with a pulse width per node */
    DN_ENCODE_MASK,        /* each slot of a step applies its own random input weights */
    DN_ENCODE_SPIKES,      /* the input sets the fraction of slots at high_level */
    DN_ENCODE_BIPOLAR,     /* odd slots are mirrored about the middle level */
    /* Each level is a weighted sum of the inputs and of the previous step's readings, limited to
     * [low_level, high_level]. */
    DN_ENCODE_COUPLED
} dn_encoding;

typedef enum {
    DN_FEATURE_OUTPUT,
    DN_FEATURE_CAPACITANCE,
    DN_FEATURE_CONDUCTANCE,
    DN_FEATURE_CURRENT
} dn_feature_kind;

DN_API const char *dn_get_encoding_name(dn_encoding encoding);
DN_API const char *dn_get_feature_name(dn_feature_kind feature);

/* `count` control points, interpolated linearly over the nodes of a device array. */
typedef struct {
    size_t count;
    double values[DN_MAX_PROFILE_VALUES];
} dn_node_profile;

/* Nodes of one model, or one network, with their encoding and read configuration. */
typedef struct {
    const dn_model *model;                            /* NULL for a network */
    const struct dn_backend_factory *backend_factory; /* NULL for separate nodes */
    size_t node_count;
    size_t read_line_count; /* adjacent nodes are summed onto these lines; 0 reads each node */
    dn_encoding encoding;
    double low_level, high_level; /* levels for the minimum and maximum training input */
    double rest_level;            /* before the first pulse and between pulses */
    double step_duration;         /* seconds per input sample */
    double duty_cycle;            /* pulse duration divided by slot duration */
    size_t slot_count;            /* pulses per step; each is a virtual node */
    size_t read_count; /* per pulse: 1 reads its end; more are evenly spaced from start to end */
    dn_node_profile offsets, time_scales;
    /* These five members apply only to DN_ENCODE_COUPLED. */
    const struct dn_coupling *coupling; /* trained weights; NULL draws random ones for each seed */
    double coupling_gain, input_gain;   /* the scales of random weights */
    size_t converter_bits;              /* the resolution of levels and readings; 0 is unlimited */
    bool is_memoryless; /* each pulse starts from the rest state; for control experiments */
    double variation;   /* relative standard deviation of each node's time scale, gain and offset */
    /* `variation` multiplies each node's level instead of adding an offset, which keeps a resistive
     * device passive. */
    bool varies_level_scale;
    dn_feature_kind feature;
    double read_noise;  /* relative standard deviation of a reading */
    double noise_floor; /* lower bound of its standard deviation, in the unit of output 0 */
    /* Tuning bounds for the levels, the offsets, level + offset, and step_duration. */
    dn_value_range level_bounds, offset_bounds, total_level_bounds, step_bounds;
    bool uses_fixed_steps;  /* as dn_runner_options.fixed_steps */
    const char *provenance; /* the source of the default configuration */
} dn_device_array;

/* The standard deviation of a reading x is max(relative * |x|, floor). */
typedef struct {
    double relative, floor;
} dn_read_noise;

DN_API const char *dn_device_array_get_name(const dn_device_array *array);
/* The number of read lines, or of a network's probes. */
DN_API size_t dn_device_array_count_signals(const dn_device_array *array);
/* The effective noise, in the unit of array->feature. */
DN_API dn_read_noise dn_device_array_get_noise(const dn_device_array *array);

/* Scalars that apply to every array. OFFSET x spreads the offsets from -x to x, NODES is divided
 * between the arrays, and READ_NOISE also clears noise_floor. */
typedef enum {
    DN_HYPERPARAMETER_STEP,
    DN_HYPERPARAMETER_DUTY,
    DN_HYPERPARAMETER_LOW,
    DN_HYPERPARAMETER_HIGH,
    DN_HYPERPARAMETER_OFFSET,
    DN_HYPERPARAMETER_NODES,
    DN_HYPERPARAMETER_VARIATION,
    DN_HYPERPARAMETER_READ_NOISE,
    DN_HYPERPARAMETER_COUPLING,
    DN_HYPERPARAMETER_REST,
    DN_HYPERPARAMETER_COUNT
} dn_hyperparameter;

/* A reservoir's configuration. It may be edited, and copied for as long as the original exists. */
typedef struct dn_reservoir {
    size_t array_count;
    dn_device_array arrays[DN_MAX_DEVICE_ARRAYS];
    size_t segment_count; /* a recording's readings are averaged in this many equal segments */
    bool uses_l1_penalty; /* for a softmax readout; otherwise L2 */
    bool has_regularization;
    double regularization; /* penalty weight; selected on the training rows if there is none */
    bool is_fixed[DN_HYPERPARAMETER_COUNT]; /* excluded from tuning and training */
    /* Set by dn_reservoir_train: the result of the same training with is_memoryless set. */
    const struct dn_reservoir *memoryless_control;
} dn_reservoir;

typedef struct {
    bool is_set;
    double value;
} dn_optional_number;

typedef enum { DN_PENALTY_DEFAULT, DN_PENALTY_L1, DN_PENALTY_L2 } dn_readout_penalty;

/* A member that is zero or not set takes its default: the value from the model's paper, or one
 * derived from its trained ranges. Any other overrides the member of that name in every array, and
 * is excluded from tuning. */
typedef struct {
    const dn_model *models[DN_MAX_DEVICE_ARRAYS]; /* one array each, up to the first NULL */
    const dn_network *network;                    /* instead of `models` */
    const char *probes; /* the network's signals, as for dn_network_run; default "voltages" */
    size_t node_count;  /* total over `models` */
    dn_encoding encoding;
    dn_optional_number low_level, high_level, rest_level, step_duration, duty_cycle;
    dn_optional_number offset, variation, read_noise; /* see dn_hyperparameter */
    size_t slot_count, read_count, read_line_count, segment_count;
    dn_node_profile offsets, time_scales;
    dn_node_profile pulse_widths; /* each node's step duration in seconds; sets time_scales */
    bool has_feature;
    dn_feature_kind feature;
    dn_readout_penalty penalty;
    dn_optional_number regularization;
    dn_optional_number coupling_gain; /* selects DN_ENCODE_COUPLED if `encoding` is not set */
    size_t converter_bits;
    /* Each node of a model that was fitted to a population is a device drawn from it for each seed,
     * unless uses_typical_device is set. With is_stochastic, each node also draws its own cycles,
     * which at least one model must have. A network takes both in dn_network_options. */
    bool uses_typical_device, is_stochastic;
} dn_reservoir_options;

/* The caller owns *out, which is NULL on failure. The models and the network must outlive it.
 * With neither, the reservoir has no array and serves only for measured states. */
DN_API dn_status dn_reservoir_create(const dn_reservoir_options *options, const dn_task *task,
                                     dn_reservoir **out, dn_error *err);
DN_API void dn_reservoir_destroy(dn_reservoir *reservoir); /* accepts NULL, but not a copy */

/* Appends an array with the default configuration to `reservoir` [in, out], which may be a zeroed
 * struct. A node_count of 0 selects the default. The nodes differ if `model` is a per-instance
 * result of dn_model_draw. */
DN_API dn_status dn_reservoir_add_devices(dn_reservoir *reservoir, const dn_model *model,
                                          const dn_task *task, dn_encoding encoding,
                                          size_t node_count, dn_error *err);

DN_API const char *dn_get_hyperparameter_name(dn_hyperparameter hyperparameter);
DN_API void dn_reservoir_set_hyperparameter(dn_reservoir *reservoir,
                                            dn_hyperparameter hyperparameter, double value);

/* ---- Evaluation ---- */

typedef enum {
    DN_METRIC_PE,    /* sum of squared errors divided by the sum of squared targets */
    DN_METRIC_NRMSE, /* sqrt(PE): RMS error divided by the target's RMS */
    DN_METRIC_NMSE,  /* mean squared error divided by the target's variance */
    DN_METRIC_ACCURACY,
    DN_METRIC_LINEAR_CAPACITY,
    DN_METRIC_NONLINEAR_CAPACITY,
    DN_METRIC_INFORMATION_CAPACITY, /* the sum of the significant capacities of all degrees */
    /* Closed loop: the mean number of steps until the error exceeds 0.4 standard deviations. */
    DN_METRIC_VALID_STEPS,
    DN_METRIC_VALID_TIME, /* the same in Lyapunov times, for a generated task */
    DN_METRIC_COUNT
} dn_metric;

/* The name in JSON and CSV, such as "linear_capacity". */
DN_API const char *dn_get_metric_name(dn_metric metric);
/* Whether a lower value is better. */
static inline bool dn_is_error_metric(dn_metric metric) { return metric <= DN_METRIC_NMSE; }

/* Statistics over seeds. NaN for a metric that does not apply, and for one seed's deviation. */
typedef struct {
    double mean[DN_METRIC_COUNT], standard_deviation[DN_METRIC_COUNT];
} dn_metric_summary;

/* A row is one step of a series, or one recording. */
typedef enum { DN_ROW_UNUSED, DN_ROW_TRAINING, DN_ROW_TEST } dn_row_role;

/* Test accuracies of one fold, such as one speaker's. */
typedef struct {
    const char *name;
    double accuracy, control_accuracy;
} dn_fold_score;

/* The comparison of the test score with its baselines. */
typedef enum {
    DN_CAVEAT_NONE,
    DN_CAVEAT_NO_GAIN_OVER_CONTROL,
    DN_CAVEAT_GAIN_NOT_SIGNIFICANT, /* the gain in accuracy is below two standard errors */
    DN_CAVEAT_NO_GAIN_OVER_DELAY_LINE,
    DN_CAVEAT_NO_GAIN_OVER_MEMORYLESS
} dn_reservoir_caveat;

/* A leaky echo state network, in software and without noise:
 *     x = (1 - leak_rate) x + leak_rate tanh(spectral_radius W x + input_scale V u + bias_scale b)
 */
typedef struct {
    size_t unit_count;
    double spectral_radius, input_scale, bias_scale, leak_rate;
    size_t trial_count; /* settings scored on validation data; 0 if there is no such data */
} dn_esn_settings;

/* The information processing capacity (Dambre et al. 2012), as means over the seeds. */
typedef struct {
    double reservoir[DN_MAX_CAPACITY_DEGREE], esn[DN_MAX_CAPACITY_DEGREE]; /* [degree - 1] */
    double threshold; /* a target's capacity counts only above it; 0 unless DN_TASK_MEMORY */
} dn_capacity_by_degree;

typedef struct dn_trained_reservoir dn_trained_reservoir;

typedef struct {
    dn_task_kind task_kind;
    dn_metric primary_metric; /* PE for sonds and henon, and NMSE for other open-loop series */
    dn_metric_summary training, test;
    dn_metric_summary control;    /* test scores of the same readout on the raw inputs */
    dn_metric_summary delay_line; /* series only: the same on the last tap_count inputs */
    dn_metric_summary esn;        /* of an echo state network with as many features */
    dn_metric_summary memoryless; /* of the reservoir's memoryless_control, if it has one */
    dn_esn_settings esn_settings;
    dn_capacity_by_degree capacity_by_degree;
    dn_reservoir_caveat caveat;
    char caveat_text[160];          /* a sentence; empty for DN_CAVEAT_NONE */
    double accuracy_standard_error; /* binomial, from one seed's test count; NaN for a series */
    size_t seed_count, tap_count, fold_count;
    dn_fold_score *fold_scores; /* [fold_count] */
    size_t *confusion;          /* [true class][predicted class], summed over seeds and folds */
    double *capacities;         /* DN_TASK_MEMORY only: [output], fraction of variance explained */
    dn_value_range drive_ranges[DN_MAX_DEVICE_ARRAYS]; /* applied levels, including offsets */

    /* The remaining members describe the first seed and fold. */
    size_t row_count, training_row_count, test_row_count, feature_count, output_count;
    size_t clipped_count; /* input samples beyond the training range by over 10 % of its width */
    bool is_classification;
    const dn_signals *signals; /* names and units of the task's traces */
    const char **output_names; /* [output] */
    const char **row_names;    /* [row]; NULL for a series */
    unsigned char *roles;      /* [row], a dn_row_role */
    double *states;            /* [row][feature]; NULL unless kept */
    double *predicted;         /* [row][output]: values, or class probabilities */
    double *expected;          /* [row][output]: values, or one-hot classes; NaN if unknown */
    /* Closed loop only: [row][output], the first forecast, and NaN outside its rows. */
    double *forecast;
    /* Joules that the sources supply to the devices of each array in one step; NaN if unknown. */
    double step_energies[DN_MAX_DEVICE_ARRAYS];
    double regularization;
    bool has_measured_states;
    dn_trained_reservoir *trained; /* NULL for measured states and for an applied reservoir */
} dn_reservoir_result;

/* A zeroed struct evaluates seeds 0 to 4. */
typedef struct {
    uint64_t seed; /* the first */
    size_t seed_count;
    bool keep_states;
    bool skips_esn; /* omits the echo state network */
    /* A table [row][feature] that replaces the simulation. It belongs to a single seed. */
    const char *measured_states_path;
    dn_logger logger;
    dn_progress_monitor progress; /* cancelling returns DN_ERR_CANCELLED */
} dn_reservoir_evaluation_options;

/* Trains and tests a readout for each seed, which draws the data, masks, variation and noise. The
 * caller owns *out, which is NULL on failure and refers to `reservoir` and `task`. */
DN_API dn_status dn_reservoir_evaluate(const dn_reservoir *reservoir, const dn_task *task,
                                       const dn_reservoir_evaluation_options *options,
                                       dn_reservoir_result **out, dn_error *err);
DN_API void dn_reservoir_result_destroy(dn_reservoir_result *result); /* accepts NULL */
/* The index in output_names of the most probable class. Requires is_classification. */
DN_API size_t dn_reservoir_result_get_predicted_class(const dn_reservoir_result *result,
                                                      size_t row);

/* These write a table to `path` atomically. The stimulus is the pulse train of one seed, for
 * measurements on physical devices. */
DN_API dn_status dn_reservoir_result_write_predictions(const dn_reservoir_result *result,
                                                       const char *path, dn_error *err);
DN_API dn_status dn_reservoir_result_write_states(const dn_reservoir_result *result,
                                                  const char *path, dn_error *err);
DN_API dn_status dn_reservoir_write_stimulus(const dn_reservoir *reservoir, const dn_task *task,
                                             uint64_t seed, const char *path, dn_error *err);

/* ---- Tuning, training and sweeps ---- */

typedef struct {
    uint64_t seed;
    size_t trial_count; /* 0 selects 64 to 1920 from the cost of a trial */
    /* Cancelling keeps the best configuration so far. Before the initial one has been scored it
     * returns DN_ERR_CANCELLED. */
    dn_progress_monitor progress;
} dn_tune_options;

typedef struct {
    size_t trial_count;              /* completed */
    double initial_loss, final_loss; /* on validation data: NMSE, or mean cross-entropy */
} dn_tune_result;

/* Optimises step_duration, duty_cycle, the levels and the offsets of each array of `reservoir`
 * [in, out] within its bounds, under at least 0.1 % read noise, and fills `result` [out]. It uses
 * no test data. */
DN_API dn_status dn_reservoir_tune(dn_reservoir *reservoir, const dn_task *task,
                                   const dn_tune_options *options, dn_tune_result *result,
                                   dn_error *err);

/* A zeroed struct gives the defaults. */
typedef struct {
    uint64_t seed;
    size_t iteration_count; /* 0 selects 300 to 3000 from the cost of an iteration */
    const dn_model *twin;   /* if not NULL, training uses it and never runs the array's model */
    /* Cancelling keeps the best weights so far. Before the initial ones have been scored it returns
     * DN_ERR_CANCELLED. */
    dn_progress_monitor progress;
} dn_train_options;

typedef struct {
    size_t iteration_count;          /* completed */
    size_t parameter_count;          /* weights and timing parameters */
    size_t training_row_count;       /* of the data that the gradients came from */
    double initial_loss, final_loss; /* NMSE on validation data */
} dn_train_result;

/* Optimises the input weights, offsets, coupling and timing of `reservoir`, which must be one array
 * with DN_ENCODE_COUPLED, by gradients through its model, under its variation, its converter_bits
 * and at least 0.1 % read noise. It uses no test data. Fills `result` [out]. The caller owns *out,
 * which is NULL on failure and refers to the model that `reservoir` was created from. */
DN_API dn_status dn_reservoir_train(const dn_reservoir *reservoir, const dn_task *task,
                                    const dn_train_options *options, dn_reservoir **out,
                                    dn_train_result *result, dn_error *err);

typedef struct {
    dn_hyperparameter hyperparameter;
    size_t value_count;
    const double *values; /* [value_count] */
} dn_sweep_axis;

/* A grid of at most DN_MAX_SWEEP_POINTS points, whose last axis varies fastest. */
typedef struct {
    const dn_reservoir *reservoir;
    const dn_task *task;
    dn_reservoir_evaluation_options evaluation; /* its callbacks serve the whole sweep */
    size_t axis_count;
    dn_sweep_axis axes[DN_HYPERPARAMETER_COUNT];
} dn_sweep;

/* Holds no pointers, so that it can be sent between processes. Scores are NaN if it diverged. */
typedef struct {
    double coordinates[DN_HYPERPARAMETER_COUNT]; /* [axis] */
    dn_metric_summary test, control;
    dn_value_range drive_ranges[DN_MAX_DEVICE_ARRAYS];
} dn_sweep_point;

typedef struct {
    const dn_sweep *sweep;
    const dn_sweep_point *points; /* [point_count] */
    size_t point_count;
    size_t best_index; /* by the test score, which is therefore optimistically biased there */
    dn_metric primary_metric;
    dn_reservoir_caveat caveat; /* of the best point: none, or no gain over the control */
    dn_value_range drive_ranges[DN_MAX_DEVICE_ARRAYS]; /* over all points */
} dn_sweep_result;

/* Validates the axes and stores the number of grid points in *point_count [out]. */
DN_API dn_status dn_sweep_count_points(const dn_sweep *sweep, size_t *point_count, dn_error *err);
/* Fills elements first_index, first_index + stride, ... of `points` [out, point_count]. */
DN_API dn_status dn_sweep_run(const dn_sweep *sweep, size_t first_index, size_t stride,
                              dn_sweep_point *points, dn_error *err);
/* Fills *out, which refers to `sweep` and to all its `points`, and logs range warnings. Fails with
 * DN_ERR_DIVERGED if every point diverged. */
DN_API dn_status dn_sweep_summarize(const dn_sweep *sweep, const dn_sweep_point *points,
                                    dn_sweep_result *out, dn_error *err);
/* Writes a row of coordinates and scores for each point, atomically. */
DN_API dn_status dn_sweep_result_write_table(const dn_sweep_result *result, const char *path,
                                             dn_error *err);

/* ---- Trained reservoirs ---- */

/* Writes the models, the configuration and the readout to an HDF5 file, atomically. */
DN_API dn_status dn_trained_reservoir_save(const dn_trained_reservoir *trained, const char *path,
                                           dn_error *err);
/* The caller owns *out, which is NULL on failure. */
DN_API dn_status dn_trained_reservoir_load(const char *path, dn_trained_reservoir **out,
                                           dn_error *err);
/* Only for the result of dn_trained_reservoir_load; accepts NULL. */
DN_API void dn_trained_reservoir_destroy(dn_trained_reservoir *trained);
DN_API const dn_reservoir *dn_trained_reservoir_get_config(const dn_trained_reservoir *trained);

/* The task that `trained` was trained on. Only its description is valid, not its data. */
DN_API const dn_task *dn_trained_reservoir_get_task(const dn_trained_reservoir *trained);
DN_API size_t dn_trained_reservoir_count_features(const dn_trained_reservoir *trained);
/* [input_count of its task]: the range of each input that the levels span. */
DN_API const dn_value_range *
dn_trained_reservoir_get_input_ranges(const dn_trained_reservoir *trained);
DN_API bool dn_is_reservoir_file(const char *path);

/* A zeroed struct gives the defaults. */
typedef struct {
    uint64_t seed;                /* of the read noise */
    dn_read_options read_options; /* its logger receives all warnings */
    dn_progress_monitor progress; /* cancelling returns DN_ERR_CANCELLED */
    /* For a series of one trace: the files that hold the reservoir's state before and after it.
     * They may be the same file, and each may be NULL. */
    const char *initial_state_path, *final_state_path;
} dn_reservoir_apply_options;

/* Predicts for the trace file at `path` or, for a classifier, a recording or a directory of them.
 * Rows with a known target are scored in `test`. Warns if the sample interval differs from that of
 * the training data. The caller owns *out, which is NULL on failure and refers to `trained`. */
DN_API dn_status dn_trained_reservoir_apply(const dn_trained_reservoir *trained, const char *path,
                                            const dn_reservoir_apply_options *options,
                                            dn_reservoir_result **out, dn_error *err);

/* Writes the encoder, the devices, the coupling and the readout of a series reservoir as one C
 * header, atomically. Of `options` it uses `name` and `precision`, and of `result` [out] it fills
 * `name` and table_bytes. */
DN_API dn_status dn_trained_reservoir_export(const dn_trained_reservoir *trained,
                                             const dn_export_options *options, const char *path,
                                             dn_export_result *result, dn_error *err);
/* Runs that header on this machine and on an emulated Cortex-M4, and fills the runs and the status
 * of *out. A missing, failing or disagreeing tool is not an error. */
DN_API dn_status dn_trained_reservoir_verify_export(const dn_trained_reservoir *trained,
                                                    const dn_export_options *options,
                                                    const char *path, dn_export_verification *out,
                                                    dn_error *err);

#endif
