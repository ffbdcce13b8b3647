/* test_golden.c: every physics model against trajectories from an independent eighth-order solver.
 */
#include "dynode/trace_io.h"
#include "dynode/util/memory.h"
#include "tests/support/physics.h"

#include <math.h>

/* A file's state columns are offset + scale * (the model's state). Without a wave, its v is held.
 */
static const struct {
    const char *file, *device, *wave;
    double scales[2], offset;
} cases[] = {
    {"memcap_smooth_pulses", "memcapacitor:lipids=0-100,r=1,w=1", .scales = {50e-6, 12e-9}},
    {"memcap_smooth_sine", "memcapacitor", "sine:0.2,0.5", .scales = {50e-6, 12e-9}},
    {"memcap_fourfold_step", "memcapacitor:preset=fourfold", .scales = {95e-6, 5.7e-9}},
    {"wox_pulses", "wox:clamp=off", .scales = {1}},
    {"wox_sine", "wox:clamp=off", "sine:1.3,5", .scales = {1}},
    {"alamethicin_pulses", "alamethicin", NULL, {1e8}, 0.01},
    {"alamethicin_sine", "alamethicin", "sine:150mV,5Hz", {1e8}, 0.01},
    {"fet_pulses", "sefet", .scales = {1, 1}},
    {"fet_random", "sefet", .scales = {1, 1}},
    {"pedot_sine", "pedot", "sine:5,0.1", .scales = {1}},
    {"pedot_series_pulses", "pedot:R_s=500", .scales = {1}},
    {"colloid_triangle", "colloid", "triangle:5,10mHz", .scales = {1}},
    {"threshold_single", "threshold:R_s=10k", "sine:2,0.2,phase=90", {10e3 - 675}, 675},
};

static void expect_reference_trajectories(dn_solve_options options, double tolerance) {
    options.include_states = true;
    for (size_t c = 0; c < DN_ARRAY_LENGTH(cases); c++) {
        DN_SCOPED_TRACES(golden);
        DN_SCOPED_TRACES(held);
        const dn_model *model = create_physics_model(cases[c].device);
        const size_t state_count = dn_model_describe(model)->state_count;
        const dn_read_options columns = {
            "1", {"2"}, {"3", "4", "5"}, 1, .output_count = state_count + 1};
        ASSERT_OK(
            dn_traces_read(format_text(DN_SOURCE_DIR "/tests/physics/golden/%s.csv", cases[c].file),
                           &columns, &golden, &err));
        const dn_trace *expected = golden.traces;
        options.simulation.input_interpolation = DN_INTERPOLATION_HOLD;
        if (!cases[c].wave)
            ASSERT_OK(dn_solve_model(model, &golden, &options, &held, &err));
        dn_trace *actual =
            cases[c].wave
                ? simulate_waveform(model, cases[c].wave, expected->time[1], options)->traces
                : held.traces;
        cr_assert_eq(actual->length, expected->length, "%s", cases[c].file);
        for (size_t i = 0; i <= state_count; i++) {
            for (size_t k = 0; i < state_count && k < actual->length; k++)
                actual->outputs[i][k] =
                    cases[c].offset + cases[c].scales[i] * actual->outputs[i][k];
            double error = compute_max_relative_error(expected->outputs[i], actual->outputs[i],
                                                      actual->length);
            cr_log_info("%s, %s: %.2g", cases[c].file, golden.signals.outputs[i].name, error);
            cr_expect_leq(error, tolerance, "%s, %s: %g", cases[c].file,
                          golden.signals.outputs[i].name, error);
        }
    }
}

Test(golden, by_default) { expect_reference_trajectories((dn_solve_options){0}, 1e-4); }

Test(golden, with_the_runtime_solver) {
    expect_reference_trajectories((dn_solve_options){.solver = DN_SOLVER_RUNTIME}, 1e-4);
}

Test(golden, with_the_fixed_step_solver) {
    expect_reference_trajectories((dn_solve_options){.solver = DN_SOLVER_FIXED}, 1e-4);
}

Test(golden, at_a_tight_tolerance) {
    expect_reference_trajectories((dn_solve_options){.tolerance = 1e-11}, 1e-6);
}

Test(golden, with_the_stiff_solver) {
    expect_reference_trajectories((dn_solve_options){.solver = DN_SOLVER_STIFF, .tolerance = 1e-10},
                                  1e-6);
}
