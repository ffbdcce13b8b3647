/* drive_search.c: a coordinate search, scored by a readout under read noise. Measuring needs no
 * assumption about the device: a dead zone, a state that saturates or drifts, and a change below
 * the noise all score low. */
#include "reservoir/engine/drive_search.h"

#include "base/parallel.h"
#include "dynode/error.h"
#include "reservoir/engine/coupling.h"
#include "reservoir/engine/readout.h"
#include "reservoir/engine/reservoir_stream.h"
#include "reservoir/tasks/legendre_term.h"

/* Between training and test, a few steps of the longest duration age the devices as a long run
 * would. A drive under which they drift, or keep that history, then fails the test. */
enum { AGING_STEPS = 20, WASHOUT = 40 };
enum { LEVEL_DIVISIONS = 6, STEP_DIVISIONS = 6, MAX_CANDIDATES = 256 };
/* Factors on the loss. A reset interval takes time and energy, and makes training about ten times
 * as expensive. */
static const double default_reset_penalty = 1.05, training_reset_penalty = 2;

typedef struct {
    double low, high; /* the range of level + offset, as fractions of level_bounds */
    double swing;     /* the input's fraction of that range; the offsets take the remainder */
    double step;      /* the logarithm of the step duration, as a fraction of step_bounds */
    double coupling_gain, input_gain;
    /* If reset_duty_cycle is not 0, `step` is the duration of the pulse, which is followed by
     * reset_level: a fraction of the levels of coupled nodes, and otherwise of level_bounds. */
    double reset_duty_cycle, reset_level;
    double loss; /* the product over the probes */
} drive_candidate;

typedef struct {
    const dn_device_array *array;
    const bool *is_fixed;
    size_t node_count, slot_count; /* that are simulated */
    const dn_value_range *input_ranges;
    dn_progress_tracker *tracker;
    size_t probe_count, candidate_count, scored_count;
    dn_task_dataset probes[2]; /* each of one sequence */
    bool allows_reset;
    double reset_penalty;
    drive_candidate best, candidates[MAX_CANDIDATES];
} drive_search;

/* The offsets' half-width: that of the candidate, or that of fixed offsets as far as they fit. */
static double select_offset(const drive_candidate *c, bool are_offsets_fixed,
                            const dn_device_array *array) {
    const double width =
        (array->level_bounds.maximum - array->level_bounds.minimum) * (c->high - c->low);
    double offset = 0;
    for (size_t i = 0; i < array->offsets.count; i++)
        offset = are_offsets_fixed
                     ? fmax(offset, fmin(fabs(array->offsets.values[i]), 0.45 * width))
                     : width * (1 - c->swing) / 2;
    return offset;
}

/* Coupled nodes without a rest interval start from their strongest level. A non-volatile state then
 * does not depend on the largest level that it has happened to receive so far. */
static double select_rest_level(const dn_device_array *array, double offset) {
    if (array->encoding == DN_ENCODE_COUPLED && array->duty_cycle == 1)
        return fabs(array->low_level) > fabs(array->high_level) ? array->low_level
                                                                : array->high_level;
    return fmin(fmax(0, array->level_bounds.minimum + offset),
                array->level_bounds.maximum - offset);
}

/* A threshold device is linear at the levels that leave its state alone, and keeps its history at
 * the others. Between full resets its switching is instead a smooth and repeatable nonlinearity,
 * and partial resets give it a fading memory. */
static void insert_reset_interval(const drive_candidate *c, const bool *is_fixed, double offset,
                                  dn_device_array *array) {
    const dn_value_range steps = array->step_bounds,
                         levels = array->encoding == DN_ENCODE_COUPLED
                                      ? (dn_value_range){array->low_level, array->high_level}
                                      : (dn_value_range){array->level_bounds.minimum + offset,
                                                         array->level_bounds.maximum - offset};
    const double duration = array->step_duration;
    if (!is_fixed[DN_HYPERPARAMETER_REST])
        array->rest_level = dn_map_from_signed_unit(levels, 2 * c->reset_level - 1);
    array->duty_cycle = fmin(0.5, fmax(c->reset_duty_cycle, is_fixed[DN_HYPERPARAMETER_STEP]
                                                                ? steps.minimum / duration
                                                                : duration / steps.maximum));
    if (!is_fixed[DN_HYPERPARAMETER_STEP])
        array->step_duration /= array->duty_cycle;
}

