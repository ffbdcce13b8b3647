/* The structures of the Open Source Device Interface, version 0.4, on a 64-bit machine. An offset
 * counts bytes into an instance. Version 0.3 is a prefix; -DOSDI_MINOR=3 announces that instead. */
#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifndef OSDI_MINOR
#define OSDI_MINOR 4
#endif
#define OSDI_NONE UINT32_MAX
#define OSDI_INSTANCE_PARAMETER (1U << 30) /* parameter flags */
#define OSDI_OUTPUT (2U << 30)
enum { OSDI_HAS_RESISTIVE = 4, OSDI_HAS_REACTIVE = 8 };         /* matrix entry flags */
enum { OSDI_ACCESS_WRITE = 1, OSDI_ACCESS_INSTANCE = 4 };       /* access flags */
enum { OSDI_TRANSIENT = 8192, OSDI_INITIAL_CONDITION = 16384 }; /* evaluation flags */
enum { OSDI_LIMITED = 1, OSDI_FATAL = 2 };                      /* result flags */
enum { OSDI_OUT_OF_BOUNDS = 1 };                                /* setup error code */
enum { OSDI_WHITE_NOISE = 0 };

typedef struct {
    uint32_t plus, minus;
} osdi_node_pair;

typedef struct {
    const char *name;
    osdi_node_pair nodes;
} osdi_noise_source;

typedef struct {
    uint32_t type, index;
} osdi_nature_reference;

typedef struct {
    uint32_t code, parameter_id;
} osdi_setup_error;

typedef struct {
    const char *name, *unit, *residual_unit;
    uint32_t current_offset, charge_offset, limiter_offsets[2];
    unsigned char is_flow;
} osdi_node;

typedef struct {
    uint32_t row, column, reactive_element_offset, flags;
} osdi_entry;

typedef struct {
    const char *const *names;
    uint32_t alias_count;
    const char *description, *unit;
    uint32_t flags, length;
} osdi_parameter;

typedef struct {
    void *settings[4];
    double time;
    const double *solution;
    double *limiter_states[2];
    uint32_t flags;
} osdi_evaluation;

typedef struct {
    uint32_t flags, error_count;
    osdi_setup_error *errors;
} osdi_setup;

typedef struct {
    const char *name;
    uint32_t node_count, terminal_count;
    const osdi_node *nodes;
    uint32_t entry_count;
    const osdi_entry *entries;
    uint32_t collapsible_count;
    const void *collapsible;
    uint32_t collapsed_offset;
    const osdi_noise_source *noise_sources;
    uint32_t noise_count;
    uint32_t parameter_count, instance_parameter_count, output_count;
    const osdi_parameter *parameters;
    uint32_t node_map_offset, matrix_elements_offset, limiter_count, limiter_offset,
        step_bound_offset;
    uint32_t instance_size, model_size;
    void *(*access)(void *instance, void *model, uint32_t id, uint32_t flags);
    void (*setup_model)(void *handle, void *model, void *settings, osdi_setup *result);
    void (*setup_instance)(void *handle, void *instance, void *model, double temperature,
                           uint32_t terminals, void *settings, osdi_setup *result);
    uint32_t (*evaluate)(void *handle, void *instance, void *model, osdi_evaluation *evaluation);
    void (*load_noise)(void *instance, void *model, double frequency, double *density);
    void (*load_currents)(void *instance, void *model, double *destination);
    void (*load_charges)(void *instance, void *model, double *destination);
    void (*load_current_limits)(void *instance, void *model, double *destination);
    void (*load_charge_limits)(void *instance, void *model, double *destination);
    void (*load_dc_right_side)(void *instance, void *model, double *destination, double *solution);
    void (*load_transient_right_side)(void *instance, void *model, double *destination,
                                      double *solution, double alpha);
    void (*load_conductances)(void *instance, void *model);
    void (*load_capacitances)(void *instance, void *model, double alpha);
    void (*load_transient_matrix)(void *instance, void *model, double alpha);
    /* Since version 0.4. */
    uint32_t (*is_model_parameter_set)(void *model, uint32_t id);
    uint32_t (*is_instance_parameter_set)(void *instance, uint32_t id);
    uint32_t resistive_entry_count, reactive_entry_count;
    void (*write_conductances)(void *instance, void *model, double *destination);
    void (*write_capacitances)(void *instance, void *model, double *destination);
    uint32_t input_count;
    const osdi_node_pair *inputs;
    void (*load_conductances_at)(void *instance, void *model, size_t offset);
    void (*load_capacitances_at)(void *instance, void *model, size_t offset);
    const osdi_nature_reference *unknown_natures, *residual_natures;
    const uint32_t *noise_types;
    void (*load_noise_parameters)(void *instance, void *model, double *power, double *exponent);
    uint32_t module_flags, delay_count;
    const void *delays;
} osdi_descriptor;

_Static_assert(sizeof(osdi_node) == 48 && sizeof(osdi_parameter) == 40 &&
                   sizeof(osdi_evaluation) == 72 &&
                   offsetof(osdi_descriptor, is_model_parameter_set) == 240,
               "OSDI needs a 64-bit machine with natural alignment");
