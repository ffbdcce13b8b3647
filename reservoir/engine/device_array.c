/* device_array.c: separate devices, simulated in blocks of SIMD lanes. */
#include "reservoir/engine/device_array.h"

#include "dynode/error.h"
#include "dynode/physics.h"
#include "model/instance_draw.h"
#include "reservoir/tasks/task.h"

#include <math.h>
#include <string.h>

enum { MAX_BLOCK_NODES = 32, POLL_INTERVAL = 32 };
/* A shorter train does not repay the start of a parallel region. */
enum { MIN_PARALLEL_NODE_INTERVALS = 4096 };

typedef struct {
    size_t first_node, node_count;
    dn_runner *runner;
    double offsets[MAX_BLOCK_NODES], level_scales[MAX_BLOCK_NODES];
    size_t ports[MAX_BLOCK_NODES];
    double *rest_state;  /* [state][node] */
    double *inputs;      /* [input][node] */
    double *outputs;     /* [output][node] */
    double pending_time; /* seconds for which the last levels have yet to be integrated */
} node_block;

typedef struct {
    dn_reservoir_backend backend;
    const dn_device_array *array;
    dn_feature_model feature;
    size_t block_count;
    node_block *blocks;
    dn_progress_tracker *tracker;
    dn_arena arena;
} array_backend;

const char *const dn_encoding_names[] = {"default", "amplitude", "offsets", "pulse-width",
                                         "mask",    "spikes",    "bipolar", "coupled"};
const char *const dn_feature_names[] = {"output", "capacitance", "conductance", "current"};

const char *dn_get_encoding_name(dn_encoding encoding) { return dn_encoding_names[encoding]; }
const char *dn_get_feature_name(dn_feature_kind feature) { return dn_feature_names[feature]; }

double dn_interpolate_node_profile(const dn_node_profile *profile, size_t node, size_t node_count,
                                   double default_value) {
    if (profile->count < 2)
        return profile->count ? profile->values[0] : default_value;
    const double last = (double)(profile->count - 1);
    const double position =
        node_count > 1 ? last * (double)node / (double)(node_count - 1) : last / 2;
    const size_t left = (size_t)fmin(position, last - 1);
    const double fraction = position - (double)left;
    return (1 - fraction) * profile->values[left] + fraction * profile->values[left + 1];
}

const char *dn_device_array_get_name(const dn_device_array *array) {
    return array->backend_factory ? array->backend_factory->name
                                  : array->model->info.structure_name;
}

size_t dn_device_array_count_signals(const dn_device_array *array) {
    if (array->backend_factory)
        return array->backend_factory->signal_count;
    return array->read_line_count && array->read_line_count < array->node_count
               ? array->read_line_count
               : array->node_count;
}

dn_node_parameters dn_device_array_draw_node(const dn_device_array *array, size_t node,
                                             uint64_t seed) {
    dn_random random = dn_create_reservoir_random_stream(seed, DN_RANDOM_VARIATION, node);
    dn_node_parameters parameters = {
        .level_scale = 1,
        .time_scale = dn_interpolate_node_profile(&array->time_scales, node, array->node_count, 1),
        .offset = dn_interpolate_node_profile(&array->offsets, node, array->node_count, 0)};
    parameters.time_scale *= exp(array->variation * dn_random_draw_normal(&random));
    parameters.gain = exp(array->variation * dn_random_draw_normal(&random));
    const double normal = dn_random_draw_normal(&random);
    if (array->varies_level_scale)
        parameters.level_scale = exp(array->variation * normal);
    else
        parameters.offset += array->variation * fabs(array->high_level - array->low_level) * normal;
    return parameters;
}

dn_device_array dn_device_array_select_nominal_nodes(const dn_device_array *array,
                                                     size_t node_count) {
    dn_device_array nominal = *array;
    nominal.node_count = node_count;
    nominal.read_line_count = nominal.time_scales.count = 0;
    nominal.variation = 0;
    return nominal;
}

dn_value_range dn_add_node_offsets(const dn_device_array *array, uint64_t seed,
                                   dn_value_range levels) {
    if (array->backend_factory) /* its levels include the offsets */
        return levels;
    dn_value_range range = {INFINITY, -INFINITY};
    for (size_t i = 0; i < array->node_count; i++) {
        const dn_node_parameters node = dn_device_array_draw_node(array, i, seed);
        range = dn_extend_range(range, node.level_scale * (levels.minimum + node.offset));
        range = dn_extend_range(range, node.level_scale * (levels.maximum + node.offset));
    }
    return range;
}