static void apply_candidate(const drive_candidate *c, const bool *is_fixed,
                            dn_device_array *array) {
    const dn_value_range bounds = array->level_bounds, steps = array->step_bounds;
    const double width = bounds.maximum - bounds.minimum;
    double offset = select_offset(c, is_fixed[DN_HYPERPARAMETER_OFFSET], array);
    if (!is_fixed[DN_HYPERPARAMETER_LOW])
        array->low_level = bounds.minimum + width * c->low + offset;
    if (!is_fixed[DN_HYPERPARAMETER_HIGH])
        array->high_level = bounds.maximum - width * (1 - c->high) - offset;
    const double margin = fmin(fmin(array->low_level, array->high_level) - bounds.minimum,
                               bounds.maximum - fmax(array->low_level, array->high_level));
    if (array->offsets.count && !is_fixed[DN_HYPERPARAMETER_OFFSET]) {
        offset = margin > 0 ? fmin(offset, margin) : offset;
        array->offsets = (dn_node_profile){2, {-offset, offset}};
    }
    if (!is_fixed[DN_HYPERPARAMETER_REST])
        array->rest_level = select_rest_level(array, offset);
    if (!is_fixed[DN_HYPERPARAMETER_STEP])
        array->step_duration = steps.minimum * pow(steps.maximum / steps.minimum, c->step);
    if (!is_fixed[DN_HYPERPARAMETER_COUPLING])
        array->coupling_gain = c->coupling_gain;
    array->input_gain = c->input_gain;
    if (c->reset_duty_cycle > 0)
        insert_reset_interval(c, is_fixed, offset, array);
}

static size_t find_first_aging_step(size_t step_count) { return step_count * 55 / 100; }

/* Replaces DN_ROW_TRAINING after the start of aging by a gap and DN_ROW_TEST. */
static void split_probe(const dn_task_dataset *probe) {
    const size_t first = find_first_aging_step(probe->row_count);
    for (size_t row = first; row < probe->row_count; row++)
        if (probe->roles[row] == DN_ROW_TRAINING)
            probe->roles[row] = row < first + AGING_STEPS + WASHOUT ? DN_ROW_UNUSED : DN_ROW_TEST;
}

/* Trained weights may use every level, so coupled nodes all get one limit and then the other. They
 * end at the limit that is farther from their start. */
static dn_device_array configure_aging(dn_device_array array, bool is_second_half) {
    const bool is_low_farther =
        fabs(array.low_level - array.rest_level) > fabs(array.high_level - array.rest_level);
    array.step_duration = fmax(array.step_duration, array.step_bounds.maximum);
    if (array.encoding == DN_ENCODE_COUPLED)
        array.low_level = array.high_level =
            is_low_farther == is_second_half ? array.low_level : array.high_level;
    return array;
}

static dn_status score_probe(const drive_search *search, dn_reservoir reservoir,
                             const dn_task_dataset *probe, double *loss, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    DN_SCOPED_FEATURE_STREAM stream = NULL;
    const size_t first_aging_step = find_first_aging_step(probe->row_count);
    const size_t boundaries[] = {0, first_aging_step, first_aging_step + AGING_STEPS / 2,
                                 first_aging_step + AGING_STEPS, probe->row_count};
    dn_device_array *array = reservoir.arrays;
    const dn_device_array nominal = *array;
    dn_feature_matrix features = {dn_count_features(&reservoir, probe)};
    if (!(features.values = DN_NEW(&scratch, double, probe->row_count *features.column_count)))
        return dn_fail_out_of_memory(err);
    DN_TRY(
        dn_create_reservoir_stream(&(dn_reservoir_realization){&reservoir, search->input_ranges, 0},
                                   probe, 0, search->tracker, &stream, err));
    stream->restart(stream, 0);
    for (size_t i = 0; i + 1 < DN_ARRAY_LENGTH(boundaries); i++) {
        const size_t first = boundaries[i];
        const dn_input_sequence part = {boundaries[i + 1] - first,
                                        .inputs = probe->sequences->inputs +
                                                  first * probe->channel_count};
        *array = i == 1 || i == 2 ? configure_aging(nominal, i == 2) : nominal;
        DN_TRY(
            stream->advance(stream, &part, features.values + first * features.column_count, err));
    }
    return dn_score_features(&reservoir, probe, &features, search->tracker, loss, err);
}

