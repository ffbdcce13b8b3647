/* fit_and_export.c: fits a trace, runs the model under the same drive, and exports it as C. */
#include <dynode/dynode.h>
#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s TRACE\n", argv[0]);
        return 2;
    }
    dn_error err = {0};
    dn_traces measured = {0}, run = {0};
    dn_model *model = NULL;
    const dn_fit_options options = {.effort = DN_EFFORT_QUICK};

    bool failed = dn_traces_read(argv[1], NULL, &measured, &err) ||
                  dn_fit(&measured, &options, &model, NULL, &err) ||
                  dn_simulate(model, &measured, NULL, &run, &err) ||
                  dn_traces_write("response.csv", &run, false, &err) ||
                  dn_model_save(model, "model.h5", &err) ||
                  dn_export(model, NULL, "device.h", NULL, &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    else
        printf("held-out NRMSE %.3g\n", dn_model_describe(model)->scores.held_out);

    dn_model_destroy(model);
    dn_traces_clear(&run);
    dn_traces_clear(&measured);
    return failed;
}