static bool outputs_feature(const dn_model *model, dn_feature_kind feature) {
    static const char *const units[] = {
        [DN_FEATURE_CAPACITANCE] = "F", [DN_FEATURE_CONDUCTANCE] = "S", [DN_FEATURE_CURRENT] = "A"};
    return feature == DN_FEATURE_OUTPUT ||
           !strcmp(model->info.signals.outputs[0].unit, units[feature]);
}

/* If the feature is not output 0, noise_floor is converted to a fraction of the maximum output. */
dn_read_noise dn_device_array_get_noise(const dn_device_array *array) {
    if (array->noise_floor == 0 || !array->model || outputs_feature(array->model, array->feature))
        return (dn_read_noise){array->read_noise, array->noise_floor};
    const dn_output_info *output = &array->model->info.outputs[0];
    const double max_magnitude = fmax(fabs(output->minimum), fabs(output->maximum));
    return (dn_read_noise){fmax(array->read_noise, array->noise_floor / max_magnitude), 0};
}

double dn_get_held_input(const dn_model *model, size_t index) {
    const double centre =
        (model->info.inputs[index].minimum + model->info.inputs[index].maximum) / 2;
    return isfinite(centre) ? centre : 0;
}

dn_status dn_device_array_select_feature_model(const dn_device_array *array, dn_feature_model *out,
                                               dn_error *err) {
    const dn_model *model = array->model;
    const dn_feature_kind feature = array->feature;
    *out = (dn_feature_model){model};
    out->multiplies_by_voltage =
        feature == DN_FEATURE_CURRENT && outputs_feature(model, DN_FEATURE_CONDUCTANCE);
    if (out->multiplies_by_voltage || outputs_feature(model, feature))
        return DN_OK;
    if (feature != DN_FEATURE_CONDUCTANCE)
        return dn_fail(
            err, DN_ERR_ARG,
            "options.feature: no %s can be read from the %s model, whose output is '%s'%s",
            dn_feature_names[feature], model->info.structure_name,
            model->info.signals.outputs[0].name,
            model->info.parameters && feature == DN_FEATURE_CURRENT
                ? "; set the model parameter output=current"
                : "");
    DN_TRY(dn_model_convert_to_conductance(model, &out->converted_model, err));
    out->model = out->converted_model;
    return DN_OK;
}

static void set_levels(const array_backend *self, const node_block *b, const double *levels) {
    for (size_t i = 0; i < b->node_count; i++)
        b->inputs[i] =
            b->level_scales[i] * (levels ? levels[b->ports[i]] : self->array->rest_level);
}

/* The runner holds its inputs between samples, so an interval without a read is integrated together
 * with the next edge. Returns early when cancelled. */
static void simulate_block(const array_backend *self, node_block *b, const dn_pulse_train *stimulus,
                           double *readings) {
    if (!stimulus->is_continuation) {
        set_levels(self, b, NULL);
        dn_runner_start(b->runner, b->rest_state, b->inputs, b->outputs);
        b->pending_time = 0;
    }
    for (size_t s = 0; s < stimulus->interval_count; s++) {
        if (s % POLL_INTERVAL == 0 && dn_check_cancellation(self->tracker, NULL) != DN_OK)
            return;
        set_levels(self, b, stimulus->levels + s * stimulus->port_count);
        dn_runner_step(b->runner, b->inputs, b->pending_time, b->outputs);
        b->pending_time = stimulus->durations[s];
        if (!stimulus->is_read[s])
            continue;
        dn_runner_step(b->runner, b->inputs, b->pending_time, b->outputs);
        b->pending_time = 0;
        for (size_t i = 0; i < b->node_count; i++)
            *readings++ = b->outputs[i] *
                          (self->feature.multiplies_by_voltage ? b->inputs[i] + b->offsets[i] : 1);
    }
}

