/* simulation.h: the driver that simulates a model over traces, with any solver. */
#ifndef DN_RUNTIME_SIMULATION_H
#define DN_RUNTIME_SIMULATION_H

#include "dynode/solve.h"

/* States estimated from the warm-up samples. The arrays are [trace][state], in scaled units. */
typedef struct {
    double *initial_states;
    /* If end_index > 0, the state at that sample is replaced by end_states, which were read from
     * measured data and are more accurate than a rollout from initial_states. */
    double *end_states;
    size_t end_index;
} dn_warmup_states;

/* Fills the arrays of `out`, which the caller allocates. Each trace has outputs, no missing inputs
 * and at least options->warmup_sample_count > 0 samples. */
typedef dn_status dn_state_estimator(const dn_model *model, const dn_traces *traces,
                                     const dn_simulate_options *options, dn_warmup_states *out,
                                     dn_error *err);

/* What the driver needs from the training and physics layers, which depend on this one. */
typedef struct {
    dn_state_estimator *estimate_states;
    bool is_physics_model;
    const char *state_names[DN_MAX_SIGNALS]; /* NULL for a numbered state */
    const char *state_limit_warning;         /* may be NULL */
} dn_simulation_setup;

/* The implementation of dn_simulate and dn_solve_model. No argument but `err` may be NULL. */
dn_status dn_run_simulation(const dn_model *model, const dn_traces *stimulus,
                            const dn_solve_options *options, const dn_simulation_setup *setup,
                            dn_traces *out, dn_error *err);

#endif
