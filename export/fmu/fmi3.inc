
/* FMI 3.0 */
FUNCTION(const char *, GetVersion, void) { return "3.0"; }

static void call_logger(const logger *log, const char *message) {
    typedef void log_function(void *, int, const char *, const char *);
    ((log_function *)log->function)(log->environment, FAILED, "logStatusError", message);
}

FUNCTION(instance *, InstantiateModelExchange, const char *name, const char *token,
         const char *resources, bool is_visible, bool is_logging, void *environment,
         void (*log)(void)) {
    (void)resources, (void)is_visible, (void)is_logging;
    return create_instance(name, token, false, log, environment);
}

FUNCTION(instance *, InstantiateCoSimulation, const char *name, const char *token,
         const char *resources, bool is_visible, bool is_logging, bool uses_events,
         bool allows_early_return, const unsigned *intermediates, size_t intermediate_count,
         void *environment, void (*log)(void)) {
    (void)resources, (void)is_visible, (void)is_logging, (void)uses_events;
    (void)allows_early_return, (void)intermediates, (void)intermediate_count;
    return create_instance(name, token, true, log, environment);
}

FUNCTION(instance *, InstantiateScheduledExecution, void) { return NULL; }

FUNCTION(int, EnterInitializationMode, instance *fmu, bool has_tolerance, double tolerance,
         double time) {
    (void)has_tolerance, (void)tolerance;
    return set_time(fmu, time);
}

FUNCTION(int, GetFloat64, instance *fmu, const unsigned *references, size_t count,
         double *values, size_t value_count) {
    return count == value_count ? get_values(fmu, references, count, values)
                                : FAIL("each variable takes exactly one value");
}

FUNCTION(int, SetFloat64, instance *fmu, const unsigned *references, size_t count,
         const double *values, size_t value_count) {
    return count == value_count ? set_values(fmu, references, count, values)
                                : FAIL("each variable takes exactly one value");
}

FUNCTION(int, GetContinuousStateDerivatives, instance *fmu, double *rates, size_t count) {
    return get_rates(fmu, rates, count);
}

FUNCTION(int, GetNumberOfContinuousStates, instance *fmu, size_t *count) {
    (void)fmu;
    *count = PRIMARY_STATES;
    return OK;
}

FUNCTION(int, GetNumberOfEventIndicators, instance *fmu, size_t *count) {
    (void)fmu;
    *count = 0;
    return OK;
}

FUNCTION(int, CompletedIntegratorStep, instance *fmu, bool no_rollback, bool *event,
         bool *terminate) {
    (void)no_rollback;
    *event = is_out_of_bounds(fmu);
    *terminate = false;
    return complete_step(fmu);
}

FUNCTION(int, UpdateDiscreteStates, instance *fmu, bool *needs_update, bool *terminate,
         bool *new_nominals, bool *new_states, bool *has_next_time,
         double *next_time) {
    *needs_update = *terminate = *new_nominals = *has_next_time = false;
    *new_states = handle_event(fmu);
    *next_time = 0;
    return OK;
}

FUNCTION(int, DoStep, instance *fmu, double start_time, double step_size, bool no_rollback,
         bool *event, bool *terminate, bool *early_return, double *end_time) {
    (void)no_rollback;
    *event = *terminate = *early_return = false;
    *end_time = start_time + step_size;
    return do_step(fmu, start_time, step_size);
}

SNAPSHOT_FUNCTIONS(FMUState, DeserializeFMUState)
NO_OP(EnterStepMode)
NO_OP(EvaluateDiscreteStates)
UNUSED_TYPE(Float32)
UNUSED_TYPE(Int8)
UNUSED_TYPE(UInt8)
UNUSED_TYPE(Int16)
UNUSED_TYPE(UInt16)
UNUSED_TYPE(Int32)
UNUSED_TYPE(UInt32)
UNUSED_TYPE(Int64)
UNUSED_TYPE(UInt64)
UNUSED_TYPE(Binary)
UNUSED_TYPE(Clock)
UNSUPPORTED(GetNumberOfVariableDependencies)
UNSUPPORTED(GetVariableDependencies)
UNSUPPORTED(GetAdjointDerivative)
UNSUPPORTED(EnterConfigurationMode)
UNSUPPORTED(ExitConfigurationMode)
UNSUPPORTED(GetIntervalDecimal)
UNSUPPORTED(GetIntervalFraction)
UNSUPPORTED(GetShiftDecimal)
UNSUPPORTED(GetShiftFraction)
UNSUPPORTED(SetIntervalDecimal)
UNSUPPORTED(SetIntervalFraction)
UNSUPPORTED(SetShiftDecimal)
UNSUPPORTED(SetShiftFraction)
UNSUPPORTED(GetOutputDerivatives)
UNSUPPORTED(ActivateModelPartition)