static void sum_onto_read_lines(const array_backend *self, const node_block *b,
                                const double *block_readings, size_t read_count, double *readings) {
    const size_t line_count = dn_device_array_count_signals(self->array);
    size_t line_indices[MAX_BLOCK_NODES];
    for (size_t i = 0; i < b->node_count; i++)
        line_indices[i] = (b->first_node + i) * line_count / self->array->node_count;
    for (size_t read = 0; read < read_count; read++)
        for (size_t i = 0; i < b->node_count; i++)
            readings[read * line_count + line_indices[i]] +=
                block_readings[read * b->node_count + i];
}

static double *allocate_block_readings(const array_backend *self, const dn_pulse_train *stimulus) {
    return dn_allocate_zeroed(stimulus->read_count * self->blocks[0].node_count, sizeof(double));
}

/* Both return false if out of memory. Even an OpenMP region of one thread makes a system call,
 * which coupled nodes would pay for each pulse. */
static bool simulate_serially(const array_backend *self, const dn_pulse_train *stimulus,
                              double *readings) {
    double *block_readings = allocate_block_readings(self, stimulus);
    if (!block_readings)
        return false;
    for (node_block *b = self->blocks; b < self->blocks + self->block_count; b++) {
        simulate_block(self, b, stimulus, block_readings);
        sum_onto_read_lines(self, b, block_readings, stimulus->read_count, readings);
    }
    free(block_readings);
    return true;
}

static bool simulate_in_parallel(const array_backend *self, const dn_pulse_train *stimulus,
                                 double *readings) {
    bool failed = false;
#pragma omp parallel reduction(| : failed)
    {
        double *block_readings = allocate_block_readings(self, stimulus);
        failed = !block_readings;
#pragma omp for ordered schedule(static, 1)
        for (size_t i = 0; i < self->block_count; i++) {
            if (!block_readings)
                continue;
            simulate_block(self, &self->blocks[i], stimulus, block_readings);
#pragma omp ordered /* the summation order must not depend on the threads */
            sum_onto_read_lines(self, &self->blocks[i], block_readings, stimulus->read_count,
                                readings);
        }
        free(block_readings);
    }
    return !failed;
}

static dn_status simulate_array(dn_reservoir_backend *backend, const dn_pulse_train *stimulus,
                                double *readings, dn_error *err) {
    const array_backend *self = (array_backend *)backend;
    memset(readings, 0,
           stimulus->read_count * dn_device_array_count_signals(self->array) * sizeof(double));
    const bool is_parallel =
        self->block_count > 1 &&
        stimulus->interval_count * self->array->node_count >= MIN_PARALLEL_NODE_INTERVALS;
    if (!(is_parallel ? simulate_in_parallel : simulate_serially)(self, stimulus, readings))
        return dn_fail_out_of_memory(err);
    return dn_check_cancellation(self->tracker, err);
}

static size_t transfer_state(dn_reservoir_backend *backend, double *values, bool is_saving) {
    const array_backend *self = (array_backend *)backend;
    size_t count = 0;
    for (node_block *b = self->blocks; b < self->blocks + self->block_count; b++) {
        if (values && is_saving) {
            values[count] = b->pending_time;
            dn_runner_save_snapshot(b->runner, values + count + 1);
        } else if (values) {
            b->pending_time = values[count];
            dn_runner_load_snapshot(b->runner, values + count + 1);
        }
        count += 1 + dn_runner_count_snapshot_values(b->runner);
    }
    return count;
}

static void destroy_backend(dn_reservoir_backend *backend) {
    array_backend *self = (array_backend *)backend;
    for (size_t i = 0; i < self->block_count; i++)
        dn_runner_destroy(self->blocks[i].runner);
    dn_model_destroy(self->feature.converted_model);
    dn_arena_free(&self->arena);
    free(self);
}

