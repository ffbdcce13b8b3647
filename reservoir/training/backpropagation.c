/* backpropagation.c: the forward pass stores each pulse's arguments, and the reverse pass
 * recomputes the pulse from them. */
#include "reservoir/training/backpropagation.h"

#include "dynode/error.h"
#include "reservoir/engine/device_array.h"
#include "reservoir/engine/encoder.h"

#include <cblas.h>
#include <string.h>

enum { MAX_BLOCK_LANES = 256, NOISE_TABLE_SIZE = 1 << 16 };

static size_t divide_rounding_up(size_t dividend, size_t divisor) {
    return (dividend + divisor - 1) / divisor;
}

static size_t count_pulses(const dn_training_batch *batch) {
    return batch->sampler.window_length * batch->array->slot_count;
}

static float *get_arguments(const dn_training_batch *batch, size_t pulse, size_t block,
                            size_t row) {
    const size_t row_count = DN_PULSE_STATE + batch->tape.state_count;
    return batch->arguments +
           ((pulse * batch->block_count + block) * row_count + row) * batch->tape.lane_count;
}

static float *get_node_arguments(const dn_training_batch *batch, size_t block) {
    return batch->node_arguments + block * DN_NODE_ROW_COUNT * batch->tape.lane_count;
}

static float *get_sources(const dn_training_batch *batch, size_t step, size_t window) {
    return batch->sources + (step * batch->sampler.window_count + window) * batch->source_count;
}

static float *get_previous_readings(const dn_training_batch *batch, size_t step, size_t window) {
    return get_sources(batch, step, window) + batch->coupling->channel_count + 1;
}

/* The offset of [step][window] in an array [step][window][feature]. */
static size_t get_feature_offset(const dn_training_batch *batch, size_t step, size_t window) {
    return (step * batch->sampler.window_count + window) * batch->coupling->feature_count;
}

dn_status dn_training_batch_init(dn_training_batch *batch, const dn_device_array *array,
                                 const dn_coupling *coupling, const dn_task_dataset *dataset,
                                 uint64_t seed, dn_arena *arena, dn_error *err) {
    *batch =
        (dn_training_batch){array, coupling, .source_count = dn_coupling_count_sources(coupling)};
    const size_t feature_count = coupling->feature_count;
    DN_TRY(dn_window_sampler_init(&batch->sampler, dataset, feature_count, seed, arena, err));
    const size_t window_count = batch->sampler.window_count,
                 row_count = window_count * batch->sampler.window_length;
    batch->lane_count = window_count * array->node_count;
    batch->block_count = divide_rounding_up(batch->lane_count, MAX_BLOCK_LANES);
    const size_t block_size =
        divide_rounding_up(batch->lane_count, batch->block_count * DN_PROBE_NODES) * DN_PROBE_NODES;
    DN_TRY(
        dn_pulse_tape_init(&batch->tape, array, coupling->reading_range, block_size, arena, err));
    const size_t padded_count = batch->block_count * block_size,
                 state_count = batch->tape.state_count;
    batch->loss = dn_readout_loss_create(feature_count, dataset->output_count, row_count, arena);
    batch->target_scales = dn_compute_target_variances(dataset, arena);
    batch->weights = DN_NEW(arena, float, batch->source_count *feature_count);
    batch->weight_gradient = DN_NEW(arena, float, batch->source_count *feature_count);
    batch->sources = DN_NEW(arena, float, (row_count + window_count) * batch->source_count);
    batch->activations = DN_NEW(arena, float, row_count *feature_count);
    batch->reading_gradient = DN_NEW(arena, float, row_count *feature_count);
    batch->arguments = DN_NEW(
        arena, float, (count_pulses(batch) + 1) * (DN_PULSE_STATE + state_count) * padded_count);
    batch->node_arguments = DN_NEW(arena, float, DN_NODE_ROW_COUNT *padded_count);
    batch->seeds = DN_NEW(arena, float, (1 + state_count) * padded_count);
    batch->lane_values = DN_NEW(arena, float, padded_count);
    batch->noise_table = DN_NEW(arena, float, NOISE_TABLE_SIZE + block_size);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    for (size_t i = 0; i < dataset->output_count; i++)
        batch->target_scales[i] =
            batch->target_scales[i] > 0 ? 1 / sqrt(batch->target_scales[i]) : 0;
    for (size_t i = 0; i < NOISE_TABLE_SIZE + block_size; i++)
        batch->noise_table[i] = (float)dn_random_draw_normal(&batch->sampler.random);
    return DN_OK;
}

