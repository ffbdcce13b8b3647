/* test_adam_training.c: training recovers from an update that corrupts the weights. */
#include "tests/support/device.h"
#include "training/adam_training.h"
#include "training/preprocessing.h"

#include <math.h>

typedef struct {
    dn_model *model;
    double factor;
    int iteration;
} injected_fault;

/* Acts before the first validation, so that restoring the best weights cannot mask the fault. */
static bool corrupt_parameters_once(void *context, double cost, double error) {
    (void)cost, (void)error;
    injected_fault *fault = context;
    if (++fault->iteration == 20)
        for (size_t i = 0; i < fault->model->info.parameter_count; i++)
            fault->model->params[i] *= fault->factor;
    return true;
}

static void expect_recovery(double factor) {
    DN_SCOPED_TRACES(traces);
    DN_SCOPED_TRAINING_CONTEXT(training);
    append_device_trace(&traces, (trace_options){0});
    dn_fit_options options = get_tiny_fit_options();
    options.iteration_count = 1;
    dn_model *model = fit_model(&traces, options);
    cr_assert_gt(compute_test_error(model), 0.5);

    dn_training_data data;
    ASSERT_OK(dn_prepare_training_data(&data, &traces, &options, &err));
    ASSERT_OK(dn_training_context_init(&training, model, data.segments, false, &err));
    dn_adam_training adam_options = {.batch_size = 16,
                                     .window_length = 32,
                                     .max_iterations = 500,
                                     .learning_rate = 0.02,
                                     .thread_count = 1};
    ASSERT_OK(dn_train_adam(
        &training, &adam_options,
        (dn_iteration_callback){corrupt_parameters_once, &(injected_fault){model, factor, 0}},
        &err));
    cr_expect_lt(compute_test_error(model), 0.2);
    dn_arena_free(&data.arena);
}

Test(adam_training, rolls_back_nan_weights) { expect_recovery(NAN); }
Test(adam_training, rolls_back_diverging_weights) { expect_recovery(1e6); }
