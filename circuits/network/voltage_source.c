/* voltage_source.c: parses the specification of a voltage source. */
#include "circuits/network/voltage_source.h"

#include "dynode/error.h"
#include "dynode/quantity.h"
#include "dynode/trace_io.h"

#include <string.h>
#include <unistd.h>

static dn_status read_samples(dn_voltage_source *source, dn_error *err) {
    const dn_read_options options = {.output_optional = true};
    const dn_traces *traces = &source->traces;
    DN_TRY(dn_traces_read(source->specification, &options, &source->traces, err));
    const char *unit = traces->signals.inputs[0].unit;
    if (traces->count != 1 || traces->signals.input_count != 1 || (*unit && strcmp(unit, "V") != 0))
        return dn_fail(err, DN_ERR_DATA,
                       "%s: a source file must have one trace with one input, in volts",
                       source->specification);
    return DN_OK;
}

dn_status dn_voltage_source_open(dn_voltage_source *source, const char *specification,
                                 uint64_t seed, dn_error *err) {
    *source = (dn_voltage_source){specification, seed, .duration = 0};
    double voltage;
    if (dn_parse_quantity(specification, "V", &voltage))
        return DN_OK;
    if (access(specification, F_OK) == 0 ||
        (!strchr(specification, ':') && strchr(specification, '.')))
        DN_TRY(read_samples(source, err));
    dn_waveform *waveform;
    if (dn_voltage_source_create_waveform(source, 0, &waveform, err) == DN_OK)
        source->duration = dn_waveform_get_info(waveform)->duration;
    else /* a constant waveform is valid only with a duration */
        DN_TRY(dn_voltage_source_create_waveform(source, 1, &waveform, err));
    dn_waveform_destroy(waveform);
    return DN_OK;
}

void dn_voltage_source_close(dn_voltage_source *source) { dn_traces_clear(&source->traces); }

dn_status dn_voltage_source_create_waveform(const dn_voltage_source *source, double duration,
                                            dn_waveform **out, dn_error *err) {
    const dn_trace *trace = source->traces.traces;
    double voltage;
    if (source->traces.count)
        return dn_waveform_create_from_samples(trace->time, trace->inputs[0], trace->length, out,
                                               err);
    if (dn_parse_quantity(source->specification, "V", &voltage))
        return dn_waveform_create_from_samples((double[]){0, duration},
                                               (double[]){voltage, voltage}, 2, out, err);
    return dn_waveform_create(source->specification, duration, source->seed, out, err);
}