/* Draws the devices, and computes their rest state. */
static dn_status init_block(array_backend *self, node_block *b, const dn_instance_parameters *nodes,
                            uint64_t seed, dn_error *err) {
    const dn_model_info *info = &self->feature.model->info;
    b->rest_state = DN_NEW(&self->arena, double, info->state_count * b->node_count);
    b->inputs = DN_NEW(&self->arena, double, info->signals.input_count * b->node_count);
    b->outputs = DN_NEW(&self->arena, double, info->signals.output_count * b->node_count);
    if (self->arena.failed)
        return dn_fail_out_of_memory(err);
    const dn_runner_options options = {b->node_count, nodes, DN_INTERPOLATION_HOLD,
                                       .single_precision =
                                           !info->parameters && !self->feature.converted_model &&
                                           !self->array->model->variation.info.has_seed_state,
                                       .fixed_steps = self->array->uses_fixed_steps};
    DN_TRY(dn_runner_create(self->feature.model, &options, &b->runner, err));
    for (size_t i = b->node_count; i < info->signals.input_count * b->node_count; i++)
        b->inputs[i] = dn_get_held_input(self->feature.model, i / b->node_count);
    set_levels(self, b, NULL);
    const bool is_drawn = dn_has_drawn_states(self->feature.model);
    for (size_t i = 0; is_drawn && i < b->node_count; i++)
        dn_model_draw_state(self->feature.model, dn_derive_instance_seed(seed, b->first_node + i),
                            b->rest_state + i, b->node_count);
    dn_runner_start(b->runner, is_drawn ? b->rest_state : NULL, b->inputs, b->outputs);
    for (int step = 0; step < DN_SETTLING_STEPS; step++) {
        if (step % POLL_INTERVAL == 0)
            DN_TRY(dn_check_cancellation(self->tracker, err));
        dn_runner_step(b->runner, b->inputs, self->array->step_duration, b->outputs);
    }
    dn_runner_get_state(b->runner, b->rest_state);
    return DN_OK;
}

/* Nodes with an input delay line can share a runner only if their time scales are equal. */
static dn_status create_blocks(array_backend *self, size_t port_count, uint64_t seed,
                               dn_error *err) {
    const dn_device_array *array = self->array;
    const bool needs_scalar_blocks = array->model->timing.tap_count > 1 &&
                                     (array->variation > 0 || array->time_scales.count > 1);
    const size_t block_size = needs_scalar_blocks ? 1 : MAX_BLOCK_NODES;
    if (!(self->blocks =
              DN_NEW(&self->arena, node_block, (array->node_count + block_size - 1) / block_size)))
        return dn_fail_out_of_memory(err);
    for (size_t first_node = 0; first_node < array->node_count; first_node += block_size) {
        node_block *b = &self->blocks[self->block_count++];
        dn_instance_parameters nodes[MAX_BLOCK_NODES];
        b->first_node = first_node;
        b->node_count = array->node_count - first_node < block_size ? array->node_count - first_node
                                                                    : block_size;
        for (size_t i = 0; i < b->node_count; i++) {
            const dn_node_parameters node = dn_device_array_draw_node(array, first_node + i, seed);
            nodes[i] = (dn_instance_parameters){.time_scale = node.time_scale,
                                                .gain = node.gain,
                                                .offset = node.level_scale * node.offset};
            b->level_scales[i] = node.level_scale;
            b->offsets[i] = nodes[i].offset;
            b->ports[i] = (first_node + i) % port_count;
        }
        DN_TRY(init_block(self, b, nodes, seed, err));
    }
    return DN_OK;
}

dn_status dn_device_array_create_backend(const dn_device_array *array, size_t port_count,
                                         uint64_t seed, dn_progress_tracker *tracker,
                                         dn_reservoir_backend **out, dn_error *err) {
    *out = NULL;
    if (array->backend_factory)
        return array->backend_factory->create(array->backend_factory, seed, tracker, out, err);
    array_backend *self = calloc(1, sizeof *self);
    if (!self)
        return dn_fail_out_of_memory(err);
    *self = (array_backend){.backend = {simulate_array, destroy_backend, transfer_state},
                            .array = array,
                            .tracker = tracker};
    dn_status status = dn_device_array_select_feature_model(array, &self->feature, err);
    if (status == DN_OK)
        status = create_blocks(self, port_count, seed, err);
    if (status == DN_OK)
        *out = &self->backend;
    else
        destroy_backend(&self->backend);
    return status;
}

dn_status dn_device_array_compute_rest_states(const dn_device_array *array, uint64_t seed,
                                              double *states, dn_error *err) {
    DN_SCOPED_BACKEND backend = NULL;
    DN_TRY(dn_device_array_create_backend(array, 1, seed, NULL, &backend, err));
    const array_backend *self = (array_backend *)backend;
    for (const node_block *b = self->blocks; b < self->blocks + self->block_count; b++)
        for (size_t node = 0; node < b->node_count; node++)
            for (size_t i = 0; i < array->model->info.state_count; i++)
                *states++ = b->rest_state[i * b->node_count + node];
    return DN_OK;
}
