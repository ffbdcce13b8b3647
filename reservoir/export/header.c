/* header.c: a trained reservoir as one C99 header, which embeds the header of each device model. */
#include "export/c/header.h"
#include "dynode/error.h"
#include "export/datasheet.h"
#include "export/identifiers.h"
#include "model/instance_draw.h"
#include "reservoir/engine/array_stream.h"
#include "reservoir/engine/device_array.h"
#include "reservoir/studies/result.h"

static const char quantize_text[] = {
#include "reservoir/export/quantize.inc.bytes"
};
static const char array_text[] = {
#include "reservoir/export/array.inc.bytes"
};
static const char api_text[] = {
#include "reservoir/export/api.inc.bytes"
};

typedef struct {
    const dn_trained_reservoir *trained;
    bool is_float;
    dn_export_result *result;
} header_context;

typedef struct {
    const header_context *header;
    dn_c_writer writer;
    const dn_device_array *array;
    uint64_t seed;
    dn_array_stream stream;
    dn_feature_model feature;
} array_context;

static size_t count_levels(const dn_device_array *array) {
    return array->slot_count * array->node_count;
}

static void write_macro(const dn_c_writer *writer, const char *name, double value) {
    dn_c_write_format(writer, "#define RT_%s (", name);
    dn_c_write_number(writer, value);
    fputs(")\n", writer->stream);
}

static void write_table(const header_context *h, const dn_c_writer *writer, const char *name,
                        const double *values, size_t count) {
    dn_c_write_constants(writer, name, values, count);
    h->result->table_bytes += count * (h->is_float ? sizeof(float) : sizeof(double));
}

static double get_nominal_offset(const dn_device_array *array, size_t node) {
    return dn_interpolate_node_profile(&array->offsets, node, array->node_count, 0);
}

/* An encoding without coupling is affine, so the encoder's levels for the centre of the inputs, and
 * for each input at its maximum, give its weights[channel + 1][level]. */
static dn_status write_affine_weights(const array_context *a, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    dn_encoder encoder = a->stream.encoder;
    const size_t channel_count = encoder.dataset->channel_count,
                 level_count = count_levels(a->array), node_count = a->array->node_count;
    const dn_input_sequence sequence = {
        channel_count + 1, 0, DN_NEW(&scratch, double, (channel_count + 1) * channel_count)};
    dn_value_range *ranges = DN_NEW(&scratch, dn_value_range, channel_count);
    double *weights = DN_NEW(&scratch, double, (channel_count + 1) * level_count);
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    for (size_t c = 0; c < channel_count; c++) {
        ranges[c] = (dn_value_range){-1, 1};
        sequence.inputs[c * channel_count + c] = 1;
    }
    encoder.input_ranges = ranges;
    dn_pulse_train train;
    DN_TRY(dn_encode_sequence(&encoder, &sequence, &scratch, &train, err));
    const size_t pulse_stride =
        train.interval_count / (sequence.length * a->array->slot_count) * train.port_count;
    for (size_t i = 0; i < level_count; i++) {
        const double *levels =
            train.levels + i / node_count * pulse_stride + i % node_count % train.port_count;
        const double centre = levels[channel_count * a->array->slot_count * pulse_stride];
        for (size_t c = 0; c < channel_count; c++)
            weights[c * level_count + i] = levels[c * a->array->slot_count * pulse_stride] - centre;
        weights[channel_count * level_count + i] =
            centre + get_nominal_offset(a->array, i % node_count);
    }
    write_table(a->header, &a->writer, "array_weights", weights, (channel_count + 1) * level_count);
    return DN_OK;
}

static void write_coupling(const array_context *a) {
    const dn_coupling *coupling = &a->stream.coupling;
    const dn_value_range range = coupling->reading_range;
    write_macro(&a->writer, "LEVEL_CENTRE", (a->array->high_level + a->array->low_level) / 2);
    write_macro(&a->writer, "LEVEL_SCALE", (a->array->high_level - a->array->low_level) / 2);
    write_macro(&a->writer, "READING_CENTRE", (range.maximum + range.minimum) / 2);
    write_macro(&a->writer, "READING_SCALE", (range.maximum - range.minimum) / 2);
    if (a->array->converter_bits)
        write_macro(&a->writer, "HALF_SPAN", (ldexp(1, (int)a->array->converter_bits) - 1) / 2);
    write_table(a->header, &a->writer, "array_weights", coupling->weights,
                dn_coupling_count_sources(coupling) * coupling->feature_count);
}

