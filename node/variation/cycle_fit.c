/* cycle_fit.c: finding the half cycles, and estimating the latents of each. */
#include "node/variation/cycle_fit.h"

#include "dynode/error.h"
#include "model/latent_model.h"
#include "node/variation/calibration.h"
#include "node/variation/copula.h"

#include <math.h>
#include <string.h>

enum { MIN_CYCLE_COUNT = 8, MAX_HALF_CYCLE_COUNT = 2000, MAX_DEVICE_COUNT = 32, BIN_COUNT = 50 };
static const double DRIVE_DEVIATION = 0.15, GAIN_DEVIATION = 0.5; /* of the priors */
/* A threshold is THRESHOLD_MARGIN of the drive below which ONSET_FRACTION of the switching occurs,
 * and at least MIN_THRESHOLD of the peak. */
static const double ONSET_FRACTION = 0.05, THRESHOLD_MARGIN = 0.8, MIN_THRESHOLD = 0.2;

typedef struct {
    dn_model *model;
    const dn_training_data *data;
    dn_training_context rollout; /* of the typical cycle, over all segments */
    dn_latent_group *groups;     /* one for each half cycle */
    dn_half_cycle *halves;
    size_t *segment_indices; /* of the segment that contains each half cycle */
    size_t count;
    dn_arena arena;
} cycle_fit;

static void free_cycle_fit(cycle_fit *f) {
    dn_training_context_free(&f->rollout);
    dn_arena_free(&f->arena);
}

static const double *get_state(const cycle_fit *f, size_t sample) {
    return f->rollout.states +
           f->rollout.step_table.sample_rows[sample] * f->model->info.state_count;
}

/* A magnitude, for a drive of this sign. */
static double select_threshold(const cycle_fit *f, double sign) {
    const dn_segment_list segments = f->data->segments;
    const double peak = dn_find_peak_drive(&f->model->variation.drive, segments, sign);
    double changes[BIN_COUNT + 1] = {0}, total = 0;
    for (size_t p = 0, sample = 0; p < segments.count; p++)
        for (size_t k = 0; k < segments.items[p].trace.length; k++, sample++) {
            const double drive =
                sign * dn_get_drive(&f->model->variation.drive, &segments.items[p].trace, k);
            for (size_t i = 0; k > 0 && drive > 0 && i < f->model->info.state_count; i++) {
                const double change = fabs(get_state(f, sample)[i] - get_state(f, sample - 1)[i]);
                changes[(size_t)(BIN_COUNT * drive / peak)] += change;
                total += change;
            }
        }
    size_t bin = 0;
    for (double sum = changes[0]; bin < BIN_COUNT && sum < ONSET_FRACTION * total;)
        sum += changes[++bin];
    return peak * fmax(THRESHOLD_MARGIN * (double)bin / BIN_COUNT, MIN_THRESHOLD);
}

static void append_half_cycle(cycle_fit *f, size_t segment_index, size_t first_sample, size_t start,
                              size_t end, int half) {
    dn_segment *segment = DN_NEW(&f->arena, dn_segment, 1);
    if (!segment || f->count == MAX_HALF_CYCLE_COUNT)
        return;
    *segment = dn_segment_slice(&f->data->segments.items[segment_index], start, end - start);
    f->groups[f->count] =
        (dn_latent_group){{segment, 1},
                          dn_arena_copy(&f->arena, get_state(f, first_sample + start),
                                        f->model->info.state_count, sizeof(double))};
    f->segment_indices[f->count] = segment_index;
    f->halves[f->count++].half = half;
}

/* A half cycle starts at the last sample at rest before its threshold, and lasts until the next
 * starts. A unipolar drive has only forward ones. One that a trace cuts short is left out. */
