/* summary.c: running the tests of a physical summary, and deciding what each result rests on. */
#include "analysis/summary/context.h"

#include <math.h>

static dn_status run_tests(dn_summary_context *context, dn_error *err) {
    DN_TRY(dn_memory_reader_init(&context->reader, context->model, err));
    DN_TRY(dn_test_retention(context, err));
    return dn_test_sweep(context, err);
}

dn_status dn_compute_physical_summary(const dn_model *model, dn_physical_summary *out,
                                      dn_error *err) {
    const dn_model_info *info = &model->info;
    const bool has_record = model->uncertainty.max_sweep_period > 0;
    /* The scores are NaN if a parameter was changed after the fit. */
    const bool matches_data = info->provenance.sample_count > 0 && !isnan(info->scores.held_out);
    /* Data without a time axis cannot show what happens at rest. */
    const bool is_rest_untimed = info->is_speed_assumed && info->state_count > 0 &&
                                 info->retention_evidence == DN_EVIDENCE_DATA;
    *out = (dn_physical_summary){
        .retention_evidence =
            matches_data && !is_rest_untimed ? info->retention_evidence : DN_EVIDENCE_ASSUMED,
        .relaxation_time = NAN,
        .retained_fraction = NAN,
        .probed_rest_duration = NAN,
        .trained_rest_duration = has_record && !info->is_speed_assumed && info->state_count > 0
                                     ? model->uncertainty.max_rest_duration
                                     : NAN,
        .sweep_period = NAN,
        .set_voltage = NAN,
        .reset_voltage = NAN,
        .negative_coercive_voltage = NAN,
        .positive_coercive_voltage = NAN,
        .threshold_voltage = NAN,
        .min_read_level = NAN,
        .max_read_level = NAN,
        .switching_evidence = matches_data && model->uncertainty.has_all_levels
                                  ? DN_EVIDENCE_DATA
                                  : DN_EVIDENCE_ASSUMED};
    dn_summary_context context = {model, .summary = out};
    const dn_status status = run_tests(&context, NULL);
    dn_arena_free(&context.reader.arena);
    dn_traces_clear(&context.rest_response);
    if (status == DN_ERR_MEMORY)
        return dn_fail_out_of_memory(err);
    if (matches_data && has_record && out->passivity != DN_PASSIVITY_UNKNOWN &&
        model->uncertainty.is_data_passive == (out->passivity == DN_PASSIVITY_PASSIVE))
        out->passivity_evidence = DN_EVIDENCE_DATA;
    dn_format_summary_lines(model, out);
    return DN_OK;
}
