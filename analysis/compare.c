/* compare.c: fitting and ranking models with the same data split, warm-up and effort. */
#include "dynode/compare.h"

#include "base/parallel.h"
#include "dynode/calibrate.h"
#include "dynode/physics.h"
#include "dynode/trace_io.h"
#include "dynode/util/text.h"
#include "physics/calibration/problem.h"
#include "physics/correction.h"
#include "physics/request.h"
#include "runtime/sample_loop.h"
#include "training/budget.h"
#include "training/preprocessing.h"
#include "training/waveform_expansion.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { TEST_SPLIT_DIVISOR = 4, LARGE_SAMPLE_COUNT = 10000 };
/* A default fit divides one budget between both structures, so each still gets more here. */
static const double LARGE_DATA_BUDGET_FRACTION = 0.7;
/* With more physics models than SHORTLIST_COUNT, each is screened on a fraction of the budget, and
 * those with the lowest held-out errors are calibrated again on a larger one. */
enum { SHORTLIST_COUNT = 3 };
static const double SCREENING_BUDGET_FRACTION = 0.1, SHORTLIST_BUDGET_FRACTION = 0.5;
/* For the progress monitor, relative to a calibration. */
static const double SURROGATE_RELATIVE_COST = 3;

static dn_status add_model(dn_comparison *c, const char *name, dn_error *err) {
    for (size_t i = 0; i < c->model_count; i++)
        if (strcmp(c->models[i].name, name) == 0)
            return DN_OK;
    if (c->model_count == DN_MAX_COMPARED_MODELS)
        return dn_fail(err, DN_ERR_ARG, "options.model_names: the limit is %d models",
                       DN_MAX_COMPARED_MODELS);
    dn_compared_model *entry = &c->models[c->model_count++];
    snprintf(entry->name, sizeof entry->name, "%s", name);
    entry->is_hybrid = strcmp(name, "hybrid") == 0;
    entry->is_physics = strcmp(name, "state") != 0 && strcmp(name, "delay") != 0;
    entry->score.nrmse = INFINITY;
    return DN_OK;
}

static bool is_calibration(const dn_compared_model *c) { return c->is_physics && !c->is_hybrid; }

static dn_status add_suitable_models(dn_comparison *c, const dn_traces *traces,
                                     dn_fit_options options, dn_error *err) {
    DN_TRY(add_model(c, "state", err));
    dn_training_data data;
    options.logger = (dn_logger){0};
    dn_status status = dn_prepare_training_data(&data, traces, &options, err);
    if (status == DN_OK && data.has_time_axis && !data.info.is_speed_assumed)
        status = add_model(c, "delay", err);
    for (size_t i = 0; status == DN_OK && dn_get_physics_model_name(i); i++)
        if (dn_is_suitable_physics_model(dn_get_physics_model_name(i), &data))
            status = add_model(c, dn_get_physics_model_name(i), err);
    dn_arena_free(&data.arena);
    return status == DN_OK ? add_model(c, "hybrid", err) : status;
}

/* A mistake in an equation file is reported before any fit starts. */
static dn_status add_named_model(dn_comparison *c, const char *name, dn_error *err) {
    if (dn_is_physics_model_name(name) || dn_is_equation_file_name(name)) {
        DN_SCOPED_MODEL model = NULL;
        DN_TRY(dn_physics_create(name, NULL, 0, &model, err));
    } else if (strcmp(name, "state") != 0 && strcmp(name, "delay") != 0 &&
               strcmp(name, "hybrid") != 0) {
        char valid_names[DN_TEXT_SIZE] = "state, delay";
        for (size_t i = 0; dn_get_physics_model_name(i); i++)
            dn_append(valid_names, ", ", "%s", dn_get_physics_model_name(i));
        return dn_fail(
            err, DN_ERR_ARG,
            "options.model_names: unknown model '%s'; expected one of %s, FILE.eq, hybrid, all",
            name, valid_names);
    }
    return add_model(c, name, err);
}

