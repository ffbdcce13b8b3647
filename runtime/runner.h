/* runner.h: a runner, and the function table of one SIMD variant of the runtime. */
#ifndef DN_RUNTIME_RUNNER_H
#define DN_RUNTIME_RUNNER_H

#include "dynode/run.h"
#include "runtime/compiled_model.h"

typedef struct {
    /* Sets runner->instances, in the runner's arena. */
    void (*create)(dn_runner *runner, const dn_runner_options *options);
    void (*start)(dn_runner *runner, const double *state, const double *inputs, double *outputs);
    void (*step)(dn_runner *runner, const double *inputs, double dt, double *outputs);
    void (*get_state)(const dn_runner *runner, double *state);
    void (*set_state)(dn_runner *runner, const double *state);
    /* Saves to `destination` or loads from `source`, whichever is not NULL. Returns the count. */
    size_t (*copy_snapshot)(const dn_runner *runner, double *destination, const double *source);
} dn_runtime;

struct dn_runner {
    const dn_model *model;
    const dn_runtime *runtime;
    dn_compiled_model compiled;
    void *instances;
    dn_arena arena;
};

#endif