static void load_window_inputs(const dn_training_batch *batch, size_t index) {
    const dn_training_window *window = &batch->sampler.windows[index];
    const size_t channel_count = batch->coupling->channel_count;
    for (size_t step = 0; step < batch->sampler.window_length; step++) {
        float *sources = get_sources(batch, step, index);
        for (size_t c = 0; c < channel_count; c++)
            sources[c] =
                step >= window->length
                    ? 0
                    : (float)(2 * dn_normalize_input(
                                      batch->sampler.dataset,
                                      window->sequence
                                          ->inputs[(window->first_step + step) * channel_count + c],
                                      batch->coupling->input_ranges[c]) -
                              1);
        sources[channel_count] = 1;
    }
    float *readings = get_previous_readings(batch, 0, index);
    const float *last_readings = get_previous_readings(batch, batch->sampler.window_length, index);
    for (size_t i = 0; i < batch->coupling->feature_count; i++)
        readings[i] = window->age ? last_readings[i] : 0;
}

void dn_training_batch_advance(dn_training_batch *batch) {
    const size_t block_size = batch->tape.lane_count, node_count = batch->array->node_count;
    dn_window_sampler_advance(&batch->sampler, batch->has_diverged);
    batch->batch_seed = dn_random_draw_bits(&batch->sampler.random);
    for (size_t i = 0; i < batch->sampler.window_count; i++)
        load_window_inputs(batch, i);
    const dn_pulse_tape *tape = &batch->tape;
    dn_random random = dn_create_reservoir_random_stream(batch->batch_seed, DN_RANDOM_TRAINING, 0);
    for (size_t node = 0; node < node_count; node++) {
        const double *rest_state =
            tape->rest_states +
            dn_random_draw_index(&random, tape->device_count) * tape->state_count;
        for (size_t lane = node; lane < batch->block_count * block_size; lane += node_count) {
            const bool is_continued = lane < batch->lane_count && !batch->array->is_memoryless &&
                                      batch->sampler.windows[lane / node_count].age > 0;
            float *state =
                get_arguments(batch, 0, lane / block_size, DN_PULSE_STATE) + lane % block_size;
            const float *final_state =
                get_arguments(batch, count_pulses(batch), lane / block_size, DN_PULSE_STATE) +
                lane % block_size;
            for (size_t i = 0; i < tape->state_count; i++)
                state[i * block_size] = is_continued && i < tape->first_drawn_state
                                            ? final_state[i * block_size]
                                            : (float)rest_state[i];
        }
    }
}

/* All windows share one draw of the devices, because they share one readout. Padding lanes repeat
 * the nodes too. */
static void set_node_arguments(const dn_training_batch *batch, const double *parameters) {
    const dn_device_array *array = batch->array;
    const size_t block_size = batch->tape.lane_count;
    const double period = exp(parameters[DN_PARAMETER_LOG_STEP]) / (double)array->slot_count,
                 duty_cycle = exp(parameters[DN_PARAMETER_LOG_DUTY]);
    for (size_t node = 0; node < array->node_count; node++) {
        const dn_node_parameters instance =
            dn_device_array_draw_node(array, node, batch->batch_seed);
        for (size_t lane = node; lane < batch->block_count * block_size;
             lane += array->node_count) {
            float *arguments = get_node_arguments(batch, lane / block_size) + lane % block_size;
            arguments[DN_NODE_GAIN * block_size] = (float)instance.gain;
            arguments[DN_NODE_OFFSET * block_size] = (float)instance.offset;
            arguments[DN_NODE_LEVEL_SCALE * block_size] = (float)instance.level_scale;
            arguments[DN_NODE_ON_DURATION * block_size] =
                (float)(period * duty_cycle / instance.time_scale);
            arguments[DN_NODE_REST_DURATION * block_size] =
                (float)(period * (1 - duty_cycle) / instance.time_scale);
        }
    }
}

/* These copy the nodes of one slot between lane_values and matrix[window][stride]. */
static void gather_lanes(const dn_training_batch *batch, const float *matrix, size_t stride) {
    const size_t node_count = batch->array->node_count;
    for (size_t window = 0; window < batch->sampler.window_count; window++)
        memcpy(batch->lane_values + window * node_count, matrix + window * stride,
               node_count * sizeof(float));
    for (size_t lane = batch->lane_count; lane < batch->block_count * batch->tape.lane_count;
         lane++)
        batch->lane_values[lane] = 0;
}

static void scatter_lanes(const dn_training_batch *batch, float *matrix, size_t stride) {
    const size_t node_count = batch->array->node_count;
    for (size_t window = 0; window < batch->sampler.window_count; window++)
        memcpy(matrix + window * stride, batch->lane_values + window * node_count,
               node_count * sizeof(float));
}