static void find_half_cycles(cycle_fit *f, const double thresholds[2]) {
    const bool is_bipolar = f->model->variation.drive.is_bipolar;
    for (size_t p = 0, first_sample = 0; p < f->data->segments.count; p++) {
        const dn_trace *trace = &f->data->segments.items[p].trace;
        size_t start = 0, rest[2] = {0};
        int current = -1;
        bool is_complete = false;
        for (size_t k = 0; k < trace->length; k++) {
            const double drive = dn_get_drive(&f->model->variation.drive, trace, k);
            const int half = drive > thresholds[0] ? 0 : drive < thresholds[1] ? 1 : -1;
            rest[0] = drive <= fmax(thresholds[1], 0) ? k : rest[0];
            rest[1] = drive >= 0 ? k : rest[1];
            if (half >= 0 && half != current && (is_bipolar || half == 0)) {
                if (is_complete && rest[half] > start)
                    append_half_cycle(f, p, first_sample, start, rest[half] + 1,
                                      is_bipolar ? current : 0);
                start = rest[half];
                is_complete = true;
            }
            current = half >= 0 ? half : current;
        }
        const double last = dn_get_drive(&f->model->variation.drive, trace, trace->length - 1);
        if (is_complete && last <= thresholds[0] && (!is_bipolar || last >= thresholds[1]))
            append_half_cycle(f, p, first_sample, start, trace->length, is_bipolar ? current : 0);
        first_sample += trace->length;
    }
}

/* The level saturates near the states in which half cycles start, so that redrawing the gain of the
 * opposite state does not change the output. */
static void select_level(cycle_fit *f) {
    const size_t state_count = f->model->info.state_count;
    const double margin = 0.3;
    double ends[2][DN_MAX_LEVEL_STATES] = {0}, counts[2] = {0}, square_sum = 0;
    for (size_t h = 0; h < f->count; h++) {
        const int half = f->halves[h].half;
        counts[half]++;
        for (size_t i = 0; i < state_count; i++)
            ends[half][i] += (f->groups[h].initial_states[i] - ends[half][i]) / counts[half];
    }
    for (size_t i = 0; i < state_count; i++) {
        const dn_state_info *state = &f->model->states[i];
        if (counts[1] == 0)
            ends[1][i] =
                2 * ends[0][i] < state->minimum + state->maximum ? state->maximum : state->minimum;
        square_sum += pow(ends[1][i] - ends[0][i], 2);
    }
    dn_level_definition *level = &f->model->variation.cycles.level;
    *level = (dn_level_definition){-margin / (1 - 2 * margin)};
    for (size_t i = 0; i < state_count; i++) {
        level->weights[i] = (ends[1][i] - ends[0][i]) / ((1 - 2 * margin) * fmax(square_sum, 1e-6));
        level->offset -= level->weights[i] * ends[0][i];
    }
}

/* For half cycles [first, end), which belong to `device`. */
static dn_status estimate_half_cycles(cycle_fit *f, const dn_model *device, size_t first,
                                      size_t end, const dn_fit_options *options, dn_error *err) {
    dn_device_distribution prior = {f->model->variation.cycles.level};
    for (int i = 0; i < DN_CYCLE_LATENT_COUNT; i++)
        prior.factor[i][i] = i % 2 ? GAIN_DEVIATION : DRIVE_DEVIATION;
    DN_SCOPED_MODEL instance = NULL;
    DN_TRY(dn_create_instance_model(device, &prior, NULL, &instance, err));
    DN_TRY(dn_estimate_separately(&(dn_latent_problem){instance, f->groups + first, end - first, 25,
                                                       .use_held_out = true, .options = options,
                                                       .progress_fraction = 1},
                                  err));
    for (size_t h = first; h < end; h++) {
        const int index = 2 * f->halves[h].half;
        for (int i = 0; i < 2; i++)
            f->halves[h].latents[i] = prior.factor[i][i] * f->groups[h].scores[index + i];
    }
    return DN_OK;
}

