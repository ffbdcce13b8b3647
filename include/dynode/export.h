/* export.h: exporting a model to firmware and simulators, and verifying the exported file. */
#ifndef DYNODE_EXPORT_H
#define DYNODE_EXPORT_H

#include "dynode/callbacks.h"
#include "dynode/model.h"

typedef enum {
    DN_EXPORT_C,
    DN_EXPORT_SPICE,
    DN_EXPORT_OSDI,
    DN_EXPORT_VERILOG_A,
    DN_EXPORT_FMU
} dn_export_target;
typedef enum { DN_PRECISION_AUTO, DN_PRECISION_FLOAT, DN_PRECISION_DOUBLE } dn_export_precision;
typedef enum {
    DN_DIALECT_NGSPICE,
    DN_DIALECT_LTSPICE,
    DN_DIALECT_XYCE,
    DN_DIALECT_HSPICE
} dn_spice_dialect;
typedef enum { DN_FMI_2, DN_FMI_3 } dn_fmi_version;

/* How the charge q follows from a model whose output is a capacitance C. */
typedef enum {
    DN_CAPACITANCE_AUTO,        /* chord if C depends mainly on a state, else differential */
    DN_CAPACITANCE_CHORD,       /* q = C v, as in a memcapacitor */
    DN_CAPACITANCE_DIFFERENTIAL /* dq/dv = C, as in a varactor */
} dn_capacitance_definition;

/* A zeroed struct selects a C header whose identifier prefix comes from its file name. */
typedef struct {
    dn_export_target target;
    const char *name;              /* a letter, then letters, digits and underscores; or NULL */
    dn_export_precision precision; /* of a C header; default: double for physics, else float */
    dn_spice_dialect dialect;
    dn_fmi_version fmi_version;
    dn_capacitance_definition capacitance_definition;
    bool override_terminals; /* use `terminals` instead of the model's */
    dn_terminals terminals;
    /* For the circuit targets. Each is 0 for its default. */
    double drain_bias; /* V at which a transistor was measured; default: dn_model_info.drain_bias */
    double area;       /* m^2; required for an output per square metre, such as a polarisation */
    double read_voltage; /* V at which the parameter r0 is the resistance; default: 0.1 or less */
    const char *testbench_path; /* NULL writes no testbench */
    /* The first trace is the stimulus of the testbench and the verification. NULL selects sines
     * that span the trained input ranges. */
    const dn_traces *stimulus;
    dn_logger logger;
} dn_export_options;

enum { DN_EXPORT_NAME_SIZE = 48, DN_FILE_PATH_SIZE = 4096 };

typedef struct {
    char name[DN_EXPORT_NAME_SIZE];
    const dn_model *model;   /* the ensemble member that was exported */
    char pins[DN_TEXT_SIZE]; /* of a circuit target, in order, separated by spaces */
    /* DN_CAPACITANCE_AUTO unless the device was exported as a capacitor. */
    dn_capacitance_definition capacitance_definition;
    /* V at which a transistor has its fitted current, if its drain dependence is assumed; else 0.
     */
    double drain_bias;
    size_t non_volatile_state_count; /* states that every operating point holds */
    /* The range of the instance parameter r0 in ohms, or 0 without it, and its read voltage. */
    double min_resistance, max_resistance, read_voltage;
    char source_path[DN_FILE_PATH_SIZE];  /* the C source of an OSDI library */
    char library_path[DN_FILE_PATH_SIZE]; /* OSDI library or FMU; empty without a C compiler */
    /* Memory of a C header on a 32-bit microcontroller: constants, one instance, one step. */
    size_t table_bytes, state_bytes, stack_bytes;
} dn_export_result;

/* Exports `model` [in] to the file `path`. `options` [in] and `result` [out] may be NULL. Each file
 * is written atomically. The OSDI and FMU targets run the C compiler, $CC or cc. */
DN_API dn_status dn_export(const dn_model *model, const dn_export_options *options,
                           const char *path, dn_export_result *result, dn_error *err);

enum { DN_VERIFICATION_BIAS_COUNT = 21, DN_MAX_OPERATING_POINTS = 8, DN_MAX_VERIFICATION_RUNS = 8 };

typedef enum {
    DN_STABILITY_STABLE,
    DN_STABILITY_UNSTABLE,
    DN_STABILITY_MARGINAL /* the growth rate is about 0: a state keeps any value */
} dn_stability;

/* A state at which every volatile state has zero derivative, and every non-volatile state has its
 * default value. */
typedef struct {
    double output;      /* output 0, in SI units */
    double growth_rate; /* 1/s: the largest real part of an eigenvalue of the volatile states */
    dn_stability stability;
} dn_operating_point;

/* Classifies the operating points at one bias. */
typedef enum {
    DN_DC_MONOSTABLE,          /* one point, which is stable */
    DN_DC_STABLE_AND_UNSTABLE, /* one stable point and at least one unstable point */
    DN_DC_MULTISTABLE,         /* several stable points */
    DN_DC_UNSTABLE,            /* no stable point */
    DN_DC_MARGINAL,            /* at least one marginally stable point */
    DN_DC_STORED               /* one stable point, which the non-volatile states determine */
} dn_dc_behaviour;

typedef struct {
    double bias; /* input 0, in SI units */
    size_t root_count;
    dn_operating_point roots[DN_MAX_OPERATING_POINTS];
    dn_dc_behaviour behaviour;
} dn_bias_point;

/* In order of increasing severity. */
typedef enum {
    DN_VERIFICATION_SKIPPED,
    DN_VERIFICATION_PASSED,
    DN_VERIFICATION_MISMATCH,
    DN_VERIFICATION_TOOL_FAILED
} dn_verification_status;

/* One run of the exported file in an external tool. */
typedef struct {
    const char *tool, *quantity; /* static strings, such as "ngspice transient" and "charge" */
    dn_verification_status status;
    /* The maximum difference from dn_simulate, as a fraction of the peak; NaN without a result. */
    double deviation;
    /* Determines `status`. If `deviation` exceeds `tolerance` for a simulator, this is measured
     * against a reference with smaller steps; otherwise it equals `deviation`. */
    double refined_deviation;
    double tolerance;
    char detail[DN_TEXT_SIZE]; /* why it was skipped or failed, or the step limit it required */
} dn_verification_run;

typedef struct {
    dn_bias_point bias_points[DN_VERIFICATION_BIAS_COUNT]; /* span the range of input 0 */
    size_t run_count;
    dn_verification_run runs[DN_MAX_VERIFICATION_RUNS];
    dn_verification_status status; /* the most severe in `runs`; SKIPPED if runs[0] is */
    size_t flash_bytes;            /* of a C header on a Cortex-M4; 0 without the cross compiler */
} dn_export_verification;

/* Verifies the file that dn_export wrote for the same `model`, `options` and `path` [in], and fills
 * `verification` [out]. A missing, failing or disagreeing tool is not an error: the file is
 * verified only if verification->status is DN_VERIFICATION_PASSED.
 * $DYNODE_NGSPICE and $DYNODE_PYTHON override the commands `ngspice` and `python3`. */
DN_API dn_status dn_verify_export(const dn_model *model, const dn_export_options *options,
                                  const char *path, dn_export_verification *verification,
                                  dn_error *err);

#endif
