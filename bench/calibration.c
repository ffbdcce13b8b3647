/* calibration.c: the time of a whole calibration, and of its optimiser alone once it is compiled.
 *
 * Usage: bench_calibration TRACE FILE.eq. Prints the minimum times of several runs as JSON. */
#include "dynode/trace_io.h"
#include "physics/calibration/problem.h"
#include "physics/calibration/workspace.h"
#include "training/preprocessing.h"

#include <math.h>
#include <stdio.h>

enum { RUN_COUNT = 20, MAX_ITERATIONS = 100 };
static const dn_fit_options options = {.thread_count = 1};

static dn_status time_calibration(const dn_traces *traces,
                                  const dn_calibration_options *calibration, dn_error *err) {
    double seconds = INFINITY;
    for (int run = 0; run < RUN_COUNT; run++) {
        DN_SCOPED_MODEL model = NULL;
        const double start_time = omp_get_wtime();
        DN_TRY(dn_calibrate(traces, calibration, &options, &model, NULL, err));
        seconds = fmin(seconds, omp_get_wtime() - start_time);
    }
    printf("\"complete seconds\": %.6g, ", seconds);
    return DN_OK;
}

/* Levenberg-Marquardt on all samples from the file's values, with the criterion of a search's last
 * refinement. The first run fills the cache. */
static dn_status time_optimizer(dn_calibration_problem *problem, dn_error *err) {
    DN_SCOPED_WORKSPACE_CACHE(cache);
    problem->uses_held_out = true;
    problem->initial_config.output_scales[0] =
        dn_get_standard_deviation(problem->data->output_moments);
    const dn_refinement_options refinement = {problem->data->segments, MAX_ITERATIONS, 3e-4,
                                              .thread_count = 1, .cache = &cache};
    double seconds = INFINITY, nrmse = NAN, initial_states[DN_MAX_CALIBRATION_STATES];
    for (int run = 0; run < RUN_COUNT; run++) {
        dn_parameter_estimate estimate = {problem->initial_config, DN_INTERPOLATION_LINEAR,
                                          .substep_count = 1, .initial_states = initial_states};
        const double start_time = omp_get_wtime();
        DN_TRY(dn_refine_estimate(problem, &estimate, &refinement, err));
        seconds = fmin(seconds, omp_get_wtime() - start_time);
        nrmse = estimate.errors.training;
    }
    printf("\"optimizer seconds\": %.6g, \"optimizer nrmse\": %.6g", seconds, nrmse);
    return DN_OK;
}

static dn_status run_benchmark(const char *trace_path, const char *equation_path, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    DN_SCOPED_TRACES(traces);
    const dn_calibration_options calibration = {.model_name = equation_path};
    dn_training_data data;
    dn_compute_budget budget;
    dn_calibration_problem problem = {&data, .budget = &budget};
    DN_TRY(dn_traces_read(trace_path, NULL, &traces, err));
    if (traces.count != 1)
        return dn_fail(err, DN_ERR_DATA, "%s: has %zu traces; expected 1", trace_path,
                       traces.count);
    DN_TRY(dn_configure_calibration(&problem, &calibration, &options, &traces, &arena, err));
    printf("{");
    DN_TRY(time_calibration(&traces, &calibration, err));
    dn_budget_init(&budget, &options, 1);
    dn_status status = dn_prepare_training_data(&data, &traces, &options, err);
    if (status == DN_OK)
        status = time_optimizer(&problem, err);
    printf("}\n");
    dn_budget_free(&budget);
    dn_arena_free(&data.arena);
    return status;
}

int main(int argc, char **argv) {
    dn_error err = {.message = "usage: bench_calibration TRACE FILE.eq"};
    if (argc == 3 && run_benchmark(argv[1], argv[2], &err) == DN_OK)
        return 0;
    fprintf(stderr, "%s\n", err.message);
    return 1;
}
