/* compare.h: ranking surrogates and physics models on the same test data. */
#ifndef DYNODE_COMPARE_H
#define DYNODE_COMPARE_H

#include "dynode/evaluate.h"
#include "dynode/fit.h"
#include "dynode/physical_summary.h"

enum { DN_MAX_COMPARED_MODELS = 32 };

/* A zeroed struct gives the defaults. */
typedef struct {
    dn_fit_options fit; /* effort, seed, threads, terminals and callbacks of every fit */
    /* If NULL, the test data is excluded from every fit: one trace in four if there are at least
     * four, and otherwise the last quarter of each trace. */
    const dn_traces *test_traces;
    /* Comma-separated: "state", "delay", physics models, FILE.eq, "hybrid" for the best physics
     * model with a neural correction, and "all". NULL is "all": both surrogates, the built-in
     * models that suit the traces, and the hybrid. */
    const char *model_names;

    bool is_warmup_specified; /* otherwise the largest default of any model is used */
    size_t warmup_sample_count;
} dn_compare_options;

typedef struct {
    char name[DN_SOURCE_SIZE];  /* as in options.model_names */
    bool is_physics, is_hybrid; /* a hybrid is also physics */
    dn_model *model;            /* NULL if the fit failed */
    dn_error error;             /* of the fit or the simulation; DN_OK if both succeeded */
    dn_evaluation score;        /* nrmse is infinite after an error */
    dn_traces predicted;
    dn_retention retention;
    dn_passivity passivity;
    size_t parameter_count;           /* of fitted parameters */
    double fit_seconds, step_seconds; /* step_seconds is per simulated sample */
} dn_compared_model;

typedef struct {
    dn_compared_model models[DN_MAX_COMPARED_MODELS]; /* best first */
    size_t model_count, warmup_sample_count;
    dn_traces test_traces; /* training outputs after the warm-up are NaN here */
    double error_ratio;    /* best surrogate NRMSE over that of the best equations alone, or NaN */
    double memoryless_nrmse; /* baseline on the test data; NaN if unknown */
    dn_accuracy_grade grade; /* of the best model */
    bool is_interrupted;
} dn_comparison;

/* Fits each model to `traces` and scores it. `options` may be NULL. Call dn_comparison_clear on
 * *out afterwards, even on failure. */
DN_API dn_status dn_compare_models(const dn_traces *traces, const dn_compare_options *options,
                                   dn_comparison *out, dn_error *err);
DN_API void dn_comparison_clear(dn_comparison *comparison);

#endif
