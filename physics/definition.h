/* definition.h: a physics model as its equation file declares it. */
#ifndef DN_PHYSICS_DEFINITION_H
#define DN_PHYSICS_DEFINITION_H

#include "dynode/physics.h"
#include "model/model.h"

enum { DN_MAX_PHYSICS_CHOICES = 32, DN_MAX_EQUATIONS = 500, DN_MAX_CHOICE_ASSIGNMENTS = 8 };
/* The choice_index of a statement that holds under every choice. */
enum { DN_UNCONDITIONAL = -1 };

typedef enum { DN_SIGN_POSITIVE, DN_SIGN_NEGATIVE, DN_SIGN_ANY } dn_parameter_sign;

/* Scaling a device's input 0 by a, its time by b and its output 0 by c multiplies a parameter by
 * a^input b^time c^output. Calibration derives its starting points from this. */
typedef struct {
    double input, time, output;
} dn_scaling_exponents;

typedef struct {
    const char *name;
    double default_value;
    const char *unit, *status, *description;
    dn_scaling_exponents scaling_exponents;
    dn_parameter_sign sign;
    double typical_magnitude;          /* nonzero if default_value is 0 */
    bool is_fixed;                     /* calibration does not estimate it */
    double upper_bound;                /* exclusive; may be infinite */
    const char *upper_bound_parameter; /* optional: the parameter that it must be less than */
} dn_parameter_definition;

typedef struct {
    const char *name, *description;
    const char *label; /* of the model's state, which is the equations' state over `scale` */
    double scale;
    double initial_value;
    const char *initial_parameter; /* optional: replaces initial_value */
    bool starts_at_rest;           /* it relaxes from the initial value under zero inputs */
    size_t line_number;
} dn_state_definition;

typedef struct {
    const char *name;
    dn_label label;
    double typical_magnitude;
    int choice_index;
    size_t line_number;
} dn_signal_definition;

/* The override `name`=`value`. The first entry with each name is the default. */
typedef struct {
    const char *name, *value;
    size_t assignment_count;
    struct {
        size_t parameter_index;
        double value;
        const char *status;
    } assignments[DN_MAX_CHOICE_ASSIGNMENTS];
} dn_choice_definition;

/* One equation, which is parsed each time that it is recorded. */
typedef struct {
    const char *line, *text; /* `text` points into `line` */
    size_t line_number;
    int choice_index;
} dn_equation;

/* Every pointer refers to the arena that the definition was parsed into. */
typedef struct {
    const char *name;   /* of a built-in model, or the base name of a file */
    const char *origin; /* the path that messages name */
    const char *text;   /* the file without its `set`, `correction` and `determined` lines */
    const char *summary, *source;
    const char *state_limit_warning; /* optional: logged when a state reaches a bound */
    const char *default_overrides;   /* of the `set` lines */
    dn_terminals terminals;
    bool is_symmetric; /* reversing the polarity is equivalent to a change of parameters */
    /* With the signals' typical magnitudes, a time (s) in which the model shows its memory. */
    double typical_time;
    dn_signal_definition inputs[DN_MAX_SIGNALS], outputs[DN_MAX_SIGNALS];
    dn_parameter_definition parameters[DN_MAX_PHYSICS_PARAMETERS];
    dn_state_definition states[DN_MAX_PHYSICS_STATES];
    dn_choice_definition choices[DN_MAX_PHYSICS_CHOICES];
    dn_equation equations[DN_MAX_EQUATIONS];
    size_t input_count, output_count, parameter_count, state_count, choice_count, equation_count;
    /* Optional: a derived quantity that the model's description states after label.name. */
    dn_signal_definition reported_quantity;
    double *correction_values; /* see correction.h */
    size_t correction_value_count;
    dn_determined_combination combinations[DN_MAX_DETERMINED_COMBINATIONS];
    size_t combination_count;
} dn_physics_definition;

#endif
