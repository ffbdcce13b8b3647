/* api.c: calls one function of the public API, and prints its wall time in seconds.
 *
 *     bench_api read|simulate|evaluate|write MODEL.h5 TRACE OUT.csv */
#include "dynode/dynode.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { CALL_READ, CALL_SIMULATE, CALL_EVALUATE, CALL_WRITE, CALL_INVALID } api_call;

static api_call parse_call(const char *name) {
    static const char *const names[] = {"read", "simulate", "evaluate", "write"};
    api_call call = CALL_READ;
    while (call < CALL_INVALID && strcmp(name, names[call]) != 0)
        call++;
    return call;
}

/* `paths` holds TRACE and OUT.csv. */
static dn_status run_call(api_call call, const dn_model *model, const dn_traces *traces,
                          char *const *paths, dn_traces *result, dn_error *err) {
    switch (call) {
    case CALL_READ:
        return dn_traces_read(paths[0], NULL, result, err);
    case CALL_SIMULATE:
        return dn_simulate(model, traces, NULL, result, err);
    case CALL_EVALUATE:
        return dn_evaluate(model, traces, NULL, &(dn_evaluation){0}, NULL, err);
    default:
        return dn_traces_write(paths[1], traces, false, err);
    }
}

int main(int argc, char **argv) {
    dn_error err = {.message = "usage: bench_api read|simulate|evaluate|write MODEL TRACE OUT"};
    const api_call call = argc == 5 ? parse_call(argv[1]) : CALL_INVALID;
    dn_model *model = NULL;
    dn_traces traces = {0}, result = {0};
    bool failed = call == CALL_INVALID || dn_model_load(argv[2], &model, &err) ||
                  (call != CALL_READ && dn_traces_read(argv[3], NULL, &traces, &err));
    const double start = omp_get_wtime();
    failed = failed || run_call(call, model, &traces, argv + 3, &result, &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    else
        printf("%g\n", omp_get_wtime() - start);
    dn_traces_clear(&result);
    dn_traces_clear(&traces);
    dn_model_destroy(model);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