static dn_status select_models(dn_comparison *c, const dn_compare_options *options,
                               const dn_traces *training, dn_error *err) {
    const char *list = options->model_names ? options->model_names : "all";
    for (size_t length; list; list = list[length] ? list + length + 1 : NULL) {
        char name[DN_SOURCE_SIZE];
        snprintf(name, sizeof name, "%.*s", (int)(length = strcspn(list, ",")), list);
        DN_TRY(strcmp(name, "all") == 0 ? add_suitable_models(c, training, options->fit, err)
                                        : add_named_model(c, name, err));
    }
    if (c->model_count == 1 && c->models[0].is_hybrid)
        return dn_fail(err, DN_ERR_ARG,
                       "options.model_names: hybrid needs a physics model to correct");
    return DN_OK;
}

static dn_status append_prefix(dn_traces *set, const dn_trace *trace, size_t length,
                               dn_error *err) {
    dn_trace *copy, prefix = *trace;
    prefix.length = length;
    DN_TRY(dn_traces_append(set, length, trace->source, &copy, err));
    if (trace->time) {
        memcpy(copy->time, trace->time, length * sizeof(double));
    } else {
        free(copy->time);
        copy->time = NULL;
    }
    for (size_t i = 0; i < set->signals.input_count; i++)
        memcpy(copy->inputs[i], trace->inputs[i], length * sizeof(double));
    for (size_t i = 0; i < set->signals.output_count; i++)
        memcpy(copy->outputs[i], trace->outputs[i], length * sizeof(double));
    return dn_trace_copy_settings(&prefix, copy, err);
}

static bool is_split_in_time(const dn_traces *traces, const dn_compare_options *options) {
    return !options->test_traces && traces->count < TEST_SPLIT_DIVISOR;
}

static dn_status split_traces(const dn_traces *traces, const dn_compare_options *options,
                              dn_traces *training, dn_traces *test, dn_error *err) {
    training->signals = traces->signals;
    test->signals = options->test_traces ? options->test_traces->signals : traces->signals;
    for (size_t i = 0; i < traces->count; i++) {
        const dn_trace *trace = &traces->traces[i];
        if (is_split_in_time(traces, options))
            DN_TRY(append_prefix(training, trace,
                                 trace->length - trace->length / TEST_SPLIT_DIVISOR, err));
        const bool is_test = is_split_in_time(traces, options) ||
                             (!options->test_traces && i % TEST_SPLIT_DIVISOR == 2);
        DN_TRY(append_prefix(is_test ? test : training, trace, trace->length, err));
    }
    for (size_t i = 0; options->test_traces && i < options->test_traces->count; i++)
        DN_TRY(append_prefix(test, &options->test_traces->traces[i],
                             options->test_traces->traces[i].length, err));
    return DN_OK;
}

/* The simulation still passes through the training samples to reach the test samples. */
static void mask_training_samples(dn_comparison *c, const dn_traces *training) {
    for (size_t t = 0; t < training->count; t++)
        for (size_t i = 0; i < training->signals.output_count; i++)
            for (size_t k = c->warmup_sample_count; k < training->traces[t].length; k++)
                c->test_traces.traces[t].outputs[i][k] = NAN;
}

/* The fits of a comparison. Their costs are relative to that of one calibration. */
typedef struct {
    const dn_traces *training;
    dn_compute_budget budget; /* holds the options, and serialises the progress reports */
    const dn_compared_model *logged_model; /* any other would repeat its warnings about the data */
    dn_compared_model *screened_models[DN_MAX_COMPARED_MODELS];
} fit_sequence;

typedef struct {
    dn_compute_budget *budget;
    double cost, reported_fraction;
} fit_progress;

static bool report_fraction(fit_progress *p, double fraction) {
    const double increment = fraction - p->reported_fraction;
    p->reported_fraction = fraction;
    return dn_budget_consume(p->budget, p->cost * increment, NAN);
}

static bool forward_progress(void *context, const dn_progress *progress) {
    return report_fraction(context, progress->fraction);
}