static dn_status write_node_tables(const array_context *a, dn_error *err) {
    static const char *const names[] = {"array_rest_levels", "array_offset_errors",
                                        "array_time_scales", "array_gains", "array_level_scales"};
    DN_SCOPED_ARENA(scratch);
    const size_t node_count = a->array->node_count,
                 input_count = a->array->model->info.signals.input_count;
    double *values = DN_NEW(&scratch, double, node_count + input_count);
    if (!values)
        return dn_fail_out_of_memory(err);
    for (size_t table = 0; table < DN_ARRAY_LENGTH(names); table++) {
        for (size_t node = 0; node < node_count; node++) {
            const dn_node_parameters instance = dn_device_array_draw_node(a->array, node, a->seed);
            const double offset = get_nominal_offset(a->array, node);
            values[node] =
                (double[]){a->array->rest_level + offset, instance.offset - offset,
                           instance.time_scale, instance.gain, instance.level_scale}[table];
        }
        write_table(a->header, &a->writer, names[table], values, node_count);
    }
    for (size_t i = 0; i < input_count; i++)
        values[i] = i ? dn_get_held_input(a->array->model, i) : 0;
    write_table(a->header, &a->writer, "array_held_inputs", values, input_count);
    return DN_OK;
}

static dn_status write_initial_states(const array_context *a, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const size_t state_count = a->feature.model->info.state_count,
                 count = a->array->node_count * state_count;
    double *states = DN_NEW(&scratch, double, count);
    if (!states)
        return dn_fail_out_of_memory(err);
    for (size_t node = 0; node < a->array->node_count; node++)
        dn_model_draw_state(a->feature.model, dn_derive_instance_seed(a->seed, node),
                            states + node * state_count, 1);
    write_table(a->header, &a->writer, "array_initial_states", states, count);
    return DN_OK;
}

static dn_status write_array_source(array_context *a, dn_error *err) {
    const dn_trained_reservoir *trained = a->header->trained;
    const dn_device_array *array = a->array;
    const bool is_coupled = array->encoding == DN_ENCODE_COUPLED;
    const double period = array->step_duration / (double)array->slot_count;
    DN_TRY(dn_device_array_select_feature_model(array, &a->feature, err));
    DN_TRY(dn_array_stream_init(&a->stream, array, &trained->task->dataset, trained->input_ranges,
                                a->seed, NULL, err));
    DN_TRY(dn_write_c_model(
        &a->writer, a->feature.model,
        &(dn_c_model_options){a->header->is_float, DN_INTERPOLATION_HOLD, array->uses_fixed_steps},
        err));
    dn_c_write_format(&a->writer,
                      "\n/* Each step has RT_SLOTS pulses of RT_PULSE seconds, each followed by "
                      "RT_REST seconds at rt_array_rest_levels.\n"
                      " * Each pulse reads the %s RT_READS times, evenly from its start to its "
                      "end, or once at its end.\n"
                      " * Before the first step, hold the rest levels for RT_SETTLING_STEPS times "
                      "RT_SETTLING_DURATION seconds. */\n"
                      "#define RT_NODES %zu\n#define RT_SLOTS %zu\n#define RT_READS %zu\n#define "
                      "RT_SETTLING_STEPS %d\n"
                      "#define RT_ARRAY_LEVELS %zu\n#define RT_ARRAY_CHANNELS %zu\n",
                      dn_get_feature_name(array->feature), array->node_count, array->slot_count,
                      array->read_count, DN_SETTLING_STEPS, count_levels(array),
                      trained->task->dataset.channel_count);
    write_macro(&a->writer, "PULSE", period * array->duty_cycle);
    write_macro(&a->writer, "REST", period * (1 - array->duty_cycle));
    write_macro(&a->writer, "SETTLING_DURATION", array->step_duration);
    DN_TRY(write_node_tables(a, err));
    const bool is_drawn = dn_has_drawn_states(a->feature.model);
    if (is_drawn)
        DN_TRY(write_initial_states(a, err));
    const char *const features[] = {is_drawn ? "DRAWN_NODES" : NULL, is_coupled ? "COUPLING" : NULL,
                                    array->converter_bits ? "CONVERTER" : NULL,
                                    a->feature.multiplies_by_voltage ? "VOLTAGE_FACTOR" : NULL};
    if (is_coupled) {
        write_coupling(a);
        dn_c_write_template(&a->writer, quantize_text, features, DN_ARRAY_LENGTH(features));
    } else {
        DN_TRY(write_affine_weights(a, err));
    }
    dn_c_write_template(&a->writer, array_text, features, DN_ARRAY_LENGTH(features));
    return DN_OK;
}

