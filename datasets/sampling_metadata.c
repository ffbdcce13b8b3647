/* sampling_metadata.c: the names that instruments and libraries use for sampling parameters. */
#include "datasets/sampling_metadata.h"

#include "datasets/column_names.h"
#include "datasets/units.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char interval_names[] =
    "dt deltat deltax xinc xincr xincrement increment wfincrement timestep "
    "timeincrement sampleinterval samplinginterval sampleperiod "
    "samplingperiod horizinterval hresolution timeinterval";
static const char rate_names[] =
    "rate fs samplerate samplingrate samplefrequency samplingfrequency samplefreq samplingfreq "
    "acquisitionrate acquisitionfrequency datarate daqrate scanrate";
static const char sweep_rate_names[] = "scanrate sweeprate ramprate scanspeed sweepspeed "
                                       "potentialscanrate voltagesweeprate dedt dvdt rate";
static const char start_names[] =
    "xorg xorigin xzero tzero tstart starttime startingtime timestart "
    "wfstartoffset";
static const char count_names[] =
    "count points numpoints npoints numberofpoints datapoints samples "
    "recordlength segmentsize table";

/* If `name` is in `names`, converts *value to `expected_unit` from `unit` or the name's suffix. */
static bool convert_entry(const char *name, const char *unit, const char *names,
                          const char *expected_unit, double *value) {
    size_t base_length = strcspn(name, "([");
    char base_name[DN_NAME_SIZE];
    snprintf(base_name, sizeof base_name, "%.*s", (int)base_length, name);
    const char *unit_text = name + base_length;
    if (!dn_matches_letters(base_name, names)) {
        char *underscore = strrchr(base_name, '_');
        if (!underscore)
            return false;
        *underscore = '\0';
        unit_text = underscore + 1;
        if (!dn_matches_letters(base_name, names))
            return false;
    }
    unit_text = *unit ? unit : unit_text;
    dn_heading heading = {.multiplier = 1, .divisor = 1};
    if (*unit_text
            ? !dn_parse_unit(unit_text, &heading) || strcmp(heading.label.unit, expected_unit) != 0
            : dn_matches_letters(base_name, "scanrate") ||
                  names == sweep_rate_names) /* these need a unit */
        return false;
    *value = *value * heading.multiplier / heading.divisor;
    return true;
}

static void store_setting(dn_sampling_metadata *metadata, const char *name, double value,
                          const char *unit) {
    dn_heading heading = dn_parse_heading(name);
    if (*unit && !dn_parse_unit(unit, &heading))
        return;
    const dn_setting setting = dn_classify_setting(&heading.label);
    /* A width without a unit may be in any unit of time. */
    if (setting == DN_SETTING_COUNT ||
        (setting == DN_SETTING_PULSE_WIDTH && (!*heading.label.unit || value <= 0)))
        return;
    metadata->has_setting[setting] = true;
    metadata->settings[setting] = value * heading.multiplier / heading.divisor;
}

void dn_sampling_metadata_set_number(dn_sampling_metadata *metadata, const char *name, double value,
                                     const char *unit) {
    if (!isfinite(value))
        return;
    store_setting(metadata, name, value, unit);
    size_t count = value >= 1 && value < 1e15 && value == floor(value) ? (size_t)value : 0;
    if (strcmp(name, "Dimension1") == 0)
        metadata->rows_per_sweep = count;
    else if (strcmp(name, "Dimension2") == 0)
        metadata->sweep_count = count;
    else if (dn_matches_letters(name, count_names))
        metadata->row_count = count;
    else if (value > 0 && convert_entry(name, unit, interval_names, "s", &value))
        metadata->sample_interval = value;
    else if (value > 0 && convert_entry(name, unit, rate_names, "Hz", &value))
        metadata->sample_interval = 1 / value;
    else if (value != 0 && convert_entry(name, unit, sweep_rate_names, "V/s", &value))
        metadata->sweep_rate = fabs(value);
    else if (strcmp(name, "t0") == 0 || strcmp(name, "X0") == 0 ||
             convert_entry(name, unit, start_names, "s", &value))
        metadata->start_time = value;
}

void dn_sampling_metadata_set_text(dn_sampling_metadata *metadata, const char *name,
                                   const char *text) {
    if (!*text ||
        !dn_matches_letters(
            name, "xunit xunits timeunit timeunits dtunit dtunits horizontalunits xdimension"))
        return;
    dn_heading heading = {.label.name = "time", .multiplier = 1, .divisor = 1};
    bool is_time = dn_parse_unit(text, &heading) && strcmp(heading.label.unit, "s") == 0;
    is_time |= dn_matches_letters(text, "time");
    metadata->time_unit = is_time ? heading.multiplier / heading.divisor : -1;
}

void dn_sampling_metadata_inherit(dn_sampling_metadata *metadata,
                                  const dn_sampling_metadata *parent) {
    metadata->start_time = metadata->start_time != 0 ? metadata->start_time : parent->start_time;
    metadata->sample_interval =
        metadata->sample_interval != 0 ? metadata->sample_interval : parent->sample_interval;
    metadata->time_unit = metadata->time_unit != 0 ? metadata->time_unit : parent->time_unit;
    metadata->sweep_rate = metadata->sweep_rate != 0 ? metadata->sweep_rate : parent->sweep_rate;
    for (size_t i = 0; i < DN_SETTING_COUNT; i++)
        if (!metadata->has_setting[i]) {
            metadata->has_setting[i] = parent->has_setting[i];
            metadata->settings[i] = parent->settings[i];
        }
}

bool dn_sampling_metadata_get_time_axis(const dn_sampling_metadata *metadata, double *start_time,
                                        double *sample_interval) {
    double unit = metadata->time_unit != 0 ? metadata->time_unit : 1;
    *start_time = metadata->start_time * unit;
    *sample_interval = metadata->sample_interval * unit;
    return *sample_interval > 0 && isfinite(*sample_interval);
}
