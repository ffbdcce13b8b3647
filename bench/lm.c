/* lm.c: refits a model from perturbed weights to the first trace of a file, on one thread and with
 * one step per sample. Prints the loss and the processor seconds after each iteration; they include
 * the compilation.
 *
 *     bench_lm MODEL.h5 TRACE ITERATIONS */
#include "dynode/dynode.h"
#include "runtime/model_functions.h"
#include "solvers/levenberg_marquardt.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

typedef struct {
    dn_lm_solver solver;
    clock_t start_time;
    int iteration;
} timed_fit;

static bool print_iteration(void *context) {
    timed_fit *fit = context;
    printf("%c\"loss %d\": %.9g, \"seconds %d\": %.4g", fit->iteration ? ',' : '{', fit->iteration,
           fit->solver.squared_error, fit->iteration,
           (double)(clock() - fit->start_time) / CLOCKS_PER_SEC);
    fit->iteration++;
    return true;
}

static void fill_rows(const dn_model *model, const dn_trace *trace, double *rows) {
    const dn_step_row_layout layout = dn_get_step_row_layout(&model->system);
    const dn_scaling input = model->input_scalings[0], output = model->output_scalings[0];
    for (size_t k = 1; k < trace->length; k++, rows += layout.width) {
        const double before = (trace->inputs[0][k - 1] - input.offset) / input.scale,
                     after = (trace->inputs[0][k] - input.offset) / input.scale;
        rows[layout.step_size] = (trace->time[k] - trace->time[k - 1]) / model->time_unit;
        rows[layout.start_inputs] = before;
        rows[layout.end_inputs] = dn_holds_inputs(model, DN_INTERPOLATION_DEFAULT) ? before : after;
        rows[layout.sample_inputs] = after;
        rows[layout.input_slope] = (after - before) / rows[layout.step_size];
        rows[layout.target] = (trace->outputs[0][k] - output.offset) / output.scale;
        rows[layout.weight] = 1;
    }
}

static dn_status run_benchmark(char **arguments, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    DN_SCOPED_TRACES(data);
    DN_SCOPED_MODEL model = NULL;
    DN_TRY(dn_model_load(arguments[0], &model, err));
    DN_TRY(dn_traces_read(arguments[1], NULL, &data, err));
    if (model->system.inputs.width != 1 || model->system.output.width != 1 || !data.traces->time)
        return dn_fail(err, DN_ERR_ARG,
                       "MODEL must have one input and one output, and TRACE a time axis");
    const size_t parameter_count = model->info.parameter_count, row_count = data.traces->length - 1;
    double *rows = DN_NEW(&arena, double, row_count *dn_get_step_row_layout(&model->system).width);
    double *initial_state = DN_NEW(&arena, double, model->info.state_count);
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    fill_rows(model, data.traces, rows);
    for (size_t i = 0; i < model->info.state_count; i++)
        initial_state[i] = model->states[i].initial;
    for (size_t i = 0; i < parameter_count; i++)
        model->params[i] += 0.1 * sin((double)i);

    timed_fit fit = {.start_time = clock()};
    const dn_window window = {rows, row_count, initial_state};
    const dn_sensitivity_options options = {&window, 1, .thread_count = 1,
                                            .single_precision = true};
    DN_TRY(dn_lm_init(&fit.solver, &model->system, model->params, &options, &arena, err));
    for (size_t i = parameter_count; i < fit.solver.value_count; i++) {
        fit.solver.prior_mean[i] = fit.solver.values[i];
        fit.solver.prior_precision[i] = DN_LM_FIXED_PRECISION;
    }
    if (!dn_lm_minimise(&fit.solver,
                        &(dn_lm_options){strtoul(arguments[2], NULL, 10),
                                         .after_iteration = print_iteration, .context = &fit}))
        return dn_fail(err, DN_ERR_DIVERGED, "no iteration ran");
    puts("}");
    return DN_OK;
}

int main(int argc, char **argv) {
    dn_error err = {.message = "usage: bench_lm MODEL.h5 TRACE ITERATIONS"};
    if (argc == 4 && run_benchmark(argv + 1, &err) == DN_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", err.message);
    return EXIT_FAILURE;
}
