/* voltage_source.h: the voltage of a driven node: a constant, a waveform or a trace file. */
#ifndef DN_CIRCUITS_NETWORK_VOLTAGE_SOURCE_H
#define DN_CIRCUITS_NETWORK_VOLTAGE_SOURCE_H

#include "dynode/wave.h"

/* A zeroed struct may be closed. */
typedef struct {
    const char *specification;
    uint64_t seed;
    dn_traces traces; /* of a file */
    double duration;  /* s; 0 for a constant */
} dn_voltage_source;

/* `specification` must outlive `source`. */
dn_status dn_voltage_source_open(dn_voltage_source *source, const char *specification,
                                 uint64_t seed, dn_error *err);
void dn_voltage_source_close(dn_voltage_source *source);

/* Creates the waveform for a run of `duration` seconds. The caller owns *out. */
dn_status dn_voltage_source_create_waveform(const dn_voltage_source *source, double duration,
                                            dn_waveform **out, dn_error *err);

#endif
