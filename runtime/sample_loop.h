/* sample_loop.h: the loop that advances one model instance through the samples of a trace. */
#ifndef DN_RUNTIME_SAMPLE_LOOP_H
#define DN_RUNTIME_SAMPLE_LOOP_H

#include "dynode/run.h"

/* `inputs` and `outputs` belong to sample `index`, in SI units. An error ends the loop. */
typedef dn_status dn_sample_callback(void *context, size_t index, const double *inputs,
                                     double *outputs, dn_error *err);

typedef struct {
    dn_runner *runner;           /* with one instance */
    const double *initial_state; /* NULL for the model's default */
    dn_sample_callback *advance; /* if not NULL, computes the outputs instead of `runner` */
    dn_sample_callback *consume; /* receives each sample; may be NULL */
    void *context;
} dn_sample_loop;

/* The inputs of `stimulus` must have no missing samples. Never allocates. */
dn_status dn_run_sample_loop(const dn_sample_loop *loop, const dn_trace *stimulus, dn_error *err);

#endif