static void quantize_lanes(const dn_training_batch *batch) {
    float *values = batch->lane_values;
    const size_t count = batch->lane_count, bits = batch->array->converter_bits;
    for (size_t lane = 0; bits && lane < count; lane++)
        values[lane] = (float)dn_quantize(values[lane], bits);
    for (size_t lane = 0; lane < count; lane++) {
        const float limited = values[lane] < 1 ? values[lane] : 1;
        values[lane] = limited > -1 ? limited : -1;
    }
}

/* Replaces the activations in lane_values by the readings. */
static void run_pulse(dn_training_batch *batch, size_t pulse, dn_random *random) {
    const size_t block_size = batch->tape.lane_count, row_size = block_size * sizeof(float);
    quantize_lanes(batch);
    for (size_t block = 0; block < batch->block_count; block++) {
        float *arguments = get_arguments(batch, pulse, block, 0),
              *next = get_arguments(batch, pulse + 1, block, 0);
        float *values = batch->lane_values + block * block_size;
        memcpy(arguments + DN_PULSE_ACTIVATION * block_size, values, row_size);
        memcpy(arguments + DN_PULSE_NOISE * block_size,
               batch->noise_table + dn_random_draw_index(random, NOISE_TABLE_SIZE), row_size);
        const float *results =
            dn_pulse_tape_run(&batch->tape, get_node_arguments(batch, block), arguments);
        memcpy(values, results, row_size);

        memcpy(next + DN_PULSE_STATE * block_size,
               batch->array->is_memoryless ? arguments + DN_PULSE_STATE * block_size
                                           : results + block_size,
               batch->tape.state_count * row_size);
    }
    if (batch->array->converter_bits)
        quantize_lanes(batch);
}

static void run_forward(dn_training_batch *batch) {
    const size_t feature_count = batch->coupling->feature_count,
                 slot_count = batch->array->slot_count;
    dn_random random = dn_create_reservoir_random_stream(batch->batch_seed, DN_RANDOM_NOISE, 0);
    for (size_t step = 0; step < batch->sampler.window_length; step++) {
        float *activations = batch->activations + get_feature_offset(batch, step, 0);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)batch->sampler.window_count,
                    (int)feature_count, (int)batch->source_count, 1, get_sources(batch, step, 0),
                    (int)batch->source_count, batch->weights, (int)feature_count, 0, activations,
                    (int)feature_count);
        for (size_t slot = 0; slot < slot_count; slot++) {
            const size_t first = slot * batch->array->node_count;
            gather_lanes(batch, activations + first, feature_count);
            run_pulse(batch, step * slot_count + slot, &random);
            scatter_lanes(batch, get_previous_readings(batch, step + 1, 0) + first,
                          batch->source_count);
        }
    }
}

/* Fills reading_gradient with the direct effect of each reading on the loss. */
static double compute_loss(dn_training_batch *batch) {
    const dn_window_sampler *sampler = &batch->sampler;
    dn_readout_loss *loss = &batch->loss;
    const size_t feature_count = loss->feature_count, output_count = loss->output_count;
    loss->row_count = 0;
    for (size_t w = 0; w < sampler->window_count; w++)
        for (size_t step = 0; step < sampler->window_length; step++) {
            const dn_training_window *window = &sampler->windows[w];
            if (!dn_is_step_scored(sampler, window, step))
                continue;
            const float *readings = get_previous_readings(batch, step + 1, w);
            const double *targets =
                sampler->dataset->targets +
                (window->sequence->first_row + window->first_step + step) * output_count;
            for (size_t i = 0; i < feature_count; i++)
                loss->features[loss->row_count * feature_count + i] = readings[i];
            const double *inputs = window->sequence->inputs +
                                   (window->first_step + step) * batch->coupling->channel_count;
            for (size_t i = 0; i < output_count; i++)
                loss->targets[loss->row_count * output_count + i] =
                    (targets[i] - (sampler->dataset->predicts_increments ? inputs[i] : 0)) *
                    batch->target_scales[i];
            loss->row_count++;
        }
    const double value = dn_readout_loss_evaluate(loss);
    const double *row = loss->features;
    memset(batch->reading_gradient, 0,
           get_feature_offset(batch, sampler->window_length, 0) * sizeof(float));
    for (size_t w = 0; w < sampler->window_count; w++)
        for (size_t step = 0; step < sampler->window_length; step++) {
            if (!dn_is_step_scored(sampler, &sampler->windows[w], step))
                continue;
            float *gradient = batch->reading_gradient + get_feature_offset(batch, step, w);
            for (size_t i = 0; i < feature_count; i++)
                gradient[i] = (float)row[i];
            row += feature_count;
        }
    return value;
}

/* Replaces the gradient of the readings in lane_values by that of the limited activations, and adds
 * to sums[2] the gradients of the logarithms of the two durations. */