static double get_relative_cost(const dn_compared_model *c, double budget_fraction) {
    return c->is_physics ? budget_fraction : SURROGATE_RELATIVE_COST;
}

static double get_held_out_error(const dn_model *model) {
    return model && isfinite(model->info.scores.held_out) ? model->info.scores.held_out : INFINITY;
}

/* Once cancelled, fits only the first model. Keeps an earlier fit of `c` if that is better. `base`
 * is the calibration that a hybrid corrects.
 */
static void fit_model(fit_sequence *s, dn_compared_model *c, double budget_fraction,
                      const dn_model *base) {
    dn_fit_options options = *s->budget.options;
    fit_progress progress = {&s->budget, .cost = get_relative_cost(c, budget_fraction)};
    const bool is_first_fit = c == s->logged_model && !c->model;
    if (!is_first_fit && !report_fraction(&progress, 0))
        return;
    options.progress = (dn_progress_monitor){forward_progress, &progress};
    if (!is_first_fit)
        options.logger = (dn_logger){0};
    options.thread_count = budget_fraction == SCREENING_BUDGET_FRACTION ? 1 : options.thread_count;

    DN_SCOPED_MODEL model = NULL;
    dn_error error = {0};
    const double start_time = omp_get_wtime();
    if (c->is_physics) {
        options.budget_fraction = budget_fraction;
        options.resume_model = base;
        dn_calibrate(s->training,
                     &(dn_calibration_options){base ? NULL : c->name, .is_hybrid = c->is_hybrid},
                     &options, &model, NULL, &error);
    } else {
        options.structure = strcmp(c->name, "state") == 0 ? DN_STRUCTURE_STATE : DN_STRUCTURE_DELAY;
        options.budget_fraction = dn_traces_count_samples(s->training) > LARGE_SAMPLE_COUNT
                                      ? LARGE_DATA_BUDGET_FRACTION
                                      : 1;
        dn_fit(s->training, &options, &model, NULL, &error);
    }
    c->fit_seconds += omp_get_wtime() - start_time;
    report_fraction(&progress, 1);

    if (!c->model || get_held_out_error(model) < get_held_out_error(c->model)) {
        dn_model_destroy(c->model);
        c->model = dn_model_move(&model);
        c->error = error;
    }
}

/* The calibration with the lowest held-out error, or NULL. `is_excluded` may be NULL. */
static dn_compared_model *find_best_calibration(dn_comparison *c, const bool *is_excluded) {
    dn_compared_model *best = NULL;
    for (size_t i = 0; i < c->model_count; i++)
        if (is_calibration(&c->models[i]) && c->models[i].model &&
            !(is_excluded && is_excluded[i]) &&
            (!best || get_held_out_error(c->models[i].model) < get_held_out_error(best->model)))
            best = &c->models[i];
    return best;
}

/* Removes the models that were never fitted, and a hybrid that needed no correction. */
static void remove_absent_models(dn_comparison *c) {
    size_t count = 0;
    for (size_t i = 0; i < c->model_count; i++) {
        dn_compared_model *entry = &c->models[i];
        if (entry->is_hybrid && entry->model && entry->model->info.correction_fraction == 0)
            dn_model_destroy(dn_model_move(&entry->model));
        if (entry->model || entry->error.status != DN_OK)
            memmove(&c->models[count++], entry, sizeof *entry);
    }
    c->model_count = count;
}

static dn_status screen_model(void *context, size_t index, dn_error *err) {
    (void)err;
    fit_sequence *s = context;
    fit_model(s, s->screened_models[index], SCREENING_BUDGET_FRACTION, NULL);
    return DN_OK;
}

/* A user's equation file always gets the whole budget. A screening is too short to use several
 * threads, so these run side by side. */
