/* reading.c: times reading FILE or, if ROWS is given, writes it.
 *
 *     bench_reading FILE [ROWS] */
#include "dynode/trace_io.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

/* Writes a simulated hysteresis loop with seven significant digits, as instruments do. */
static dn_status write_trace(const char *path, size_t row_count, dn_error *err) {
    DN_SCOPED_TRACES(traces);
    traces.signals = (dn_signals){1, 1, {{"voltage", "V"}}, {{"current", "A"}}};
    dn_trace *trace = NULL;
    dn_status status = dn_traces_append(&traces, row_count, "simulated", &trace, err);
    for (size_t i = 0; status == DN_OK && i < row_count; i++) {
        double phase = (double)i / 50;
        trace->time[i] = (double)i / 1e6;
        trace->inputs[0][i] = round(2e6 * sin(phase)) / 1e6;
        trace->outputs[0][i] = round(5e6 * sin(phase - 1)) / 1e12;
    }
    return status == DN_OK ? dn_traces_write(path, &traces, false, err) : status;
}

/* Prints the minimum time of several reads in one process, as the reference scripts do. */
static dn_status time_reading(const char *path, dn_error *err) {
    enum { RUN_COUNT = 5 };
    double min_seconds = INFINITY;
    dn_status status = DN_OK;
    for (int i = 0; i < RUN_COUNT && status == DN_OK; i++) {
        DN_SCOPED_TRACES(traces);
        double start = omp_get_wtime();
        status = dn_traces_read(path, NULL, &traces, err);
        min_seconds = fmin(min_seconds, omp_get_wtime() - start);
    }
    printf("%.6f\n", min_seconds);
    return status;
}

int main(int argc, char **argv) {
    dn_error err = {DN_ERR_ARG, "usage: bench_reading FILE [ROWS]"};
    dn_status status = argc == 2   ? time_reading(argv[1], &err)
                       : argc == 3 ? write_trace(argv[1], strtoul(argv[2], NULL, 10), &err)
                                   : DN_ERR_ARG;
    if (status != DN_OK)
        fprintf(stderr, "%s\n", err.message);
    return status != DN_OK;
}
