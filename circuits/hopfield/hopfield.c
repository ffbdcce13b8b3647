/* hopfield.c: runs the stages from forces to patterns, counts, interactions and recall. */
#include "circuits/hopfield/landscape.h"
#include "circuits/hopfield/memristor_counters.h"
#include "circuits/solver/topology.h"
#include "dynode/physics.h"
#include "dynode/quantity.h"

#include <math.h>

enum { MAX_DEFAULT_ARRAYS = 100, MAX_DEFAULT_MEMRISTORS = 10000, MAX_MEMRISTORS = 2000000 };
enum { MAX_TRIALS = 10000000, MAX_PRESENTATIONS = 1000000 };

typedef struct {
    dn_hopfield_result result;
    dn_arena arena;
} result_storage;

typedef struct {
    const dn_dome_array *array;
    dn_hopfield_options options; /* with the update rule and the memristor resolved */
    dn_hopfield_result *result;
    dn_arena *arena;
    dn_phase_progress progress;
    dn_hopfield_pulse_input pulse_input;
    int *scratch_interactions; /* for the ideal network and the Monte Carlo networks */
} run_context;

static dn_status validate_options(const dn_dome_array *array, const dn_hopfield_options *options,
                                  dn_error *err) {
    const size_t unit_count = array->row_count * array->column_count;
    const dn_dome *dome = &options->dome;
    if (unit_count < 2 || unit_count > DN_MAX_DOMES)
        return dn_fail(err, DN_ERR_ARG, "an array must have 2 to %d domes; got %zu", DN_MAX_DOMES,
                       unit_count);
    if (dome->thickness >= dome->radius || dome->height > 3 * dome->radius)
        return dn_fail(err, DN_ERR_ARG,
                       "options.height=%g m, options.radius=%g m and options.thickness=%g m are "
                       "not a thin dome; a length such as 0.9mm needs its unit",
                       dome->height, dome->radius, dome->thickness);
    if (options->trial_count == 0 || options->trial_count > MAX_TRIALS)
        return dn_fail(err, DN_ERR_ARG, "options.trial_count=%zu is outside [1, %d]",
                       options->trial_count, MAX_TRIALS);
    if (options->presentation_count > MAX_PRESENTATIONS)
        return dn_fail(err, DN_ERR_ARG, "options.presentation_count=%zu exceeds the limit of %d",
                       options->presentation_count, MAX_PRESENTATIONS);
    if (!(options->noise >= 0))
        return dn_fail(err, DN_ERR_ARG, "options.noise=%g is negative", options->noise);
    if (!(options->variation >= 0 && options->variation <= 1))
        return dn_fail(err, DN_ERR_ARG, "options.variation=%g is outside [0, 1]",
                       options->variation);
    if (!(options->read_noise >= 0 && options->read_noise <= 1))
        return dn_fail(err, DN_ERR_ARG, "options.read_noise=%g is outside [0, 1]",
                       options->read_noise);
    if (options->array_count > MAX_MEMRISTORS / (unit_count * (unit_count - 1) / 2))
        return dn_fail(err, DN_ERR_ARG,
                       "options.array_count=%zu exceeds the limit of %d memristors",
                       options->array_count, MAX_MEMRISTORS);
    return DN_OK;
}

/* The domes are reset between force samples. A sample that inverts no dome gives no pattern. */
static dn_status extract_patterns(run_context *run, dn_error *err) {
    dn_hopfield_result *r = run->result;
    const double threshold = dn_dome_compute_threshold(&run->options.dome);
    dn_begin_phase(&run->progress, 0.01, run->array->sample_count);
    for (size_t sample = 0; sample < run->array->sample_count; sample++) {
        const double *forces = run->array->forces + sample * r->unit_count;
        signed char *state = r->patterns + r->pattern_count * r->unit_count;
        bool has_inversion = false;
        for (size_t i = 0; i < r->unit_count; i++) {
            state[i] = forces[i] >= threshold ? -1 : 1;
            has_inversion |= state[i] < 0;
        }
        r->pattern_count += has_inversion;
        dn_unit_pair *pair = r->pairs;
        for (size_t i = 0; i < r->unit_count; i++)
            for (size_t j = i + 1; j < r->unit_count; j++)
                pair++->expected_count += state[i] != state[j];
        DN_TRY(dn_advance_phase(&run->progress, 1, err));
    }
    return DN_OK;
}

