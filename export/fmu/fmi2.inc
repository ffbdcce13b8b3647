
/* FMI 2.0 */
FUNCTION(const char *, GetVersion, void) { return "2.0"; }
FUNCTION(const char *, GetTypesPlatform, void) { return "default"; }

typedef struct {
    void (*log)(void), (*allocate)(void), (*release)(void), (*finish_step)(void);
    void *environment;
} callbacks;

static void call_logger(const logger *log, const char *message) {
    typedef void log_function(void *, const char *, int, const char *, const char *, ...);
    ((log_function *)log->function)(log->environment, log->instance_name, FAILED, "logStatusError",
                                    message);
}

FUNCTION(instance *, Instantiate, const char *name, int type, const char *token,
         const char *resources, const callbacks *functions) {
    enum { CO_SIMULATION = 1 };
    (void)resources;
    return create_instance(name, token, type == CO_SIMULATION, functions ? functions->log : NULL,
                           functions ? functions->environment : NULL);
}

FUNCTION(int, SetupExperiment, instance *fmu, int has_tolerance, double tolerance, double time) {
    (void)has_tolerance, (void)tolerance;
    return set_time(fmu, time);
}

FUNCTION(int, GetReal, instance *fmu, const unsigned *references, size_t count, double *values) {
    return get_values(fmu, references, count, values);
}

FUNCTION(int, SetReal, instance *fmu, const unsigned *references, size_t count,
         const double *values) {
    return set_values(fmu, references, count, values);
}

FUNCTION(int, GetDerivatives, instance *fmu, double *rates, size_t count) {
    return get_rates(fmu, rates, count);
}

FUNCTION(int, CompletedIntegratorStep, instance *fmu, int no_rollback, int *event,
         int *terminate) {
    (void)no_rollback;
    *event = is_out_of_bounds(fmu);
    *terminate = 0;
    return complete_step(fmu);
}

typedef struct {
    int needs_update, terminate, new_nominals, new_states, has_next_time;
    double next_time;
} event_info;

FUNCTION(int, NewDiscreteStates, instance *fmu, event_info *info) {
    memset(info, 0, sizeof *info);
    info->new_states = handle_event(fmu);
    return OK;
}

FUNCTION(int, DoStep, instance *fmu, double start_time, double step_size) {
    return do_step(fmu, start_time, step_size);
}

SNAPSHOT_FUNCTIONS(FMUstate, DeSerializeFMUstate)
NO_OP(EnterInitializationMode)
UNUSED_TYPE(Integer)
UNSUPPORTED(SetRealInputDerivatives)
UNSUPPORTED(GetRealOutputDerivatives)
UNSUPPORTED(CancelStep)
UNSUPPORTED(GetStatus)
UNSUPPORTED(GetRealStatus)
UNSUPPORTED(GetIntegerStatus)
UNSUPPORTED(GetBooleanStatus)
UNSUPPORTED(GetStringStatus)
