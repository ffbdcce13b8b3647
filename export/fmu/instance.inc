/* One FMU instance, for either FMI version. `primary` is the model whose states are exposed. If
 * HAS_DELAY_MODEL is 1, co-simulation outputs come from the model `delayed`. */
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OK = 0, FAILED = 3 };
enum {
    FIRST_OUTPUT = PRIMARY_INPUTS,
    GAIN = FIRST_OUTPUT + PRIMARY_OUTPUTS,
    TIME_SCALE,
    OFFSET,
    HOLD,
    SEED, /* if the model has drawn states */
    FIRST_STATE = SEED + HAS_SEED,
    FIRST_RATE = FIRST_STATE + PRIMARY_STATES,
    TIME = FIRST_RATE + PRIMARY_STATES,
    VARIABLE_COUNT
};

typedef struct {
    double time, inputs[PRIMARY_INPUTS];
} input_sample;

/* The importer's logging callback. The function's type depends on the FMI version. */
typedef struct {
    void (*function)(void);
    void *environment;
    char instance_name[128];
} logger;

static void call_logger(const logger *log, const char *message);

/* Logs an error whatever the debug settings are, and returns FAILED. */
static int report_error(const logger *log, const char *format, ...) {
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (log->function)
        call_logger(log, message);
    return FAILED;
}

#define FAIL(...) report_error(&fmu->log, __VA_ARGS__)

/* The members before `log` contain no pointers, so a byte copy of them is a snapshot. */
typedef struct {
    double values[VARIABLE_COUNT]; /* by value reference */
    bool is_co_simulation, is_initialized;
    bool has_new_inputs;           /* inputs were set after `latest` */
    input_sample latest, previous; /* the last two completed steps */
    primary_state primary;
#if HAS_DELAY_MODEL
    delayed_state delayed;
#endif
    logger log;
} instance;

#define SNAPSHOT_SIZE offsetof(instance, log)

static int reset_instance(instance *fmu) {
    const bool is_co_simulation = fmu->is_co_simulation;
    memset(fmu, 0, SNAPSHOT_SIZE);
    fmu->is_co_simulation = is_co_simulation;
    fmu->values[GAIN] = fmu->values[TIME_SCALE] = 1;
    fmu->values[SEED] = HAS_SEED ? -1 : 0;
    primary_init(&fmu->primary, fmu->values, fmu->values + FIRST_OUTPUT);
    primary_get(&fmu->primary, fmu->values + FIRST_STATE);
    return OK;
}

static instance *create_instance(const char *name, const char *token, bool is_co_simulation,
                                 void (*log_function)(void), void *environment) {
    logger log = {log_function, environment, ""};
    snprintf(log.instance_name, sizeof log.instance_name, "%s", name ? name : "");
    instance *fmu = NULL;
    if (!token || strcmp(token, TOKEN) != 0) {
        report_error(&log, "the model description does not match this library, whose token is " TOKEN);
    } else if (!is_co_simulation && PRIMARY_TAPS > 1) {
        report_error(&log, "a model with input delays supports only co-simulation");
    } else if (!(fmu = malloc(sizeof *fmu))) {
        report_error(&log, "out of memory");
    } else {
        fmu->log = log;
        fmu->is_co_simulation = is_co_simulation;
        reset_instance(fmu);
    }
    return fmu;
}

/* Initialises a model with a constant input history, including the offset. */
#define START_MODEL(model)                                                                         \
    do {                                                                                           \
        double shifted[PRIMARY_INPUTS];                                                            \
        memcpy(shifted, fmu->values, sizeof shifted);                                              \
        shifted[0] += fmu->values[OFFSET];                                                         \
        model##_init(&fmu->model, shifted, fmu->values + FIRST_OUTPUT);                            \
        fmu->model.gain = fmu->values[GAIN];                                                       \
        fmu->model.time_scale = fmu->values[TIME_SCALE];                                           \
        fmu->model.offset = fmu->values[OFFSET];                                                   \
    } while (0)

static void start_models(instance *fmu) {
    START_MODEL(primary);
    primary_set(&fmu->primary, fmu->values + FIRST_STATE);
#if HAS_SEED
    if (fmu->values[SEED] >= 0) {
        primary_seed(&fmu->primary, (unsigned long)(fmu->values[SEED] + 0.5));
        primary_get(&fmu->primary, fmu->values + FIRST_STATE);
    }
#endif
#if HAS_DELAY_MODEL
    START_MODEL(delayed);
#endif
    fmu->latest.time = fmu->values[TIME];
    memcpy(fmu->latest.inputs, fmu->values, sizeof fmu->latest.inputs);
    fmu->previous = fmu->latest;
}

