/* range_summary.c: the counts of flagged samples, as a warning and as JSON. */
#include "cli/range_summary.h"

#include "cli/print.h"
#include "dynode/util/text.h"

#include <math.h>

void cli_print_range_summary(cli_session *cli, const dn_range_summary *summary) {
    const struct {
        const char *key, *cause;
        size_t count;
    } flags[] = {
        {"input", "by their input", summary->input_flag_count},
        {"rate", "by a faster change", summary->slew_rate_flag_count},
        {"dwell", "by a slower sweep or a longer hold", summary->dwell_flag_count},
        {"rest", "by a longer rest", summary->rest_flag_count},
        {"condition", "by a condition far between the trained ones", summary->condition_flag_count},
        {"state", "by the state", summary->state_flag_count}};
    char causes[DN_TEXT_SIZE] = "";
    json_t *outside = json_object();
    cli_json_set_count(outside, "samples", summary->flagged_count);
    for (size_t i = 0; i < DN_ARRAY_LENGTH(flags); i++) {
        cli_json_set_count(outside, flags[i].key, flags[i].count);
        if (flags[i].count > 0)
            dn_append(causes, ", ", "%zu %s", flags[i].count, flags[i].cause);
    }
    cli_json_set_number(outside, "first_time", summary->first_flag_time);
    json_object_set_new(cli->json, "outside", outside);
    if (summary->flagged_count == 0)
        return;
    const bool has_time = isfinite(summary->first_flag_time);
    cli_warn(
        cli,
        "%zu of %zu samples lie outside the trained range%s%s: %s. The model is untested there.",
        summary->flagged_count, summary->sample_count, has_time ? ", the first at " : "",
        has_time ? dn_format_quantity(summary->first_flag_time, "s").text : "", causes);
}
