/* calibrate.h: estimating the parameters of a physics model from traces. */
#ifndef DYNODE_CALIBRATE_H
#define DYNODE_CALIBRATE_H

#include "dynode/fit.h"

typedef struct {
    /* "NAME" or "FILE.eq", with optional ":OVERRIDES" (see physics.h). May be NULL if the fit has a
     * resume_model. */
    const char *model_name;
    /* [override_count] Starting values for the search. Unless `polarity` and `R_s` are among them,
     * the search also tries the reversed polarity and a series resistor. */
    const char *const *overrides;
    size_t override_count;
    /* [fixed_parameter_count] Comma-separated names of parameters that are not estimated. */
    const char *const *fixed_parameters;
    size_t fixed_parameter_count;
    /* Optional: the contents of an equation file. model_name then only names it, and may be NULL.
     */
    const char *equation_text;
    /* Adds a small neural correction, if one lowers the held-out error. */
    bool is_hybrid;
} dn_calibration_options;

/* Whether the model `model_name` has the signal counts and units of `signals` [in], under one of
 * its choices. */
DN_API bool dn_physics_supports_signals(const char *model_name, const dn_signals *signals);

/* As dn_fit, but rejects the members of `options` that apply only to neural surrogates. Each
 * estimated parameter of *out [out] has a standard error, and the status "fitted" or, if that error
 * exceeds a quarter of its magnitude, "undetermined".
 *
 * options.resume_model must be a calibration of the same model to the same traces. Its fixed
 * parameters stay fixed, and its estimates take precedence over starting values in `overrides`. */
DN_API dn_status dn_calibrate(const dn_traces *traces, const dn_calibration_options *calibration,
                              const dn_fit_options *options, dn_model **out, dn_fit_report *report,
                              dn_error *err);

#endif