/* Stores in *initial_reading the reading that the coupling assumes before the first step. */
static dn_status write_array(const header_context *h, const dn_c_writer *writer, size_t index,
                             double *initial_reading, dn_error *err) {
    char prefix[DN_EXPORT_NAME_SIZE + 16];
    snprintf(prefix, sizeof prefix, "%s_array%zu", writer->prefix, index);
    array_context a = {h,
                       {writer->stream, prefix},
                       &h->trained->reservoir.arrays[index],
                       dn_derive_array_seed(h->trained->seed, index)};
    dn_c_write_text(&a.writer, "\n#define RT_FLOAT ");
    dn_c_write_text(writer, "RT_FLOAT\n");
    const dn_status status = write_array_source(&a, err);
    *initial_reading = dn_map_from_signed_unit(a.stream.coupling.reading_range, 0);
    dn_array_stream_free(&a.stream);
    dn_model_destroy(a.feature.converted_model);
    return status;
}

static void write_preamble(const header_context *h, const dn_c_writer *writer) {
    const dn_task *task = h->trained->task;
    size_t level_count = 0;
    fprintf(writer->stream,
            "/* A reservoir computer that dynode trained on the task %s. Values are in SI units.\n",
            dn_get_task_name(task->options.kind));
    for (size_t i = 0; i < task->dataset.channel_count; i++) {
        fprintf(writer->stream, " * u[%zu]: ", i);
        dn_print_sanitized(writer->stream, task->signals.inputs[i].name);
        fprintf(writer->stream, ", trained from %g to %g\n", h->trained->input_ranges[i].minimum,
                h->trained->input_ranges[i].maximum);
    }
    for (size_t i = 0; i < task->dataset.output_count; i++) {
        fprintf(writer->stream, " * y[%zu]: ", i);
        dn_print_sanitized(writer->stream, task->dataset.output_names[i]);
        fprintf(writer->stream, ", %zu steps ahead\n", task->options.horizon);
    }
    for (size_t i = 0; i < h->trained->reservoir.array_count; i++)
        level_count += count_levels(&h->trained->reservoir.arrays[i]);
    dn_c_write_format(
        writer,
        " * With simulated devices, call rt_init once and rt_step for each sample. With physical "
        "devices, call rt_reset\n"
        " * once; then for each sample call rt_encode, apply the levels, and pass the readings to "
        "rt_readout.\n */\n"
        "#ifndef RT_RESERVOIR_HEADER\n#define RT_RESERVOIR_HEADER\n#ifndef RT_FLOAT\n#define "
        "RT_FLOAT %d\n#endif\n"
        "#define RT_INPUTS %zu\n#define RT_OUTPUTS %zu\n#define RT_LEVELS %zu\n#define RT_READINGS "
        "%zu\n"
        "#if RT_FLOAT\ntypedef float rt_real;\n#else\ntypedef double rt_real;\n#endif\n",
        h->is_float, task->dataset.channel_count, task->dataset.output_count, level_count,
        h->trained->readout.feature_count);
}