/* J = P - 2 U with a zero diagonal, which for exact counts is Hebb's rule. */
static dn_hopfield_network build_network(const dn_hopfield_result *r, const dn_unit_pair *pairs,
                                         bool is_ideal, int *interactions) {
    const int presentation_count = (int)(is_ideal ? r->pattern_count : r->presentation_count);
    for (size_t i = 0; i < r->unit_count; i++)
        for (size_t j = i + 1; j < r->unit_count; j++, pairs++)
            interactions[i * r->unit_count + j] = interactions[j * r->unit_count + i] =
                presentation_count - 2 * (is_ideal ? pairs->expected_count : pairs->count);
    return (dn_hopfield_network){r->unit_count, interactions, r->pattern_count, r->patterns};
}

/* As in the paper, the largest count is a lower bound of the presentation count. */
static void copy_measured_counts(const int *counts, dn_hopfield_result *r) {
    r->presentation_count = r->pattern_count;
    for (size_t i = 0; i < r->pair_count; i++) {
        r->pairs[i] = (dn_unit_pair){r->pairs[i].expected_count, counts[i], {NAN, NAN, NAN}};
        if ((size_t)counts[i] > r->presentation_count)
            r->presentation_count = counts[i];
    }
}

static dn_status simulate_counts(run_context *run, dn_error *err) {
    dn_hopfield_result *r = run->result;
    const dn_write_circuit *circuit = &run->options.circuit;
    const bool is_sensed =
        dn_dome_compute_amplifier_voltage(&run->options.dome) >= DN_DOME_SWITCH_VOLTAGE;
    r->presentation_count = is_sensed ? r->pattern_count : 0;
    run->pulse_input = (dn_hopfield_pulse_input){
        r->unit_count, r->pair_count, r->presentation_count, r->patterns, .array_count = 1};
    DN_TRY(dn_simulate_memristor_counters(&run->pulse_input, &run->options, &run->progress, 0.2,
                                          r->pairs, err));
    const double *reads = r->pairs[0].read_voltages;
    if (fabs(reads[0] - reads[1]) > 1e-5 * fabs(circuit->read_voltage))
        return DN_OK;
    return dn_fail(err, DN_ERR_DATA,
                   "the memristor cannot count: calibration pulses of %s for %s leave its read "
                   "voltage at %s. It is saturated or volatile, or needs another "
                   "options.write_voltage or options.write_duration",
                   dn_format_quantity(circuit->write_voltage, "V").text,
                   dn_format_quantity(circuit->write_duration, "s").text,
                   dn_format_quantity(reads[1], "V").text);
}

static void summarise_count_errors(dn_hopfield_result *r) {
    r->max_exact_count = (int)r->pattern_count;
    for (const dn_unit_pair *pair = r->pairs; pair < r->pairs + r->pair_count; pair++) {
        if (pair->count == pair->expected_count)
            continue;
        r->miscounted_pair_count++;
        if (pair->count < pair->expected_count)
            r->lost_pulse_count += pair->expected_count - pair->count;
        if (pair->expected_count <= r->max_exact_count)
            r->max_exact_count = pair->expected_count - 1;
    }
}

static size_t select_array_count(const run_context *run) {
    if (run->options.array_count)
        return run->options.array_count;
    return (size_t)fmin(fmax(MAX_DEFAULT_MEMRISTORS / (double)run->result->pair_count, 1),
                        MAX_DEFAULT_ARRAYS);
}