static dn_status score_candidate(void *context, size_t index, dn_error *err) {
    drive_search *search = context;
    drive_candidate *c = &search->candidates[search->scored_count + index];
    dn_reservoir reservoir = {1, {*search->array}};
    dn_device_array *array = reservoir.arrays;
    apply_candidate(c, search->is_fixed, array);
    const double slot_fraction = (double)search->slot_count / (double)array->slot_count;
    array->step_duration *= slot_fraction; /* the pulses keep their duration */
    array->step_bounds.maximum *= slot_fraction;
    array->slot_count = search->slot_count;
    array->node_count = search->node_count;
    array->read_count = 1;
    array->read_line_count = 0;
    c->loss = array->low_level == array->high_level ? INFINITY
              : c->reset_duty_cycle > 0             ? search->reset_penalty
                                                    : 1;
    for (size_t i = 0; i < search->probe_count && isfinite(c->loss); i++) {
        double loss = INFINITY;
        const dn_status status = score_probe(search, reservoir, &search->probes[i], &loss, err);
        if (status != DN_OK && status != DN_ERR_DIVERGED)
            return status;
        c->loss *= loss;
    }
    return DN_OK;
}

/* Ignores a candidate that differs from an earlier one only in fixed members. */
static void add_candidate(drive_search *search, drive_candidate c) {
    const bool *is_fixed = search->is_fixed;
    c.step = is_fixed[DN_HYPERPARAMETER_STEP] ? 0 : fmin(1, fmax(0, c.step));
    c.low = is_fixed[DN_HYPERPARAMETER_LOW] ? 0 : c.low;
    c.high = is_fixed[DN_HYPERPARAMETER_HIGH] ? 1 : c.high;
    c.coupling_gain = is_fixed[DN_HYPERPARAMETER_COUPLING] ? 0 : c.coupling_gain;
    for (const drive_candidate *other = search->candidates;
         other < search->candidates + search->candidate_count; other++)
        if (other->step == c.step && other->low == c.low && other->high == c.high &&
            other->swing == c.swing && other->coupling_gain == c.coupling_gain &&
            other->input_gain == c.input_gain && other->reset_duty_cycle == c.reset_duty_cycle &&
            other->reset_level == c.reset_level)
            return;
    search->candidates[search->candidate_count++] = c;
}

static void add_coarse_drives(drive_search *search, drive_candidate c) {
    static const drive_candidate ranges[] = {{0, 1, 0.8}, {0.5, 1, 0.6}, {0, 0.5, 0.6}};
    for (const drive_candidate *range = ranges; range < ranges + DN_ARRAY_LENGTH(ranges); range++)
        for (int step = 0; step <= STEP_DIVISIONS; step++)
            add_candidate(search, (drive_candidate){range->low, range->high, range->swing,
                                                    (double)step / STEP_DIVISIONS, c.coupling_gain,
                                                    c.input_gain});
}

/* Short pulses switch gradually, and leave a long interval for the reset. */
static void add_reset_drives(drive_search *search, drive_candidate c) {
    enum { PULSE_COUNT = 4 };
    c.low = 0;
    c.high = 1;
    c.reset_duty_cycle = 0.03;
    c.coupling_gain = 0.3;
    c.input_gain = 0.7;
    for (int step = 0;
         search->allows_reset && search->array->encoding == DN_ENCODE_COUPLED && step < PULSE_COUNT;
         step++)
        for (int end = 0; end < 2; end++) {
            c.reset_level = end;
            c.step = (double)step / PULSE_COUNT;
            add_candidate(search, c);
        }
}