static void write_array_list(const dn_reservoir *reservoir, const dn_c_writer *writer,
                             const double *initial_readings) {
    dn_c_write_text(writer, "\n#define RT_FOR_EACH_ARRAY(X)");
    for (size_t i = 0, first_level = 0, first_reading = 0; i < reservoir->array_count; i++) {
        const size_t reading_count = dn_count_readings_per_step(&reservoir->arrays[i]);
        fprintf(writer->stream, " \\\n    X(%s_array%zu, %zu, %zu, %zu, ", writer->prefix, i,
                first_level, first_reading, reading_count);
        dn_c_write_number(writer, initial_readings[i]);
        fputc(')', writer->stream);
        first_level += count_levels(&reservoir->arrays[i]);
        first_reading += reading_count;
    }
    fputc('\n', writer->stream);
}

static dn_status write_header(FILE *stream, const void *context, dn_error *err) {
    const header_context *h = context;
    const dn_trained_reservoir *trained = h->trained;
    const dn_task_dataset *dataset = &trained->task->dataset;
    const dn_c_writer writer = {stream, h->result->name};
    double initial_readings[DN_MAX_DEVICE_ARRAYS], centres[DN_MAX_SIGNALS], factors[DN_MAX_SIGNALS];
    write_preamble(h, &writer);
    for (size_t i = 0; i < trained->reservoir.array_count; i++)
        DN_TRY(write_array(h, &writer, i, &initial_readings[i], err));
    write_array_list(&trained->reservoir, &writer, initial_readings);
    for (size_t c = 0; c < dataset->channel_count; c++) {
        const dn_value_range range = trained->input_ranges[c];
        centres[c] = dn_map_from_signed_unit(range, 0);
        factors[c] = range.minimum < range.maximum ? 2 / (range.maximum - range.minimum) : 0;
    }
    write_table(h, &writer, "input_centres", centres, dataset->channel_count);
    write_table(h, &writer, "input_factors", factors, dataset->channel_count);
    write_table(h, &writer, "readout_weights", trained->readout.weights,
                (trained->readout.feature_count + 1) * dataset->output_count);
    dn_c_write_template(
        &writer, api_text,
        (const char *[]){trained->task->options.is_closed_loop ? "INCREMENTS" : NULL}, 1);
    fputs("#endif\n", stream);
    return DN_OK;
}

static const char *find_unsupported_feature(const dn_trained_reservoir *trained) {
    const dn_task *task = trained->task;
    if (task->dataset.is_classification || task->dataset.channel_count != task->signals.input_count)
        return "a classifier";
    for (size_t i = 0; i < trained->reservoir.array_count; i++) {
        const dn_device_array *array = &trained->reservoir.arrays[i];
        if (!array->model)
            return "a network";
        if (array->encoding == DN_ENCODE_SPIKES)
            return "the spike encoding";
        if (dn_device_array_count_signals(array) != array->node_count)
            return "nodes that share read lines";
    }
    return NULL;
}

dn_status dn_trained_reservoir_export(const dn_trained_reservoir *trained,
                                      const dn_export_options *options, const char *path,
                                      dn_export_result *result, dn_error *err) {
    const char *unsupported = find_unsupported_feature(trained);
    if (unsupported)
        return dn_fail(err, DN_ERR_DATA, "the C header of a reservoir does not support %s",
                       unsupported);
    if (options->target != DN_EXPORT_C)
        return dn_fail(err, DN_ERR_ARG, "a reservoir can be exported only with options.target=c");
    if (options->testbench_path || options->stimulus)
        return dn_fail(err, DN_ERR_ARG,
                       "options.testbench_path and options.stimulus do not apply to a reservoir");
    *result = (dn_export_result){0};
    DN_TRY(dn_select_export_name(options, path, result->name, err));
    header_context h = {trained, options->precision != DN_PRECISION_DOUBLE, result};
    for (size_t i = 0; !options->precision && i < trained->reservoir.array_count; i++) {
        const dn_model *model = trained->reservoir.arrays[i].model;
        h.is_float &= !model->info.parameters && !model->variation.info.has_seed_state;
    }
    return dn_write_atomically(path, write_header, &h, err);
}