static dn_status run_monte_carlo(run_context *run, dn_error *err) {
    dn_hopfield_result *r = run->result;
    const size_t array_count = select_array_count(run), count = array_count * r->pair_count;
    dn_hopfield_pulse_input input = run->pulse_input;
    input.array_count = r->monte_carlo.array_count = array_count;
    input.variation = run->options.variation;
    input.read_noise = run->options.read_noise;
    DN_SCOPED_ARENA(scratch);
    dn_unit_pair *pairs = DN_NEW(&scratch, dn_unit_pair, count);
    if (!pairs)
        return dn_fail_out_of_memory(err);
    DN_TRY(dn_simulate_memristor_counters(&input, &run->options, &run->progress, 0.85, pairs, err));
    for (size_t i = 0; i < count; i++) {
        const int error = abs(pairs[i].count - r->pairs[i % r->pair_count].expected_count);
        r->monte_carlo.miscounted_fraction += (error != 0) / (double)count;
        r->monte_carlo.mean_absolute_error += error / (double)count;
    }
    const size_t trial_count = (run->options.trial_count + array_count - 1) / array_count;
    dn_begin_phase(&run->progress, 0.95, array_count * trial_count);
    for (size_t i = 0; i < array_count; i++) {
        const dn_hopfield_network network =
            build_network(r, pairs + i * r->pair_count, false, run->scratch_interactions);
        dn_recall_rates recall;
        DN_TRY(dn_hopfield_measure_recall(&network, &run->options, i * trial_count, trial_count,
                                          &run->progress, &recall, err));
        r->monte_carlo.recall.any_pattern += recall.any_pattern / (double)array_count;
        r->monte_carlo.recall.same_pattern += recall.same_pattern / (double)array_count;
    }
    return DN_OK;
}

static dn_status evaluate_recall(run_context *run, dn_error *err) {
    dn_hopfield_result *r = run->result;
    const dn_hopfield_options *options = &run->options;
    dn_begin_phase(&run->progress, 0.4, 2 * options->trial_count + r->pattern_count);
    if (r->pattern_count) {
        const dn_hopfield_network ideal =
            build_network(r, r->pairs, true, run->scratch_interactions);
        DN_TRY(dn_hopfield_measure_recall(&ideal, options, 0, options->trial_count, &run->progress,
                                          &r->ideal_recall, err));
        summarise_count_errors(r);
    } else if (run->array->sample_count == 0) {
        r->recall = r->ideal_recall = (dn_recall_rates){NAN, NAN};
    }
    if (r->presentation_count == 0)
        return DN_OK;
    if (options->presentation_count)
        r->presentation_count = options->presentation_count;
    const dn_hopfield_network network = build_network(r, r->pairs, false, r->interactions);
    if (r->pattern_count)
        DN_TRY(dn_hopfield_measure_recall(&network, options, 0, options->trial_count,
                                          &run->progress, &r->recall, err));
    for (size_t i = 0; i < r->pattern_count; i++) {
        r->is_stable[i] = dn_hopfield_is_fixed_point(&network, r->patterns + i * r->unit_count);
        DN_TRY(dn_advance_phase(&run->progress, 1, err));
    }
    if (!run->array->measured_counts && (options->variation > 0 || options->read_noise > 0))
        DN_TRY(run_monte_carlo(run, err));
    return dn_compute_energy_landscape(&network, options->seed, &run->progress, run->arena, r, err);
}

