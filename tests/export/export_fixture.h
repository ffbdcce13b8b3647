/* export_fixture.h: test models, and exporting and verifying them. */
#ifndef DN_TESTS_EXPORT_EXPORT_FIXTURE_H
#define DN_TESTS_EXPORT_EXPORT_FIXTURE_H

#include "dynode/export.h"
#include "dynode/physics.h"
#include "model/model.h"
#include "tests/support/command.h"
#include "tests/support/device.h"

#include <math.h>
#include <string.h>

static inline void require_external_tools(void) {
    if (!getenv("DYNODE_OSDI_NGSPICE"))
        cr_skip_test("skipped: ./run test-exports installs the tools");
}

/* Keeps `model` reachable until the test ends. */
static inline dn_model *keep_model(dn_model *model) {
    static dn_model *volatile models[64];
    static size_t count;
    cr_assert(model && count < DN_ARRAY_LENGTH(models));
    models[count++] = model;
    return model;
}

static inline dn_model *open_device(const char *name) {
    dn_model *model;
    ASSERT_OK(dn_device_open(name, NULL, 0, NULL, &model, &err));
    return keep_model(model);
}

/* Whether a state leaves a zero of the Joglekar window depends on rounding, in any integrator. */
static inline dn_model *open_physics_model(size_t index) {
    const char *name = dn_get_physics_model_name(index);
    return open_device(strcmp(name, "ion-drift") == 0 ? "ion-drift:window=biolek" : name);
}

/* A small relaxation model of the simulated device. */
static inline dn_model *fit_state_model(dn_readout readout) {
    DN_SCOPED_TRACES(traces);
    append_device_trace(&traces, (trace_options){0});
    for (size_t k = 0; readout == DN_READOUT_CONDUCTANCE && k < traces.traces->length; k++)
        traces.traces->outputs[0][k] =
            (2e-6 + traces.traces->outputs[0][k]) * traces.traces->inputs[0][k];
    const dn_fit_options options = {.structure = DN_STRUCTURE_STATE,
                                    .readout = readout,
                                    .state_count = 2,
                                    .hidden_widths = {4},
                                    .iteration_count = 10,
                                    .thread_count = 1};
    return fit_model(&traces, options);
}

static inline double compute_varactor_capacitance(double voltage) {
    return 1e-12 * (2 + tanh(3 * voltage));
}

/* A static model of compute_varactor_capacitance, fitted without a time axis. */
static inline dn_model *fit_varactor_model(void) {
    DN_SCOPED_TRACES(traces);
    dn_trace *sweep;
    traces.signals = (dn_signals){1, 1, {{"voltage", "V"}}, {{"capacitance", "F"}}};
    ASSERT_OK(dn_traces_append(&traces, 200, "simulated", &sweep, &err));
    free(sweep->time);
    sweep->time = NULL;
    for (size_t k = 0; k < sweep->length; k++) {
        sweep->inputs[0][k] = 2 * sin(0.1 * (double)k);
        sweep->outputs[0][k] = compute_varactor_capacitance(sweep->inputs[0][k]);
    }
    return fit_model(&traces, (dn_fit_options){.structure = DN_STRUCTURE_STATIC,
                                               .hidden_widths = {3},
                                               .iteration_count = 60,
                                               .thread_count = 1});
}

/* Writes the file "dev". */
static inline dn_export_result export_model(const dn_model *model, dn_export_options options) {
    const char *osdi_ngspice = getenv("DYNODE_OSDI_NGSPICE");
    setenv("DYNODE_NGSPICE",
           options.target == DN_EXPORT_OSDI && osdi_ngspice ? osdi_ngspice : "ngspice", 1);
    dn_export_result result;
    ASSERT_OK(dn_export(model, &options, get_temporary_path("dev"), &result, &err));
    return result;
}

static inline dn_export_verification expect_agreement(const dn_model *model,
                                                      dn_export_options options) {
    dn_export_verification verification;
    export_model(model, options);
    ASSERT_OK(dn_verify_export(model, &options, get_temporary_path("dev"), &verification, &err));
    cr_assert_gt(verification.run_count, 0);
    for (const dn_verification_run *run = verification.runs;
         run < verification.runs + verification.run_count; run++) {
        cr_log_info("%s, %s: %.2g", model->info.structure_name, run->tool, run->deviation);
        cr_expect_eq(run->status, DN_VERIFICATION_PASSED, "%s, %s: off by %g. %s",
                     model->info.description, run->tool, run->refined_deviation, run->detail);
    }
    return verification;
}

#endif