/* Separate nodes get pulses in one half of the range, and a weaker reset in the other. */
static void add_partial_resets(drive_search *search, drive_candidate c) {
    enum { PULSE_COUNT = 4 };
    static const drive_candidate ranges[] = {{0.6, 1, .reset_level = 0.1},
                                             {0.6, 1, .reset_level = 0.3},
                                             {0, 0.4, .reset_level = 0.7},
                                             {0, 0.4, .reset_level = 0.9}};
    if (!search->allows_reset || search->array->encoding == DN_ENCODE_COUPLED)
        return;
    c.swing = 0.6;
    c.reset_duty_cycle = 0.5;
    for (const drive_candidate *range = ranges; range < ranges + DN_ARRAY_LENGTH(ranges); range++)
        for (int step = 0; step < PULSE_COUNT; step++) {
            c.low = range->low;
            c.high = range->high;
            c.reset_level = range->reset_level;
            c.step = (double)step / PULSE_COUNT;
            add_candidate(search, c);
        }
}

static void add_reset_levels(drive_search *search, drive_candidate c) {
    enum { DIVISIONS = 2 * LEVEL_DIVISIONS };
    for (int i = 0; c.reset_duty_cycle > 0 && search->array->encoding != DN_ENCODE_COUPLED &&
                    !search->is_fixed[DN_HYPERPARAMETER_REST] && i <= DIVISIONS;
         i++) {
        c.reset_level = (double)i / DIVISIONS;
        add_candidate(search, c);
    }
}

static void add_reset_durations(drive_search *search, drive_candidate c) {
    static const double duty_cycles[] = {0.5, 0.15, 0.005};
    for (size_t i = 0; c.reset_duty_cycle > 0 && i < DN_ARRAY_LENGTH(duty_cycles); i++) {
        c.reset_duty_cycle = duty_cycles[i];
        add_candidate(search, c);
    }
}

static void add_level_ranges(drive_search *search, drive_candidate c) {
    for (int low = 0; low < LEVEL_DIVISIONS; low++)
        for (int high = low + 1; high <= LEVEL_DIVISIONS; high++) {
            c.low = (double)low / LEVEL_DIVISIONS;
            c.high = (double)high / LEVEL_DIVISIONS;
            add_candidate(search, c);
        }
}

/* A steep device is nearly linear only over a narrow range. Its best step may then differ too. */
static void add_narrow_ranges(drive_search *search, drive_candidate c) {
    enum { RANGE_COUNT = 2 * LEVEL_DIVISIONS };
    for (int i = 0; search->array->encoding == DN_ENCODE_COUPLED && i < RANGE_COUNT; i++) {
        c.low = (double)i / RANGE_COUNT;
        c.high = (double)(i + 1) / RANGE_COUNT;
        c.coupling_gain = 0.8;
        c.input_gain = 0.25;
        add_candidate(search, c);
        drive_candidate slowest = c;
        slowest.step = 1;
        add_candidate(search, slowest);
    }
}

static void add_swings(drive_search *search, drive_candidate c) {
    static const double swings[] = {0.25, 0.4, 0.6, 0.8, 0.9};
    for (size_t i = 0; search->array->offsets.count &&
                       !search->is_fixed[DN_HYPERPARAMETER_OFFSET] && i < DN_ARRAY_LENGTH(swings);
         i++) {
        c.swing = swings[i];
        add_candidate(search, c);
    }
}

static void add_gains(drive_search *search, drive_candidate c) {
    static const double coupling_gains[] = {0.3, 0.6, 0.9}, input_gains[] = {0.07, 0.25, 0.7};
    for (size_t i = 0;
         search->array->encoding == DN_ENCODE_COUPLED && i < DN_ARRAY_LENGTH(coupling_gains); i++)
        for (size_t j = 0; j < DN_ARRAY_LENGTH(input_gains); j++) {
            c.coupling_gain = coupling_gains[i];
            c.input_gain = input_gains[j];
            add_candidate(search, c);
        }
}

