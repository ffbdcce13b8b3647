/* solve.h: simulating a model with a choice of solver, under traces or under exact waveforms. */
#ifndef DYNODE_SOLVE_H
#define DYNODE_SOLVE_H

#include "dynode/callbacks.h"
#include "dynode/run.h"
#include "dynode/wave.h"

typedef enum {
    DN_SOLVER_AUTO,  /* adaptive for a physics model without a warm-up, and otherwise runtime */
    DN_SOLVER_FIXED, /* the model's stepper without error control (dn_runner_options.fixed_steps) */
    DN_SOLVER_ADAPTIVE, /* Dormand-Prince, switching to DN_SOLVER_STIFF if it detects stiffness */
    DN_SOLVER_STIFF,    /* linearly implicit extrapolation */
    DN_SOLVER_RUNTIME /* the model's stepper with error control, as in dn_simulate and the C header
                       */
} dn_solver;

/* A zeroed struct gives the defaults. */
typedef struct {
    dn_simulate_options simulation;
    dn_solver solver;
    /* Local error relative to each state's peak, in [1e-13, 1e-2]; the default is 1e-8. Setting it
     * selects an adaptive solver. */
    double tolerance;
    /* [input_count], or NULL: the waveform that each input was sampled from. The solver evaluates
     * these between samples, and no step crosses one of their breakpoints. */
    const dn_waveform *const *waveforms;
    bool include_states;          /* as output columns, before the model's outputs */
    dn_logger logger;             /* warns of a state at its limit, such as a membrane's pull-in */
    dn_progress_monitor progress; /* a cancelled call returns DN_ERR_CANCELLED */
} dn_solve_options;

/* Appends to `out` as dn_simulate does. `options` may be NULL. */
DN_API dn_status dn_solve_model(const dn_model *model, const dn_traces *stimulus,
                                const dn_solve_options *options, dn_traces *out, dn_error *err);

/* Adds Gaussian noise in place to the last `output_count` outputs of `traces`. Its standard
 * deviation is `noise_fraction` times that of the output. */
DN_API void dn_traces_add_noise(dn_traces *traces, size_t output_count, double noise_fraction,
                                uint64_t seed);

#endif
