/* test_physical_summary.c: summaries of physics models, against their equations. */
#include "dynode/characterize.h"
#include "tests/support/memristor.h"
#include "tests/support/physics.h"

#include <string.h>

static dn_physical_summary compute_summary(const dn_model *model) {
    dn_physical_summary summary = {0};
    ASSERT_OK(dn_compute_physical_summary(model, &summary, &err));
    return summary;
}

static const char *find_line(const dn_physical_summary *summary, const char *label) {
    for (size_t i = 0; i < summary->line_count; i++)
        if (strcmp(summary->lines[i].label, label) == 0)
            return summary->lines[i].text;
    return "";
}

Test(physical_summary, a_volatile_device_has_its_time_constant_at_rest) {
    /* Its time constant is 28 times longer under the pulse, and both polarities write alike. */
    const dn_physical_summary s = compute_summary(create_physics_model("alamethicin:tau0=30us"));
    cr_expect_eq(s.retention, DN_RETENTION_VOLATILE);
    cr_expect_float_eq(s.relaxation_time, 30e-6, 1e-7);
    cr_expect_eq(s.passivity, DN_PASSIVITY_PASSIVE);
    cr_expect(strstr(find_line(&s, "Retention"), "30 us (assumed"), "%s",
              find_line(&s, "Retention"));
    cr_expect(isnan(s.reset_voltage) && isnan(s.max_read_level));
}

Test(physical_summary, a_decay_far_slower_than_the_pulses_is_found) {
    const dn_physical_summary s = compute_summary(create_physics_model("colloid:tau=1e6"));
    cr_expect_eq(s.retention, DN_RETENTION_VOLATILE);
    cr_expect_float_eq(s.relaxation_time, 1e6, 1e4);
}

Test(physical_summary, a_threshold_device_keeps_its_state_between_its_thresholds) {
    const dn_physical_summary s =
        compute_summary(create_physics_model("pedot:k1=1e-9,k2=1e5,k3=1e5,V_f=3.5,V_reset=-2"));
    cr_expect_eq(s.retention, DN_RETENTION_NON_VOLATILE);
    cr_expect_float_eq(s.retained_fraction, 1, 1e-9);
    cr_expect_gt(s.probed_rest_duration, 3e8);
    cr_expect_float_eq(s.set_voltage, 3.5, 0.1);
    cr_expect_float_eq(s.reset_voltage, -2, 0.1);
    cr_expect_float_eq(s.max_read_level, 3.5, 0.1);
    cr_expect_float_eq(s.min_read_level, -2, 0.1);
}

Test(physical_summary, a_negative_conductance_is_active) {
    /* Without its clamp, a negative voltage drives the conducting fraction below 0. */
    cr_expect_eq(compute_summary(create_physics_model("wox:clamp=off")).passivity,
                 DN_PASSIVITY_ACTIVE);
    cr_expect_eq(compute_summary(create_physics_model("wox:clamp=on")).passivity,
                 DN_PASSIVITY_PASSIVE);
}

Test(physical_summary, retention_and_energy_are_claimed_only_for_measured_times) {
    dn_model copy = *create_physics_model("pedot:k1=1e-9,k2=1e5,k3=1e5,V_f=3.5,V_reset=-2"),
             *model = &copy;
    model->info.provenance.sample_count = 100;
    model->info.scores.held_out = 0.1;
    model->info.retention_evidence = DN_EVIDENCE_DATA;
    dn_physical_summary s = compute_summary(model);
    cr_expect(strstr(find_line(&s, "Retention"), "and assumed beyond"), "%s",
              find_line(&s, "Retention"));
    cr_expect_str_empty(find_line(&s, "Wear"));
    model->info.is_speed_assumed = model->has_wear_state = true;
    s = compute_summary(model);
    cr_expect_eq(s.retention_evidence, DN_EVIDENCE_ASSUMED);
    cr_expect(strstr(find_line(&s, "Wear"), "end of the training data"));

    copy = *create_physics_model("pedot");
    model->info.is_speed_assumed = true;
    __attribute__((cleanup(dn_characteristics_clear))) dn_characteristics c = {0};
    ASSERT_OK(dn_characterize_model(model, NULL, &c, &err));
    cr_expect_gt(c.cycles.statistics[DN_FEATURE_ON_OFF_RATIO].count, 0);
    cr_expect_eq(c.cycles.statistics[DN_FEATURE_ENERGY].count, 0);
}

Test(physical_summary, a_fit_reports_its_evidence_and_is_characterised_at_its_speed) {
    DN_SCOPED_TRACES(traces);
    append_memristor(&traces, (memristor_options){.is_single_sine = true});
    dn_model *model = fit_model(&traces, get_one_state_options());
    model->info.retention_evidence = DN_EVIDENCE_USER;
    model->info.setup.max_current = 3e-4;
    __attribute__((cleanup(dn_characteristics_clear))) dn_characteristics c = {0};
    ASSERT_OK(dn_characterize_model(model, NULL, &c, &err));
    cr_expect(strstr(find_line(&c.summary, "Retention"), "stated by the user"));
    cr_expect(strstr(find_line(&c.summary, "Instrument"), "current limit 300 uA"));
    cr_expect_eq(c.summary.passivity_evidence, DN_EVIDENCE_DATA);
    cr_expect_float_eq(c.summary.sweep_period, 2 * M_PI / 100, 2e-3);
    const dn_measurement_table *loops = &c.tables[DN_MEASUREMENT_HYSTERESIS];
    for (size_t i = 0; i < loops->row_count; i++)
        cr_expect_float_eq(log(loops->values[i * loops->column_count] * c.summary.sweep_period), 0,
                           log(2));
    cr_expect_eq(c.cycles.statistics[DN_FEATURE_SET_VOLTAGE].median, c.summary.set_voltage);
}