static int set_time(instance *fmu, double time) {
    if (!isfinite(time))
        return FAIL("time=%g is not finite", time);
    fmu->values[TIME] = time;
    return OK;
}

/* Ignores the rounding differences between an importer's output times and event times. */
static bool has_time_advanced(const instance *fmu) {
    return fmu->values[TIME] - fmu->latest.time > 1e-11 * fabs(fmu->latest.time);
}

static int complete_step(instance *fmu) {
    if (has_time_advanced(fmu))
        fmu->previous = fmu->latest;
    fmu->latest.time = fmu->values[TIME];
    memcpy(fmu->latest.inputs, fmu->values, sizeof fmu->latest.inputs);
    fmu->has_new_inputs = false;
    return OK;
}

/* An importer's solver can step past a state bound. That raises an event, which clamps the
 * state. */
static bool is_out_of_bounds(instance *fmu) {
    primary_set(&fmu->primary, fmu->values + FIRST_STATE);
    return memcmp(fmu->primary.x, fmu->values + FIRST_STATE, PRIMARY_STATES * sizeof(double)) != 0;
}

/* Returns whether the states changed. */
static bool handle_event(instance *fmu) {
    const bool has_changed = is_out_of_bounds(fmu);
    primary_get(&fmu->primary, fmu->values + FIRST_STATE);
    complete_step(fmu);
    return has_changed;
}

/* FMI supplies no input derivatives, so these are backward differences, as in the library. */
static void compute_input_slopes(const instance *fmu, double *slopes) {
    const input_sample *from =
        has_time_advanced(fmu) && fmu->has_new_inputs ? &fmu->latest : &fmu->previous;
    const double step_size =
        (fmu->has_new_inputs ? fmu->values[TIME] : fmu->latest.time) - from->time;
    for (int i = 0; i < PRIMARY_INPUTS; i++)
        slopes[i] = step_size > 0 ? (fmu->values[i] - from->inputs[i]) / step_size : 0;
}

static void update_outputs(instance *fmu) {
    double *v = fmu->values, slopes[PRIMARY_INPUTS];
    compute_input_slopes(fmu, slopes);
    primary_output(&fmu->primary, v + FIRST_STATE, v, slopes, v + FIRST_OUTPUT);
#if HAS_DELAY_MODEL
    if (fmu->is_co_simulation)
        delayed_output(&fmu->delayed, fmu->delayed.x, v, slopes, v + FIRST_OUTPUT);
#endif
}

static void update_rates(instance *fmu) {
    double *v = fmu->values;
    if (PRIMARY_TAPS == 1 && v[HOLD] == 0)
        primary_rate(&fmu->primary, v + FIRST_STATE, v, v + FIRST_RATE);
}

static int get_values(instance *fmu, const unsigned *references, size_t count, double *values) {
    if (!fmu->is_initialized)
        start_models(fmu);
    update_outputs(fmu);
    update_rates(fmu);
    for (size_t i = 0; i < count; i++) {
        if (references[i] >= VARIABLE_COUNT)
            return FAIL("there is no variable with value reference %u", references[i]);
        values[i] = fmu->values[references[i]];
        if (!isfinite(values[i]))
            return FAIL("the model gives %g for value reference %u; check the range of the inputs",
                        values[i], references[i]);
    }
    return OK;
}

static int check_assignment(const instance *fmu, unsigned reference, double value) {
    const bool is_state = reference >= FIRST_STATE && reference < FIRST_RATE;
    const bool is_writable = fmu->is_initialized ? is_state && !fmu->is_co_simulation
                                                 : reference >= GAIN && reference < FIRST_RATE;
    if (reference >= FIRST_OUTPUT && !is_writable)
        return FAIL("value reference %u cannot be set%s", reference,
                    fmu->is_initialized ? " after initialisation" : "");
    if (!isfinite(value))
        return FAIL("value reference %u cannot be set to %g, which is not finite", reference, value);
    if (reference == TIME_SCALE && value <= 0)
        return FAIL("time_scale=%g must be positive", value);
    if (reference == HOLD && value != 0 && value != 1)
        return FAIL("hold=%g must be 0 or 1", value);
#if HAS_SEED
    if (reference == SEED && value != -1 && (value < 0 || value > PRIMARY__SEED_PERIOD - 1))
        return FAIL("seed=%.10g must be -1, or in [0, %lu]", value, PRIMARY__SEED_PERIOD - 1);
#endif
    return OK;
}