static void backpropagate_pulse(dn_training_batch *batch, size_t pulse, double *sums) {
    const size_t block_size = batch->tape.lane_count, state_count = batch->tape.state_count;
    for (size_t block = 0; block < batch->block_count; block++) {
        const float *node_arguments = get_node_arguments(batch, block);
        float *values = batch->lane_values + block * block_size,
              *seeds = batch->seeds + block * (1 + state_count) * block_size;
        memcpy(seeds, values, block_size * sizeof(float));
        const float *gradient = dn_pulse_tape_backpropagate(
            &batch->tape, node_arguments, get_arguments(batch, pulse, block, 0), seeds);
        memcpy(values, gradient + DN_GRADIENT_ACTIVATION * block_size, block_size * sizeof(float));
        for (size_t i = DN_NODE_ON_DURATION; i <= DN_NODE_REST_DURATION; i++)
            sums[i] += cblas_sdot((int)block_size, gradient + i * block_size, 1,
                                  node_arguments + i * block_size, 1);
        if (!batch->array->is_memoryless)
            memcpy(seeds + block_size, gradient + DN_GRADIENT_STATE * block_size,
                   state_count * block_size * sizeof(float));
    }
}

/* A value at or beyond the limit of its converter has no gradient. */
static void mask_saturated(float *restrict gradient, const float *restrict values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const float element = gradient[i];
        gradient[i] = fabsf(values[i]) < 1 ? element : 0;
    }
}

static void run_reverse(dn_training_batch *batch, double *duration_gradient) {
    const size_t feature_count = batch->coupling->feature_count,
                 slot_count = batch->array->slot_count;
    const size_t window_count = batch->sampler.window_count,
                 step_size = window_count * feature_count;
    const float *coupling_weights =
        batch->weights + (batch->coupling->channel_count + 1) * feature_count;
    memset(batch->seeds, 0,
           batch->block_count * (1 + batch->tape.state_count) * batch->tape.lane_count *
               sizeof(float));
    for (size_t step = batch->sampler.window_length; step-- > 0;) {
        float *gradient = batch->reading_gradient + step * step_size,
              *activations = batch->activations + step * step_size;
        for (size_t w = 0; batch->array->converter_bits && w < window_count; w++)
            mask_saturated(gradient + w * feature_count, get_previous_readings(batch, step + 1, w),
                           feature_count);
        for (size_t slot = slot_count; slot-- > 0;) {
            gather_lanes(batch, gradient + slot * batch->array->node_count, feature_count);
            backpropagate_pulse(batch, step * slot_count + slot, duration_gradient);
            scatter_lanes(batch, gradient + slot * batch->array->node_count, feature_count);
        }
        mask_saturated(gradient, activations, step_size);
        if (step > 0)
            cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)window_count,
                        (int)feature_count, (int)feature_count, 1, gradient, (int)feature_count,
                        coupling_weights, (int)feature_count, 1, gradient - step_size,
                        (int)feature_count);
    }
    cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)batch->source_count,
                (int)feature_count, (int)(batch->sampler.window_length * window_count), 1,
                batch->sources, (int)batch->source_count, batch->reading_gradient,
                (int)feature_count, 0, batch->weight_gradient, (int)feature_count);
}

double dn_training_batch_compute_gradient(dn_training_batch *batch, const double *parameters,
                                          double *gradient) {
    const size_t weight_count = batch->source_count * batch->coupling->feature_count;
    for (size_t i = 0; i < weight_count; i++)
        batch->weights[i] = (float)parameters[DN_PARAMETER_WEIGHTS + i];
    set_node_arguments(batch, parameters);
    run_forward(batch);
    batch->has_diverged =
        !isfinite(cblas_sasum((int)(batch->sampler.window_count * batch->source_count),
                              get_sources(batch, batch->sampler.window_length, 0), 1));
    const double loss = compute_loss(batch);
    if (isnan(loss))
        return loss;
    double durations[2] = {0};
    run_reverse(batch, durations);
    const double duty_cycle = exp(parameters[DN_PARAMETER_LOG_DUTY]);
    gradient[DN_PARAMETER_LOG_STEP] = durations[0] + durations[1];
    gradient[DN_PARAMETER_LOG_DUTY] =
        duty_cycle < 1 ? durations[0] - durations[1] * duty_cycle / (1 - duty_cycle) : 0;
    for (size_t i = 0; i < weight_count; i++)
        gradient[DN_PARAMETER_WEIGHTS + i] = batch->weight_gradient[i];
    return loss;
}

double dn_training_batch_estimate_cost(const dn_training_batch *batch) {
    const double row_count = (double)(batch->sampler.window_count * batch->sampler.window_length);
    const double feature_count = (double)batch->coupling->feature_count;
    return row_count * feature_count *
           (batch->tape.cost + 3 * (double)(batch->source_count + batch->loss.output_count));
}