/* The best drive with a reset gets its own gains before it is compared with the others. */
static void add_reset_gains(drive_search *search, drive_candidate c) {
    c.loss = INFINITY;
    for (size_t i = 0; i < search->scored_count; i++)
        if (search->candidates[i].reset_duty_cycle > 0 && search->candidates[i].loss < c.loss)
            c = search->candidates[i];
    if (isfinite(c.loss))
        add_gains(search, c);
}

static void add_nearby_steps(drive_search *search, drive_candidate c) {
    static const double shifts[] = {-1, -0.33, 0.33, 1};
    const double centre = c.step;
    for (size_t i = 0; i < DN_ARRAY_LENGTH(shifts); i++) {
        c.step = centre + shifts[i] / STEP_DIVISIONS;
        add_candidate(search, c);
    }
}

/* Leaves `array` unchanged if no candidate has a finite loss. */
static dn_status run_search(drive_search *search, dn_device_array *array, dn_error *err) {
    static void (*const stages[])(drive_search *, drive_candidate) = {
        add_coarse_drives, add_partial_resets,  add_reset_levels, add_gains,  add_level_ranges,
        add_narrow_ranges, add_reset_drives,    add_reset_gains,  add_swings, add_gains,
        add_nearby_steps,  add_reset_durations, add_reset_levels};
    search->best =
        (drive_candidate){0, 1, 0.5, 0, array->coupling_gain, array->input_gain, .loss = INFINITY};
    for (size_t stage = 0; stage < DN_ARRAY_LENGTH(stages); stage++) {
        search->scored_count = search->candidate_count;
        stages[stage](search, search->best);
        DN_TRY(dn_run_parallel(score_candidate, search,
                               search->candidate_count - search->scored_count, 0, err));
        for (size_t i = search->scored_count; i < search->candidate_count; i++)
            if (search->candidates[i].loss < search->best.loss)
                search->best = search->candidates[i];
    }
    if (isfinite(search->best.loss))
        apply_candidate(&search->best, search->is_fixed, array);
    return DN_OK;
}