/* Sets all of the values or none. */
static int set_values(instance *fmu, const unsigned *references, size_t count,
                      const double *values) {
    for (size_t i = 0; i < count; i++)
        if (check_assignment(fmu, references[i], values[i]) != OK)
            return FAILED;
    for (size_t i = 0; i < count; i++) {
        fmu->values[references[i]] = values[i];
        fmu->has_new_inputs |= references[i] < FIRST_OUTPUT;
    }
    return OK;
}

/* Copies all of the states or derivatives, or none. */
static int copy_states(const instance *fmu, double *to, const double *from, size_t count) {
    if (count != PRIMARY_STATES)
        return FAIL("the model has %d continuous states; got %lu", PRIMARY_STATES,
                    (unsigned long)count);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(from[i]))
            return FAIL("s%lu or its derivative is %g, which is not finite", (unsigned long)i, from[i]);
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
    return OK;
}

static int get_rates(instance *fmu, double *rates, size_t count) {
    if (!fmu->is_initialized)
        start_models(fmu);
    update_rates(fmu);
    return copy_states(fmu, rates, fmu->values + FIRST_RATE, count);
}

/* The inputs change instantaneously, then are held through the step. */
static int do_step(instance *fmu, double start_time, double step_size) {
    double *v = fmu->values, state[PRIMARY_STATES + 1] = {0};
    if (!fmu->is_initialized || !fmu->is_co_simulation)
        return FAIL("a step requires an initialised co-simulation instance");
    if (!(step_size >= 0) || !isfinite(start_time + step_size))
        return FAIL("a step of %g s from %g s must be finite and not negative", step_size, start_time);
    v[TIME] = start_time;
    complete_step(fmu);
    v[TIME] = start_time + step_size;
    for (int edge = 1; edge >= 0 && v[HOLD] == 0; edge--) {
        primary_step(&fmu->primary, v, edge ? 0 : step_size, v + FIRST_OUTPUT);
#if HAS_DELAY_MODEL
        delayed_step(&fmu->delayed, v, edge ? 0 : step_size, v + FIRST_OUTPUT);
#endif
    }
    primary_get(&fmu->primary, state);
    return copy_states(fmu, v + FIRST_STATE, state, PRIMARY_STATES);
}

static int save_snapshot(const instance *fmu, const void *bytes, size_t size, void **snapshot) {
    if (size != SNAPSHOT_SIZE)
        return FAIL("a saved state has %lu bytes; got %lu", (unsigned long)SNAPSHOT_SIZE,
                    (unsigned long)size);
    if (!*snapshot && !(*snapshot = malloc(size)))
        return FAIL("out of memory");
    memcpy(*snapshot, bytes, size);
    return OK;
}

static int load_snapshot(const instance *fmu, void *bytes, size_t size, const void *snapshot) {
    if (size < SNAPSHOT_SIZE || !snapshot)
        return FAIL("the saved state is null, or its destination has fewer than %lu bytes",
                    (unsigned long)SNAPSHOT_SIZE);
    memcpy(bytes, snapshot, SNAPSHOT_SIZE);
    return OK;
}

static int free_snapshot(void **snapshot) {
    if (snapshot) {
        free(*snapshot);
        *snapshot = NULL;
    }
    return OK;
}

/* The standard prefixes each function of a source FMU with the model identifier, so that several
 * can be linked together. An importer that builds a shared library overrides that. */
#define JOIN(a, b) a##b
#define PREFIXED(prefix, name) JOIN(prefix, name)
#if FMI_VERSION == 3 && defined(FMI3_OVERRIDE_FUNCTION_PREFIX) && defined(FMI3_ACTUAL_FUNCTION_PREFIX)
#define FMI(name) PREFIXED(FMI3_ACTUAL_FUNCTION_PREFIX, fmi3##name)
#elif FMI_VERSION == 3 && defined(FMI3_OVERRIDE_FUNCTION_PREFIX)
#define FMI(name) fmi3##name
#elif FMI_VERSION == 3
#define FMI(name) PREFIXED(MODEL_PREFIX, fmi3##name)
#elif defined(FMI2_OVERRIDE_FUNCTION_PREFIX)
#define FMI(name) fmi2##name
#elif defined(FMI2_FUNCTION_PREFIX)
#define FMI(name) PREFIXED(FMI2_FUNCTION_PREFIX, fmi2##name)
#else
#define FMI(name) PREFIXED(MODEL_PREFIX, fmi2##name)
#define NEEDS_ALIASES
#endif

