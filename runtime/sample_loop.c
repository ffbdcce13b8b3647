/* sample_loop.c: the loop that advances one model instance through the samples of a trace. */
#include "runtime/sample_loop.h"

#include "runtime/runner.h"

dn_status dn_run_sample_loop(const dn_sample_loop *loop, const dn_trace *stimulus, dn_error *err) {
    const size_t input_count = loop->runner->model->info.signals.input_count;
    const double *time = stimulus->time;
    double inputs[DN_MAX_SIGNALS] = {0}, outputs[DN_MAX_SIGNALS] = {0};
    for (size_t k = 0; k < stimulus->length; k++) {
        for (size_t i = 0; i < input_count; i++)
            inputs[i] = stimulus->inputs[i][k];
        if (loop->advance)
            DN_TRY(loop->advance(loop->context, k, inputs, outputs, err));
        else if (k == 0)
            dn_runner_start(loop->runner, loop->initial_state, inputs, outputs);
        else
            dn_runner_step(loop->runner, inputs, time ? time[k] - time[k - 1] : 1, outputs);
        if (loop->consume)
            DN_TRY(loop->consume(loop->context, k, inputs, outputs, err));
    }
    return DN_OK;
}