static void fit_models(dn_comparison *c, const dn_traces *training, const dn_fit_options *options) {
    fit_sequence sequence = {.training = training};
    bool is_complete[DN_MAX_COMPARED_MODELS] = {0};
    size_t built_in_count = 0, screened_count = 0;
    for (size_t i = 0; i < c->model_count; i++)
        built_in_count += dn_is_physics_model_name(c->models[i].name);
    const size_t shortlist_count = built_in_count > SHORTLIST_COUNT ? SHORTLIST_COUNT : 0;
    double total_cost = (double)shortlist_count * SHORTLIST_BUDGET_FRACTION;
    for (size_t i = 0; i < c->model_count; i++) {
        is_complete[i] = shortlist_count == 0 || !dn_is_physics_model_name(c->models[i].name);
        total_cost +=
            get_relative_cost(&c->models[i], is_complete[i] ? 1 : SCREENING_BUDGET_FRACTION);
        if (!is_complete[i])
            sequence.screened_models[screened_count++] = &c->models[i];
    }
    dn_budget_init(&sequence.budget, options, total_cost);
    for (size_t i = 0; i < c->model_count; i++)
        if (is_complete[i] && !c->models[i].is_hybrid) {
            sequence.logged_model = sequence.logged_model ? sequence.logged_model : &c->models[i];
            fit_model(&sequence, &c->models[i], 1, NULL);
        }
    sequence.logged_model =
        sequence.logged_model ? sequence.logged_model : sequence.screened_models[0];
    dn_run_parallel(screen_model, &sequence, screened_count, options->thread_count, NULL);
    dn_compared_model *best;
    for (size_t k = 0; k < shortlist_count && (best = find_best_calibration(c, is_complete)); k++) {
        fit_model(&sequence, best, SHORTLIST_BUDGET_FRACTION, NULL);
        is_complete[best - c->models] = true;
    }
    best = find_best_calibration(c, NULL);
    for (size_t i = 0; i < c->model_count && best; i++)
        if (c->models[i].is_hybrid)
            fit_model(&sequence, &c->models[i], 1, best->model);
    c->is_interrupted = sequence.budget.is_interrupted;
    dn_budget_free(&sequence.budget);
    remove_absent_models(c);
}

static size_t get_common_warmup(const dn_comparison *c) {
    size_t warmup = 0;
    for (size_t i = 0; i < c->model_count; i++) {
        const dn_model *model = c->models[i].model;
        const size_t sample_count = model ? dn_get_default_warmup(model, &c->test_traces) : 0;
        warmup = sample_count > warmup ? sample_count : warmup;
    }
    return warmup;
}

static double get_thread_cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The fastest of several passes, the first of which fills the cache. */
static dn_status measure_step_time(dn_compared_model *c, const dn_traces *traces, dn_error *err) {
    enum { PASS_COUNT = 3, MAX_SAMPLES = 5000 };
    DN_SCOPED_ARENA(arena);
    dn_trace trace = traces->traces[0];
    trace.length = trace.length < MAX_SAMPLES ? trace.length : MAX_SAMPLES;
    const double row_count = (double)trace.length;
    DN_TRY(
        dn_expand_to_waveform(&trace, &traces->signals, dn_get_row_expansion(traces), &arena, err));
    dn_sample_loop loop = {0};
    DN_TRY(dn_runner_create(c->model, NULL, &loop.runner, err));
    c->step_seconds = INFINITY;
    for (int pass = 0; pass < PASS_COUNT; pass++) {
        const double start_time = get_thread_cpu_seconds();
        dn_run_sample_loop(&loop, &trace, err); /* cannot fail without callbacks */
        c->step_seconds =
            fmin(c->step_seconds, (get_thread_cpu_seconds() - start_time) / row_count);
    }
    dn_runner_destroy(loop.runner);
    return DN_OK;
}

static dn_status summarize_model(dn_compared_model *c, dn_error *err) {
    const dn_model_info *info = &c->model->info;
    dn_physical_summary summary;
    DN_TRY(dn_compute_physical_summary(c->model, &summary, err));
    c->retention = summary.retention;
    c->passivity = summary.passivity;
    for (size_t i = 0; i < info->parameter_count; i++)
        c->parameter_count += !c->is_physics || !isnan(info->parameters[i].standard_error);
    DN_SCOPED_ARENA(arena);
    dn_physics_config config;
    DN_TRY(dn_recover_physics_config(c->model, &arena, &config, err));
    c->parameter_count += config.correction ? dn_get_correction_layout(&config).weight_count : 0;
    return DN_OK;
}