#define QUOTE(name) #name
#define STRING(name) QUOTE(name)
#if defined(_WIN32)
#define FUNCTION(type, name, ...) __declspec(dllexport) type FMI(name)(__VA_ARGS__)
#elif defined(NEEDS_ALIASES) && defined(__ELF__)
/* FMI 2.0 importers remove the prefix in their own copy of the standard's header, which this file
 * does not include. Weak aliases serve them without colliding in a static link. */
#define FUNCTION(type, name, ...)                                                                  \
    type fmi2##name(__VA_ARGS__) __attribute__((weak, alias(STRING(FMI(name)))));                  \
    type FMI(name)(__VA_ARGS__)
#else
#define FUNCTION(type, name, ...) type FMI(name)(__VA_ARGS__)
#endif

/* Functions omit trailing parameters that they ignore, which every C calling convention used with
 * FMI permits. */
#define NO_OP(name)                                                                                \
    FUNCTION(int, name, void) { return OK; }
#define UNSUPPORTED(name)                                                                          \
    FUNCTION(int, name, instance *fmu) { return FAIL(#name " is not supported"); }
/* There are no variables of this type, so only an empty list can be read or written. */
#define EMPTY_ACCESSOR(name)                                                                       \
    FUNCTION(int, name, instance *fmu, const unsigned *references, size_t count) {                 \
        return count ? FAIL(#name ": value reference %u has another type", *references) : OK;      \
    }
#define UNUSED_TYPE(type) EMPTY_ACCESSOR(Get##type) EMPTY_ACCESSOR(Set##type)

FUNCTION(void, FreeInstance, instance *fmu) { free(fmu); }
FUNCTION(int, Reset, instance *fmu) { return reset_instance(fmu); }
FUNCTION(int, ExitInitializationMode, instance *fmu) {
    start_models(fmu);
    fmu->is_initialized = true;
    return OK;
}

FUNCTION(int, SetTime, instance *fmu, double time) { return set_time(fmu, time); }

FUNCTION(int, SetContinuousStates, instance *fmu, const double *x, size_t count) {
    return copy_states(fmu, fmu->values + FIRST_STATE, x, count);
}

FUNCTION(int, GetContinuousStates, instance *fmu, double *x, size_t count) {
    return copy_states(fmu, x, fmu->values + FIRST_STATE, count);
}

FUNCTION(int, GetNominalsOfContinuousStates, instance *fmu, double *x, size_t count) {
    return copy_states(fmu, x, nominals, count);
}

NO_OP(SetDebugLogging)
NO_OP(Terminate)
NO_OP(EnterEventMode)
NO_OP(EnterContinuousTimeMode)
NO_OP(GetEventIndicators)
UNSUPPORTED(GetDirectionalDerivative)
UNUSED_TYPE(Boolean)
UNUSED_TYPE(String)

/* FMI 2.0 and 3.0 capitalise these function names differently. */
#define SNAPSHOT_FUNCTIONS(type_name, deserialize)                                                 \
    FUNCTION(int, Get##type_name, instance *fmu, void **snapshot) {                                \
        return save_snapshot(fmu, fmu, SNAPSHOT_SIZE, snapshot);                                   \
    }                                                                                              \
    FUNCTION(int, Set##type_name, instance *fmu, void *snapshot) {                                 \
        return load_snapshot(fmu, fmu, SNAPSHOT_SIZE, snapshot);                                   \
    }                                                                                              \
    FUNCTION(int, Free##type_name, instance *fmu, void **snapshot) {                               \
        (void)fmu;                                                                                 \
        return free_snapshot(snapshot);                                                            \
    }                                                                                              \
    FUNCTION(int, Serialized##type_name##Size, instance *fmu, void *snapshot, size_t *size) {      \
        (void)fmu, (void)snapshot;                                                                 \
        *size = SNAPSHOT_SIZE;                                                                     \
        return OK;                                                                                 \
    }                                                                                              \
    FUNCTION(int, Serialize##type_name, instance *fmu, void *snapshot, char *bytes, size_t size) { \
        return load_snapshot(fmu, bytes, size, snapshot);                                          \
    }                                                                                              \
    FUNCTION(int, deserialize, instance *fmu, const char *bytes, size_t size, void **snapshot) {   \
        return save_snapshot(fmu, bytes, size, snapshot);                                          \
    }