static void log_warnings(const run_context *run) {
    const dn_hopfield_result *r = run->result;
    const dn_logger *logger = &run->options.logger;
    const dn_dome *dome = &run->options.dome;
    const bool is_simulated = !run->array->measured_counts;
    const double threshold = dn_dome_compute_threshold(dome);
    const double cubic_threshold = dn_dome_compute_cubic_threshold(dome);
    if (dome->threshold == 0 && fabs(cubic_threshold / threshold - 1) > 0.01)
        dn_log_warning(logger,
                       "the threshold scales with the square of the thickness; the paper's cubic "
                       "law gives %.3g N, but disagrees with its measured 0.9 mm dome",
                       cubic_threshold);
    if (run->array->sample_count && r->pattern_count == 0)
        dn_log_warning(logger, "no force reaches the threshold of %.3g N, so nothing is stored",
                       threshold);
    else if (is_simulated && r->presentation_count == 0)
        dn_log_warning(logger,
                       "the amplifier output of %.3g V is below the switch voltage of %g V, so "
                       "nothing is stored",
                       dn_dome_compute_amplifier_voltage(dome), DN_DOME_SWITCH_VOLTAGE);
    if (is_simulated && r->presentation_count && r->lost_pulse_count)
        dn_log_warning(logger,
                       "the memristors saturate or are volatile: counts are exact up to %d, and "
                       "%zu pulses are lost; a shorter options.write_duration extends the range",
                       r->max_exact_count, r->lost_pulse_count);
    if (isnan(r->recall.any_pattern))
        dn_log_warning(logger, "recall is undefined without patterns or forces");
    size_t unstable_count = 0;
    for (size_t i = 0; i < r->pattern_count; i++)
        unstable_count += !r->is_stable[i];
    if (unstable_count && r->presentation_count)
        dn_log_warning(logger,
                       "%zu of the %zu patterns are not energy minima, so they cannot be recalled",
                       unstable_count, r->pattern_count);
}

static dn_status run_stages(run_context *run, dn_error *err) {
    dn_hopfield_result *r = run->result;
    const dn_dome_array *array = run->array;
    const size_t unit_count = array->row_count * array->column_count;
    /* The paper's rule stops before every unit of a larger array has been updated. */
    if (run->options.update_rule == DN_UPDATE_AUTO)
        run->options.update_rule = unit_count == 4 ? DN_UPDATE_PAPER : DN_UPDATE_ASYNC;
    *r = (dn_hopfield_result){array->row_count, array->column_count, unit_count,
                              unit_count * (unit_count - 1) / 2,
                              .update_rule = run->options.update_rule};
    r->patterns = dn_arena_allocate(run->arena, array->sample_count, unit_count);
    r->is_stable = DN_NEW(run->arena, bool, array->sample_count);
    r->pairs = DN_NEW(run->arena, dn_unit_pair, r->pair_count);
    r->interactions = DN_NEW(run->arena, int, unit_count *unit_count);
    run->scratch_interactions = DN_NEW(run->arena, int, unit_count *unit_count);
    if (run->arena->failed)
        return dn_fail_out_of_memory(err);
    DN_TRY(extract_patterns(run, err));
    if (array->measured_counts)
        copy_measured_counts(array->measured_counts, r);
    else
        DN_TRY(simulate_counts(run, err));
    DN_TRY(evaluate_recall(run, err));
    log_warnings(run);
    return DN_OK;
}

dn_status dn_hopfield_run(const dn_dome_array *array, const dn_hopfield_options *options,
                          dn_hopfield_result **out, dn_error *err) {
    *out = NULL;
    DN_TRY(validate_options(array, options, err));
    run_context run = {array, *options, .progress.monitor = options->progress};
    DN_SCOPED_MODEL default_memristor = NULL;
    if (!array->measured_counts) {
        if (!options->memristor) {
            DN_TRY(dn_device_open(DN_HOPFIELD_DEFAULT_MEMRISTOR, NULL, 0, NULL, &default_memristor,
                                  err));
            run.options.memristor = default_memristor;
        }
        DN_TRY(dn_validate_branch_model(run.options.memristor, "the memristor", err));
    }
    result_storage *storage = calloc(1, sizeof *storage);
    if (!storage)
        return dn_fail_out_of_memory(err);
    run.result = &storage->result;
    run.arena = &storage->arena;
    const dn_status status = run_stages(&run, err);
    if (status == DN_OK)
        *out = run.result;
    else
        dn_hopfield_result_destroy(run.result);
    return status;
}

void dn_hopfield_result_destroy(dn_hopfield_result *result) {
    if (result)
        dn_arena_free(&((result_storage *)result)->arena);
    free(result);
}