/* Gives `probe`, whose channel_count, output_count and row_count are set, one zeroed sequence. */
static dn_status allocate_probe(dn_task_dataset *probe, dn_arena *arena, dn_error *err) {
    const dn_input_sequence sequence = {
        probe->row_count, 0, DN_NEW(arena, double, probe->row_count * probe->channel_count)};
    probe->sequence_count = probe->fold_count = 1;
    probe->sequences = dn_arena_copy(arena, &sequence, 1, sizeof sequence);
    probe->targets = DN_NEW(arena, double, probe->row_count * probe->output_count);
    probe->roles = DN_NEW(arena, unsigned char, probe->row_count);
    return arena->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

/* Uniform noise through two low-pass filters that each retain `smoothing` of their last output. */
static dn_status create_random_probe(dn_task_dataset *probe, double smoothing, dn_arena *arena,
                                     dn_error *err) {
    enum { STEP_COUNT = 460 };
    static const dn_legendre_term terms[] = {{1, {1}},    {1, {2}},    {1, {3}},   {1, {4}},
                                             {1, {5}},    {1, {6}},    {1, {8}},   {1, {10}},
                                             {2, {0, 1}}, {2, {1, 1}}, {2, {1, 2}}};
    *probe = (dn_task_dataset){
        .channel_count = 1, .output_count = DN_ARRAY_LENGTH(terms), .row_count = STEP_COUNT};
    DN_TRY(allocate_probe(probe, arena, err));
    dn_random random = dn_create_reservoir_random_stream(0, DN_RANDOM_TUNING, 1);
    double *inputs = probe->sequences->inputs, filtered[2] = {0}, peak = 0;
    for (size_t k = 0; k < STEP_COUNT; k++) {
        filtered[0] = smoothing * filtered[0] + 2 * dn_random_draw_uniform(&random) - 1;
        inputs[k] = filtered[1] = smoothing * filtered[1] + filtered[0];
        peak = fmax(peak, fabs(inputs[k]));
    }
    for (size_t k = 0; k < STEP_COUNT; k++) {
        inputs[k] /= peak;
        probe->roles[k] = k < WASHOUT ? DN_ROW_UNUSED : DN_ROW_TRAINING;
        for (size_t i = 0; i < probe->output_count; i++)
            probe->targets[k * probe->output_count + i] =
                dn_evaluate_legendre_term(&terms[i], inputs, k);
    }
    split_probe(probe);
    return DN_OK;
}

/* One probe is white noise, and the other varies over about ten steps, as measured series do. */
dn_status dn_search_default_drive(dn_device_array *array, const bool *is_fixed, dn_error *err) {
    enum { MAX_FEATURES = 16 };
    DN_SCOPED_ARENA(scratch);
    drive_search search = {
        array,
        is_fixed,
        .input_ranges = &(dn_value_range){-1, 1},
        .probe_count = 2,
        .allows_reset = !is_fixed[DN_HYPERPARAMETER_DUTY] && !is_fixed[DN_HYPERPARAMETER_LOW] &&
                        !is_fixed[DN_HYPERPARAMETER_HIGH] && array->encoding != DN_ENCODE_COUPLED,
        .reset_penalty = default_reset_penalty};
    search.slot_count = array->slot_count < MAX_FEATURES / 2 ? array->slot_count : MAX_FEATURES / 2;
    search.node_count =
        (size_t)fmin((double)array->node_count, MAX_FEATURES / (double)search.slot_count);
    DN_TRY(create_random_probe(&search.probes[0], 0, &scratch, err));
    DN_TRY(create_random_probe(&search.probes[1], 0.7, &scratch, err));
    return run_search(&search, array, err);
}

/* The probe joins the sequences, whose first rows are a washout anyway. */
dn_status dn_search_task_drive(dn_device_array *array, const bool *is_fixed,
                               const dn_task_dataset *dataset, const dn_value_range *input_ranges,
                               dn_progress_tracker *tracker, double *loss, dn_error *err) {
    enum { BASE_STEP_COUNT = 800, STEPS_PER_FEATURE = 4 };
    DN_SCOPED_ARENA(scratch);
    drive_search search = {array,
                           is_fixed,
                           array->node_count,
                           array->slot_count,
                           input_ranges,
                           tracker,
                           .probe_count = 1,
                           .allows_reset =
                               !is_fixed[DN_HYPERPARAMETER_DUTY] && !array->is_memoryless,
                           .reset_penalty = training_reset_penalty};
    *loss = INFINITY;
    size_t row_count = BASE_STEP_COUNT + STEPS_PER_FEATURE * array->node_count * array->slot_count;
    row_count = row_count < dataset->row_count ? row_count : dataset->row_count;
    while (row_count > 0 && dataset->roles[row_count - 1] != DN_ROW_TRAINING)
        row_count--;
    if (row_count < find_first_aging_step(row_count) + AGING_STEPS + 2 * WASHOUT)
        return DN_OK;
    dn_task_dataset *probe = search.probes;
    *probe = (dn_task_dataset){.predicts_increments = dataset->predicts_increments,
                               .channel_count = dataset->channel_count,
                               .output_count = dataset->output_count,
                               .row_count = row_count};
    DN_TRY(allocate_probe(probe, &scratch, err));
    memcpy(probe->targets, dataset->targets, row_count * dataset->output_count * sizeof(double));
    memcpy(probe->roles, dataset->roles, row_count);
    for (size_t row = 0, index = 0; row < row_count; row += dataset->sequences[index++].length)
        memcpy(probe->sequences->inputs + row * dataset->channel_count,
               dataset->sequences[index].inputs,
               (size_t)fmin((double)dataset->sequences[index].length, (double)(row_count - row)) *
                   dataset->channel_count * sizeof(double));
    split_probe(probe);
    DN_TRY(run_search(&search, array, err));
    *loss = search.best.loss / (search.best.reset_duty_cycle > 0 ? search.reset_penalty : 1);
    return DN_OK;
}
