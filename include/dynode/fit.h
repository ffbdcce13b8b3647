/* fit.h: training a surrogate on traces. */
#ifndef DYNODE_FIT_H
#define DYNODE_FIT_H

#include "dynode/callbacks.h"
#include "dynode/model.h"

enum { DN_MAX_LAYERS = 8 };

typedef enum {
    DN_STRUCTURE_AUTO,
    DN_STRUCTURE_DELAY,
    DN_STRUCTURE_STATE,
    DN_STRUCTURE_STATIC
} dn_model_structure;
typedef enum { DN_OPTIMIZER_AUTO, DN_OPTIMIZER_ADAM, DN_OPTIMIZER_LM } dn_optimizer;
typedef enum { DN_EFFORT_NORMAL, DN_EFFORT_QUICK, DN_EFFORT_HIGH } dn_effort;

/* What the state does at rest. By default it is constant unless the data show relaxation. */
typedef enum { DN_VOLATILITY_AUTO, DN_VOLATILE, DN_NON_VOLATILE } dn_volatility;

/* The output map of a state model, for output 0. */
typedef enum {
    DN_READOUT_AUTO,
    DN_READOUT_FREE,        /* unconstrained */
    DN_READOUT_CONDUCTANCE, /* the voltage times a positive function: passive, and zero at 0 V */
    DN_READOUT_CAPACITANCE, /* a function of constant sign; also suits a drain current */
    DN_READOUT_CHARGE       /* the time derivative of a charge, plus a parallel conductance */
} dn_readout;

/* A zeroed struct gives the defaults: a member left at zero is selected from the data. */
typedef struct {
    dn_model_structure structure;
    dn_effort effort;
    double budget_fraction; /* scales the search budget of `effort`; 0 means 1 */
    dn_optimizer optimizer;
    dn_input_interpolation input_interpolation;
    bool has_terminals; /* use `terminals` instead of inferring it from the signal names */
    dn_terminals terminals;
    dn_readout readout;
    dn_volatility volatility;
    double drain_bias; /* volts, of a transistor that was measured at one drain-source voltage */
    bool is_periodic;  /* each trace is one period of a steady cycle, even if it does not look so */
    size_t state_count;                  /* of a state model; at most 32 */
    size_t delay_count;                  /* length of a delay model's delay vectors */
    size_t hidden_widths[DN_MAX_LAYERS]; /* neurons per hidden layer, up to the first 0 */
    size_t iteration_count;              /* nonzero trains one model, without a search */

    /* Setting one of these four selects Adam. */
    size_t batch_size;    /* windows per update */
    size_t window_length; /* steps per window */
    double dropout;       /* probability, in [0, 1) */
    bool use_continuous_adjoint;

    bool is_stochastic; /* also learn how the cycles differ; see variation.h */
    uint64_t seed;
    int thread_count; /* 0: the OpenMP default */
    /* A neural model of the same traces to continue from, or NULL. If its fit had finished, the
     * result is a copy unless iteration_count requests more training. */
    const dn_model *resume_model;
    dn_logger logger;
    dn_progress_monitor progress; /* a cancelled fit returns the best model so far */

    /* [trace], or NULL: fit a population, whose devices are numbered from 0 in the traces' order.
     */
    const size_t *device_indices;
    /* A model of a population, or NULL: fit only the latent values of a new device of it. */
    const dn_model *population_model;
    /* Divides the estimation of each device and half cycle; every rank returns the same model. */
    dn_process_group process_group;
} dn_fit_options;

typedef struct {
    size_t candidate_count, iteration_count; /* totals over this call */
    double optimizer_seconds;                /* wall-clock time */
    bool was_interrupted;
} dn_fit_report;

/* Trains a neural model. The same traces, options and thread count give the same weights.
 *   traces   in: at least one trace, with at least one input and one output; time in seconds
 *   options  in: NULL for the defaults
 *   out      out: the best model and its ensemble members, owned by the caller; NULL on failure
 *   report   out: may be NULL */
DN_API dn_status dn_fit(const dn_traces *traces, const dn_fit_options *options, dn_model **out,
                        dn_fit_report *report, dn_error *err);

#endif