static void score_model(dn_compared_model *c, const dn_comparison *comparison) {
    const dn_evaluate_options options = {
        .solve = {.simulation.warmup_sample_count = comparison->warmup_sample_count,
                  .solver = DN_SOLVER_RUNTIME},
        .is_warmup_specified = true,
        .skip_baselines = true};
    if (!c->model ||
        dn_evaluate(c->model, &comparison->test_traces, &options, &c->score, &c->predicted,
                    &c->error) != DN_OK ||
        measure_step_time(c, &c->predicted, &c->error) != DN_OK ||
        summarize_model(c, &c->error) != DN_OK)
        c->score.nrmse = INFINITY;
    else
        c->error = (dn_error){DN_OK, ""};
}

static int compare_by_nrmse(const void *left, const void *right) {
    const dn_compared_model *a = left, *b = right;
    return a->score.nrmse != b->score.nrmse ? (a->score.nrmse < b->score.nrmse ? -1 : 1)
                                            : strcmp(a->name, b->name);
}

static dn_status rank_models(dn_comparison *c, dn_error *err) {
    const dn_error first_error = c->models[0].error;
    qsort(c->models, c->model_count, sizeof(dn_compared_model), compare_by_nrmse);
    if (!isfinite(c->models[0].score.nrmse))
        return dn_fail(err, first_error.status ? first_error.status : DN_ERR_DIVERGED, "%s",
                       first_error.message);
    double best[2] = {NAN, NAN};
    for (size_t i = 0; i < c->model_count && isfinite(c->models[i].score.nrmse); i++)
        if (!c->models[i].is_hybrid)
            best[c->models[i].is_physics] =
                fmin(best[c->models[i].is_physics], c->models[i].score.nrmse);
    c->error_ratio = best[0] / best[1];
    dn_baselines baselines;
    DN_TRY(
        dn_compute_baselines(&c->test_traces, c->warmup_sample_count, INFINITY, &baselines, err));
    c->memoryless_nrmse = baselines.memoryless_nrmse;
    c->grade = dn_grade_accuracy(c->models[0].score.nrmse, 1, c->memoryless_nrmse, NAN);
    return DN_OK;
}

dn_status dn_compare_models(const dn_traces *traces, const dn_compare_options *options,
                            dn_comparison *out, dn_error *err) {
    const dn_compare_options defaults = {0};
    options = options ? options : &defaults;
    *out = (dn_comparison){0};
    DN_SCOPED_TRACES(training);
    DN_TRY(split_traces(traces, options, &training, &out->test_traces, err));
    DN_TRY(select_models(out, options, &training, err));
    for (size_t t = 0; t < out->test_traces.count; t++)
        if (options->is_warmup_specified &&
            out->test_traces.traces[t].length <= options->warmup_sample_count)
            return dn_fail(
                err, DN_ERR_DATA,
                "%s: has %zu samples, too few for the warm-up (options.warmup_sample_count=%zu)",
                out->test_traces.traces[t].source, out->test_traces.traces[t].length,
                options->warmup_sample_count);
    fit_models(out, &training, &options->fit);
    out->warmup_sample_count =
        options->is_warmup_specified ? options->warmup_sample_count : get_common_warmup(out);
    if (is_split_in_time(traces, options))
        mask_training_samples(out, &training);
    for (size_t i = 0; i < out->model_count; i++)
        score_model(&out->models[i], out);
    return rank_models(out, err);
}

void dn_comparison_clear(dn_comparison *comparison) {
    for (size_t i = 0; i < comparison->model_count; i++) {
        dn_model_destroy(comparison->models[i].model);
        dn_traces_clear(&comparison->models[i].predicted);
    }
    dn_traces_clear(&comparison->test_traces);
    *comparison = (dn_comparison){0};
}