static dn_status estimate_population(cycle_fit *f, const dn_latent_group *devices,
                                     size_t device_count, const dn_fit_options *options,
                                     dn_error *err) {
    const dn_device_distribution *distribution = &f->model->variation.devices;
    size_t end = 0;
    for (size_t d = 0; d < device_count && d < MAX_DEVICE_COUNT; d++) {
        const size_t first = end;
        while (end < f->count && options->device_indices[f->segment_indices[end]] == d)
            end++;
        double latents[DN_DEVICE_LATENT_COUNT];
        dn_compute_latents(distribution, devices[d].scores, latents);
        DN_SCOPED_MODEL device = NULL;
        DN_TRY(dn_create_device_model(f->model, distribution, latents, &device, err));
        DN_TRY(estimate_half_cycles(f, device, first, end, options, err));
    }
    f->count = end;
    return DN_OK;
}

static double compute_read_noise(cycle_fit *f) {
    double *variances = DN_NEW(&f->arena, double, f->count);
    if (!variances || f->model->charge.width) /* noise on a current would not conserve charge */
        return 0;
    for (size_t h = 0; h < f->count; h++)
        variances[h] = f->groups[h].noise_variance;
    return sqrt(fmax(dn_compute_quantile(variances, f->count, 0.5), 0));
}

dn_status dn_fit_cycle_process(dn_model *model, const dn_training_data *data,
                               const dn_traces *traces, const dn_latent_group *devices,
                               size_t device_count, const dn_fit_options *options, dn_error *err) {
    const char *sources = data->info.provenance.source_names;
    if (model->info.state_count == 0 || model->system.stepper != DN_STEPPER_EXPONENTIAL)
        return dn_fail(err, DN_ERR_DATA,
                       "%s: options.is_stochastic requires switching or relaxing states, but the "
                       "best model is '%s'",
                       sources, model->info.description);
    __attribute__((cleanup(free_cycle_fit))) cycle_fit f = {model, data};
    dn_variation_record *variation = &model->variation;
    variation->drive = dn_select_drive(data);
    DN_TRY(dn_training_context_init(&f.rollout, model, data->segments, true, err));
    f.groups = DN_NEW(&f.arena, dn_latent_group, MAX_HALF_CYCLE_COUNT);
    f.halves = DN_NEW(&f.arena, dn_half_cycle, MAX_HALF_CYCLE_COUNT);
    f.segment_indices = DN_NEW(&f.arena, size_t, MAX_HALF_CYCLE_COUNT);
    if (f.arena.failed)
        return dn_fail_out_of_memory(err);
    dn_training_evaluate(&f.rollout);
    double thresholds[2] = {select_threshold(&f, 1)};
    thresholds[1] = variation->drive.is_bipolar ? -select_threshold(&f, -1) : thresholds[0] / 2;
    find_half_cycles(&f, thresholds);
    if (f.arena.failed)
        return dn_fail_out_of_memory(err);
    select_level(&f);
    DN_TRY(devices ? estimate_population(&f, devices, device_count, options, err)
                   : estimate_half_cycles(&f, model, 0, f.count, options, err));
    size_t counts[2] = {0};
    for (size_t h = 0; h < f.count; h++)
        counts[f.halves[h].half]++;
    const size_t cycle_count =
        variation->drive.is_bipolar && counts[1] < counts[0] ? counts[1] : counts[0];
    if (cycle_count < MIN_CYCLE_COUNT)
        return dn_fail(err, DN_ERR_DATA,
                       "%s: options.is_stochastic requires at least %d switching cycles; found %zu",
                       sources, MIN_CYCLE_COUNT, cycle_count);
    variation->info.cycle_count = cycle_count;
    variation->info.read_noise = compute_read_noise(&f);
    for (int half = 0; half < 2; half++)
        variation->info.cycle_thresholds[half] = variation->drive.polarity * thresholds[half];
    DN_TRY(dn_fit_copula(f.halves, f.count, &variation->cycles, err));
    /* The features of a population also spread by device. */
    return devices ? DN_OK : dn_calibrate_quantiles(model, data, traces, options, err);
}
