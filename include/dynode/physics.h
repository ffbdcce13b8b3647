/* physics.h: physics models from equations, and the transforms that apply to any device model.
 *
 * An override is "NAME=VALUE", or a comma-separated list of these. NAME is a parameter
 * ("tau=50ms"), a state, whose initial value it sets ("x=0.5"), or a choice ("preset=fourfold").
 * Every two-terminal model, a surrogate included, accepts "R_s=500" and "output=conductance".
 *
 * The caller owns each `*out` [out], which is NULL on failure. */
#ifndef DYNODE_PHYSICS_H
#define DYNODE_PHYSICS_H

#include "dynode/callbacks.h"
#include "dynode/model.h"

enum {
    DN_MAX_PHYSICS_PARAMETERS = 64,
    DN_MAX_PHYSICS_STATES = 16,
    DN_MAX_DETERMINED_COMBINATIONS = 16
};

/* The name of built-in model `index`, or NULL if `index` is past the last one. */
DN_API const char *dn_get_physics_model_name(size_t index);
/* Whether `specification` is "NAME" or "NAME:OVERRIDES" for a built-in model. */
DN_API bool dn_is_physics_model_name(const char *specification);
/* Whether `specification` is "FILE.eq" or "FILE.eq:OVERRIDES". The file need not exist. */
DN_API bool dn_is_equation_file_name(const char *specification);

/* Builds the model of `specification` ("NAME" or "FILE.eq", with optional ":OVERRIDES") in its rest
 * state, with `overrides` [in, override_count] applied last. dn_model_describe lists its
 * parameters. */
DN_API dn_status dn_physics_create(const char *specification, const char *const *overrides,
                                   size_t override_count, dn_model **out, dn_error *err);

/* The same for the contents of an equation file. `name` [in, may be NULL] names the model, and
 * precedes the line and column in messages. */
DN_API dn_status dn_physics_create_from_text(const char *equation_text, const char *name,
                                             const char *const *overrides, size_t override_count,
                                             dn_model **out, dn_error *err);

/* The equation file of `model`, with its parameter values and choices as `set` lines; NULL for a
 * surrogate. A file of format 1 gives the built-in model's text, without its values. The result
 * lives as long as `model`. */
DN_API const char *dn_get_equation_text(const dn_model *model);

/* As dn_physics_create, but `specification` may also be the path of a model file. A calibrated
 * model keeps its provenance and the standard errors of the parameters that are not overridden;
 * its scores become NaN if the equations or a parameter change. R_s on a delay model selects the
 * best ensemble member without delays, with a warning to `logger` [in, may be NULL]. */
DN_API dn_status dn_device_open(const char *specification, const char *const *overrides,
                                size_t override_count, const dn_logger *logger, dn_model **out,
                                dn_error *err);

/* Whether `specification` denotes a device for dn_device_open rather than a trace file. */
DN_API bool dn_is_device_specification(const char *specification);

/* A product of parameters that the data determine, although they determine none of its factors. */
typedef struct {
    char expression[DN_NAME_SIZE]; /* such as "lambda*gamma" or "mu/D^2" */
    double value, standard_error;  /* in SI units */
} dn_determined_combination;

/* The definition and configuration of a physics model. Texts are truncated to fit. */
typedef struct {
    char source[DN_TEXT_SIZE];         /* the publication that the equations come from */
    char equations[16 * DN_TEXT_SIZE]; /* one per line, including those of the active choices */
    char choices[DN_TEXT_SIZE];        /* all available, as "clamp=on|off  polarity=..." */
    size_t state_count;                /* named states; a series resistor may add an unnamed one */
    struct {
        char name[DN_IDENTIFIER_SIZE], description[DN_TEXT_SIZE];
        double initial_value;
    } states[DN_MAX_PHYSICS_STATES];
    /* In the order of dn_model_info.parameters, of which the last may be R_s. */
    char parameter_descriptions[DN_MAX_PHYSICS_PARAMETERS + 1][DN_TEXT_SIZE];
    dn_determined_combination combinations[DN_MAX_DETERMINED_COMBINATIONS];
    size_t combination_count;
    size_t correction_value_count; /* the weights and scalings of a hybrid's network, or 0 */
} dn_physics_info;

/* Fills `info` [out]. Returns false if `model` is not a physics model. */
DN_API bool dn_get_physics_info(const dn_model *model, dn_physics_info *info);

/* Copies the two-terminal `model` with a series resistor of `resistance` ohms. The input of the
 * copy is the voltage across both. A capacitor gains its own voltage as the last state. */
DN_API dn_status dn_model_add_series_resistor(const dn_model *model, double resistance,
                                              dn_model **out, dn_error *err);

/* Copies the two-terminal `model` with the output current / voltage (S), or its limit at 0 V. */
DN_API dn_status dn_model_convert_to_conductance(const dn_model *model, dn_model **out,
                                                 dn_error *err);

#endif
