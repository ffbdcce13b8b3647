/* A "dev.h" for header_samples.inc that steps the model file MODEL_PATH through the C API. The model has one input and one output. */
#include <dynode/dynode.h>
#include <math.h>
#include <stdlib.h>

enum { DEV_INPUTS = 1, DEV_OUTPUTS = 1 };
typedef double dev_real;
typedef dn_runner *dev_state;

static void dev_init(dev_state *s, const double *u, double *y) {
    static dn_model *model;
    static dn_runner *runner;
    if (!runner && (dn_model_load(MODEL_PATH, &model, NULL) || dn_runner_create(model, &(dn_runner_options){1}, &runner, NULL))) exit(1);
    dn_runner_start(*s = runner, NULL, u, y);
}

static void dev_step(dev_state *s, const double *u, double dt, double *y) { dn_runner_step(*s, u, dt, y); }
