/* draw.c: drawing a device, the initial state of its cycle process, and read noise. */
#include "base/random.h"
#include "dynode/error.h"
#include "model/cycle_model.h"
#include "model/drawn_states.h"
#include "model/latent_model.h"
#include "model/seeded_normal.h"

#include <math.h>
#include <string.h>

/* A draw takes its initial scores from these counters and those below them; half cycles count up
 * from 0. */
enum { DEVICE_COUNTER = -1, CYCLE_COUNTER = DEVICE_COUNTER - DN_DEVICE_LATENT_COUNT / 2 };

const dn_variation_info *dn_model_describe_variation(const dn_model *model) {
    return &model->variation.info;
}

int dn_count_device_states(const dn_model *model) {
    const dn_variation_info *info = &model->variation.info;
    return (int)(info->has_latent_states ? info->first_latent_state
                 : info->has_seed_state  ? info->seed_state
                                         : model->info.state_count);
}

bool dn_is_constant_drawn_state(const dn_model *model, int state_index) {
    const dn_variation_info *info = &model->variation.info;
    return state_index >= dn_count_device_states(model) &&
           (!info->has_seed_state || (size_t)state_index <= info->seed_state);
}

static void draw_scores(uint64_t seed, int first_counter, double *scores, int count) {
    for (int i = 0; i < count; i += 2)
        dn_compute_normal_pair((int)(seed % DN_SEED_PERIOD), first_counter - i / 2, scores + i);
}

static dn_value record_scores(dn_graph *g, dn_value seed, int counter, int count) {
    dn_value scores = {0};
    for (; scores.width < count && !g->failed; counter--)
        scores = dn_record_concat_pair(
            g, scores, dn_record_normal_pair(g, seed, dn_record_constant(g, counter)));
    return scores;
}

void dn_model_draw_state(const dn_model *model, uint64_t seed, double *state, size_t stride) {
    const dn_variation_info *info = &model->variation.info;
    double scores[DN_DEVICE_LATENT_COUNT];
    for (size_t i = 0; i < model->info.state_count; i++)
        state[i * stride] = model->states[i].initial;
    if (info->has_latent_states) {
        draw_scores(seed, DEVICE_COUNTER, scores, DN_DEVICE_LATENT_COUNT);
        for (size_t i = 0; i < DN_DEVICE_LATENT_COUNT; i++)
            state[(info->first_latent_state + i) * stride] = scores[i];
    }
    if (!info->has_seed_state)
        return;
    state += info->seed_state * stride;
    state[DN_CYCLE_STATE_SEED * stride] = (double)(seed % DN_SEED_PERIOD);
    draw_scores(seed, CYCLE_COUNTER, scores, DN_CYCLE_LATENT_COUNT);
    for (size_t i = 0; i < DN_CYCLE_LATENT_COUNT; i++) {
        double sum = 0;
        for (size_t j = 0; j < DN_CYCLE_LATENT_COUNT; j++)
            sum += model->variation.cycles.initial_factor[i][j] * scores[j];
        state[(DN_CYCLE_STATE_SCORES + i) * stride] = sum;
        state[(DN_CYCLE_STATE_PREVIOUS_SCORES + i) * stride] = sum;
    }
}

dn_value dn_record_drawn_states(dn_graph *g, const dn_model *model, dn_value seed) {
    const dn_variation_record *variation = &model->variation;
    const dn_value device_scores = record_scores(
        g, seed, DEVICE_COUNTER, variation->info.has_latent_states ? DN_DEVICE_LATENT_COUNT : 0);
    if (!variation->info.has_seed_state)
        return device_scores;
    const dn_value scores = dn_record_matrix_product(
        g, (const double *)variation->cycles.initial_factor, DN_CYCLE_LATENT_COUNT,
        record_scores(g, seed, CYCLE_COUNTER, DN_CYCLE_LATENT_COUNT));
    const dn_value counter = dn_record_constant(g, 0);
    const dn_value parts[] = {device_scores, seed, counter, counter, scores, scores};
    return dn_record_concat(g, parts, DN_ARRAY_LENGTH(parts));
}

static dn_status draw_device(const dn_model *model, const dn_draw_options *options, dn_model **out,
                             dn_error *err) {
    const dn_device_distribution *devices = &model->variation.devices;
    if (!options->draw_device)
        return dn_model_copy(model, out, err);
    if (!options->is_per_instance) {
        double scores[DN_DEVICE_LATENT_COUNT], latents[DN_DEVICE_LATENT_COUNT];
        draw_scores(options->seed, DEVICE_COUNTER, scores, DN_DEVICE_LATENT_COUNT);
        dn_compute_latents(devices, scores, latents);
        return dn_create_device_model(model, devices, latents, out, err);
    }
    return dn_create_instance_model(model, devices, NULL, out, err);
}

dn_status dn_model_draw(const dn_model *model, const dn_draw_options *options, dn_model **out,
                        dn_error *err) {
    *out = NULL;
    const dn_variation_info *info = &model->variation.info;
    if (dn_has_drawn_states(model))
        return dn_fail(err, DN_ERR_ARG, "the model is already a result of dn_model_draw");
    if (options->draw_device && info->device_count == 0)
        return dn_fail(err, DN_ERR_ARG,
                       "options.draw_device requires a model that was fitted to a population");
    if (options->is_stochastic && info->cycle_count == 0)
        return dn_fail(err, DN_ERR_ARG,
                       "options.is_stochastic requires a model that was fitted with that option");
    DN_SCOPED_ARENA(arena);
    DN_SCOPED_MODEL result = NULL;
    DN_TRY(draw_device(model, options, &result, err));
    if (options->is_stochastic) {
        DN_SCOPED_MODEL device = dn_model_move(&result);
        DN_TRY(dn_create_cycle_model(device, &result, err));
    }
    double *state = DN_NEW(&arena, double, result->info.state_count);
    if (arena.failed)
        return dn_fail_out_of_memory(err);
    dn_model_draw_state(result, options->seed, state, 1);
    for (size_t i = model->info.state_count; i < result->info.state_count; i++) {
        result->states[i].initial = state[i];
        for (size_t k = 0; k < DN_MAX_TRAINING_INITIAL_STATES; k++)
            result->states[i].training_initial_values[k] = state[i];
    }
    /* The trained ranges are those of the typical device and cycle, which a draw leaves. */
    for (size_t i = 0;
         i < model->info.state_count && result->system.stepper == DN_STEPPER_EXPONENTIAL; i++) {
        result->states[i].minimum = -1;
        result->states[i].maximum = 1;
    }
    *out = dn_model_move(&result);
    return DN_OK;
}

/* The same for times that differ only by the rounding of a sum of steps. */
static uint64_t compute_time_key(double time) {
    int exponent;
    const double mantissa = frexp(time * (1 + 1e-9), &exponent);
    return ((uint64_t)exponent << 40) + (uint64_t)llround(ldexp(mantissa, 32));
}

void dn_add_read_noise(const dn_model *model, uint64_t seed, dn_traces *traces) {
    const size_t column = traces->signals.output_count - model->info.signals.output_count;
    for (size_t t = 0; t < traces->count; t++) {
        const dn_trace *trace = &traces->traces[t];
        dn_random keys = dn_random_create_stream(seed, t);
        const uint64_t key = dn_random_draw_bits(&keys);
        for (size_t k = 0; k < trace->length; k++) {
            dn_random random =
                dn_random_create_stream(key, trace->time ? compute_time_key(trace->time[k]) : k);
            trace->outputs[column][k] *=
                exp(model->variation.info.read_noise * dn_random_draw_normal(&random));
        }
    }
}
