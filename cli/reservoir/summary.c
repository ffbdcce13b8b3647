/* summary.c: a reservoir's configuration and results, as text and as JSON. */
#include "cli/reservoir/summary.h"

#include "cli/print.h"
#include "dynode/variation.h"

#include <math.h>

static const char *const metric_headings[DN_METRIC_COUNT] = {"PE",
                                                             "NRMSE (over RMS)",
                                                             "NMSE",
                                                             "accuracy (%)",
                                                             "linear capacity",
                                                             "nonlinear capacity",
                                                             "total capacity",
                                                             "valid steps",
                                                             "Lyapunov times"};

static json_t *create_json_array(const double *values, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, isfinite(values[i]) ? json_real(values[i]) : json_null());
    return array;
}

static void print_profile(const cli_session *cli, const char *name, const dn_node_profile *profile,
                          const char *unit) {
    for (size_t i = 0; i < profile->count; i++)
        cli_print_text(cli, "%s%s%s", i ? "" : name,
                       i == 0                ? ""
                       : profile->count == 2 ? " to "
                                             : ", ",
                       dn_format_quantity(profile->values[i], unit).text);
    cli_print_text(cli, "%s", profile->count ? "\n" : "");
}

static void set_array_json(json_t *entry, const dn_device_array *array) {
    cli_json_set_string(entry, "name", dn_device_array_get_name(array));
    cli_json_set_string(entry, "encoding", dn_get_encoding_name(array->encoding));
    cli_json_set_count(entry, "nodes", array->node_count);
    cli_json_set_count(entry, "lines", dn_device_array_count_signals(array));
    cli_json_set_count(entry, "slots", array->slot_count);
    cli_json_set_count(entry, "reads", array->read_count);
    cli_json_set_number(entry, "low", array->low_level);
    cli_json_set_number(entry, "high", array->high_level);
    cli_json_set_number(entry, "rest", array->rest_level);
    cli_json_set_number(entry, "step", array->step_duration);
    cli_json_set_number(entry, "duty", array->duty_cycle);
    cli_json_set_number(entry, "variation", array->variation);
    if (array->model) {
        const dn_variation_info *variation = dn_model_describe_variation(array->model);
        json_object_set_new(entry, "drawn_devices", json_boolean(variation->has_latent_states));
        json_object_set_new(entry, "stochastic", json_boolean(variation->has_seed_state));
    }

    if (array->encoding == DN_ENCODE_COUPLED) {
        json_object_set_new(entry, "trained", json_boolean(array->coupling));
        cli_json_set_number(entry, "coupling", array->coupling ? NAN : array->coupling_gain);
        cli_json_set_number(entry, "input_gain", array->coupling ? NAN : array->input_gain);
        cli_json_set_number(entry, "bits",
                            array->converter_bits ? (double)array->converter_bits : NAN);
    }
    cli_json_set_number(entry, "read_noise", dn_device_array_get_noise(array).relative);
    cli_json_set_number(entry, "noise_floor", dn_device_array_get_noise(array).floor);
    json_object_set_new(entry, "offsets",
                        create_json_array(array->offsets.values, array->offsets.count));
    json_object_set_new(entry, "time_scales",
                        create_json_array(array->time_scales.values, array->time_scales.count));
}

static void print_array(cli_session *cli, const dn_device_array *array) {
    const dn_signals *signals = array->model ? &dn_model_describe(array->model)->signals : NULL;
    const char *unit = signals ? signals->inputs[0].unit : "V";
    const char *encoding = dn_get_encoding_name(array->encoding);
    const dn_read_noise noise = dn_device_array_get_noise(array);

    const bool is_fitted =
        array->model && dn_model_describe(array->model)->provenance.sample_count > 0;
    cli_print_text(cli, "%s%s: %zu %s%s, %s encoding (defaults: %s)\n",
                   dn_device_array_get_name(array), is_fitted ? " model, fitted" : "",
                   array->node_count, signals ? "node" : "port", array->node_count == 1 ? "" : "s",
                   encoding, array->provenance);
    cli_print_text(cli, "  drive        %s to %s, %s a step, duty %.3g",
                   dn_format_quantity(array->low_level, unit).text,
                   dn_format_quantity(array->high_level, unit).text,
                   dn_format_quantity(array->step_duration, "s").text, array->duty_cycle);
    if (array->rest_level != 0)
        cli_print_text(cli, ", rest %s", dn_format_quantity(array->rest_level, unit).text);
    if (array->slot_count > 1)
        cli_print_text(cli, ", %zu slots", array->slot_count);
    cli_print_text(cli, "\n");
    if (array->coupling)
        cli_print_text(cli, "  coupling     trained\n");
    else if (array->encoding == DN_ENCODE_COUPLED)
        cli_print_text(cli, "  coupling     a random ring with gain %.3g, input gain %.3g\n",
                       array->coupling_gain, array->input_gain);
    const dn_variation_info *variation =
        array->model ? dn_model_describe_variation(array->model) : NULL;
    if (variation && variation->has_latent_states)
        cli_print_text(cli, "  devices      drawn from a population fitted to %zu\n",
                       variation->device_count);
    if (variation && variation->has_seed_state)
        cli_print_text(cli, "  cycles       drawn for each node\n");
    if (array->converter_bits)
        cli_print_text(cli, "  converters   %zu bits\n", array->converter_bits);
    print_profile(cli, "  offsets      ", &array->offsets, unit);
    print_profile(cli, "  time scales  ", &array->time_scales, "");
    cli_print_text(cli, "  reading      %s on %zu line%s, noise %.3g %%",
                   signals && !array->feature ? signals->outputs[0].name
                                              : dn_get_feature_name(array->feature),
                   dn_device_array_count_signals(array),
                   dn_device_array_count_signals(array) == 1 ? "" : "s", 100 * noise.relative);
    if (signals && noise.floor > 0)
        cli_print_text(cli, " and at least the model's %s",
                       dn_format_quantity(noise.floor, signals->outputs[0].unit).text);
    cli_print_text(cli, "\n");
}

void cli_print_task_signals(cli_session *cli, const dn_task *task) {
    const dn_task_info info = dn_task_describe(task);
    for (size_t i = 0; i < info.signals->input_count; i++)
        cli_print_text(cli, "%s %s", i ? "," : "Input:", info.signals->inputs[i].name);
    for (size_t i = 0; i < info.output_count; i++)
        cli_print_text(cli, "%s %s", i ? "," : ". Target:", info.output_names[i]);
    if (info.horizon)
        cli_print_text(cli, ", at a horizon of %zu", info.horizon);
    cli_print_text(cli, ".\n");
}

void cli_print_reservoir(cli_session *cli, const dn_reservoir *reservoir,
                         const dn_value_range *drive_ranges, const double *step_energies) {
    for (size_t i = 0; i < reservoir->array_count; i++) {
        json_t *entry = cli_json_append_object(cli->json, "devices");
        set_array_json(entry, &reservoir->arrays[i]);
        if (drive_ranges) {
            cli_json_set_number(entry, "lowest_drive", drive_ranges[i].minimum);
            cli_json_set_number(entry, "highest_drive", drive_ranges[i].maximum);
        }
        print_array(cli, &reservoir->arrays[i]);
        if (!step_energies || isnan(step_energies[i]))
            continue;
        cli_json_set_number(entry, "energy_per_step", step_energies[i]);
        cli_print_text(
            cli, "  energy       %s a step in the devices, without converters or arithmetic\n",
            dn_format_quantity(step_energies[i], "J").text);
    }
}

void cli_json_set_metric_summary(json_t *object, const char *key,
                                 const dn_metric_summary *summary) {
    json_t *entry = json_object();
    for (dn_metric metric = 0; metric < DN_METRIC_COUNT; metric++) {
        char deviation_key[DN_IDENTIFIER_SIZE];
        snprintf(deviation_key, sizeof deviation_key, "%s_sd", dn_get_metric_name(metric));
        if (!isnan(summary->mean[metric])) {
            cli_json_set_number(entry, dn_get_metric_name(metric), summary->mean[metric]);
            cli_json_set_number(entry, deviation_key, summary->standard_deviation[metric]);
        }
    }
    json_object_set_new(object, key, entry);
}

/* Fills metrics[], starting with the primary one, and returns their number. It omits the errors of
 * `memory`, which are averages over mostly unreachable targets, and in closed loop all but NMSE. */
static size_t select_printed_metrics(const dn_reservoir_result *result, dn_metric *metrics) {
    const dn_metric first = result->capacities ? DN_METRIC_LINEAR_CAPACITY
                            : result->forecast ? DN_METRIC_NMSE
                                               : DN_METRIC_PE;
    size_t count = 0;
    metrics[count++] = result->primary_metric;
    for (dn_metric metric = first; metric < DN_METRIC_COUNT; metric++)
        if (metric != result->primary_metric && !isnan(result->test.mean[metric]))
            metrics[count++] = metric;
    return count;
}

static void print_score_row(cli_session *cli, const dn_reservoir_result *result, const char *key,
                            const char *label, const dn_metric_summary *summary) {
    if (isnan(summary->mean[DN_METRIC_NMSE]) && isnan(summary->mean[DN_METRIC_ACCURACY]))
        return;
    cli_json_set_metric_summary(cli->json, key, summary);
    cli_print_text(cli, "%-32s", label);
    dn_metric metrics[DN_METRIC_COUNT];
    for (size_t i = 0, count = select_printed_metrics(result, metrics); i < count; i++) {
        const dn_metric metric = metrics[i];
        const double scale = metric == DN_METRIC_ACCURACY ? 100 : 1;
        char cell[64];
        const int length = snprintf(cell, sizeof cell, "%.3g", scale * summary->mean[metric]);
        if (!isnan(summary->standard_deviation[metric]))
            snprintf(cell + length, sizeof cell - length, " +- %.2g",
                     scale * summary->standard_deviation[metric]);
        cli_print_text(cli, " %-20s", isnan(summary->mean[metric]) ? "" : cell);
    }
    cli_print_text(cli, "\n");
}

static void print_score_table(cli_session *cli, const dn_reservoir_result *result) {
    char delay_line[64];
    snprintf(delay_line, sizeof delay_line, "control: the last %zu input%s", result->tap_count,
             result->tap_count == 1 ? "" : "s");
    cli_print_text(cli, "\n%-32s", "");
    dn_metric metrics[DN_METRIC_COUNT];
    for (size_t i = 0, count = select_printed_metrics(result, metrics); i < count; i++)
        cli_print_text(cli, " %-20s", metric_headings[metrics[i]]);
    cli_print_text(cli, "\n");
    print_score_row(cli, result, "training", "training", &result->training);
    print_score_row(cli, result, "test", "test", &result->test);
    print_score_row(cli, result, "control", "control: no reservoir", &result->control);
    print_score_row(cli, result, "delay_line", delay_line, &result->delay_line);
    print_score_row(cli, result, "esn", "control: echo state network", &result->esn);
    print_score_row(cli, result, "memoryless", "control: memoryless devices", &result->memoryless);
}

static void print_esn_settings(cli_session *cli, const dn_esn_settings *settings) {
    json_t *entry = json_object_get(cli->json, "esn");
    if (!entry)
        return;
    cli_json_set_count(entry, "units", settings->unit_count);
    cli_json_set_count(entry, "trials", settings->trial_count);
    cli_json_set_number(entry, "spectral_radius", settings->spectral_radius);
    cli_json_set_number(entry, "input_scale", settings->input_scale);
    cli_json_set_number(entry, "bias_scale", settings->bias_scale);
    cli_json_set_number(entry, "leak_rate", settings->leak_rate);
    cli_print_text(cli, "The echo state network has %zu noise-free units, and ",
                   settings->unit_count);
    if (settings->trial_count)
        cli_print_text(cli, "the best of %zu settings on validation data.\n",
                       settings->trial_count);
    else
        cli_print_text(cli, "is not tuned, because there is no validation data.\n");
}

static void print_capacity_by_degree(cli_session *cli, const dn_reservoir_result *result) {
    const dn_capacity_by_degree *capacity = &result->capacity_by_degree;
    cli_json_set_number(cli->json, "capacity_threshold", capacity->threshold);
    cli_print_text(cli,
                   "\nInformation processing capacity of the targets above %.2g (p < 0.01); at "
                   "most %zu in total:\n%-32s",
                   capacity->threshold, result->feature_count, "degree");
    for (size_t i = 0; i < DN_MAX_CAPACITY_DEGREE; i++)
        cli_print_text(cli, " %-8zu", i + 1);
    const struct {
        const char *key, *label;
        const double *values;
    } rows[] = {{"test", "reservoir", capacity->reservoir},
                {"esn", "control: echo state network", capacity->esn}};
    for (size_t row = 0; row < DN_ARRAY_LENGTH(rows) && json_object_get(cli->json, rows[row].key);
         row++) {
        json_object_set_new(json_object_get(cli->json, rows[row].key), "capacity_by_degree",
                            create_json_array(rows[row].values, DN_MAX_CAPACITY_DEGREE));
        cli_print_text(cli, "\n%-32s", rows[row].label);
        for (size_t i = 0; i < DN_MAX_CAPACITY_DEGREE; i++)
            cli_print_text(cli, " %-8.3g", rows[row].values[i]);
    }
    cli_print_text(cli, "\n");
}

static void print_confusion_matrix(cli_session *cli, const dn_reservoir_result *result) {
    enum { MAX_PRINTED_CLASSES = 20 };
    const cli_session *text_session =
        result->output_count <= MAX_PRINTED_CLASSES ? cli : &(cli_session){.as_json = true};

    cli_print_text(text_session,
                   "\nTrue class by row and predicted by column, over all seeds:\n%12s", "");
    for (size_t c = 0; c < result->output_count; c++)
        cli_print_text(text_session, " %6.6s", result->output_names[c]);
    for (size_t c = 0; c < result->output_count; c++) {
        json_t *entry = cli_json_append_object(cli->json, "confusion"), *counts = json_array();
        cli_json_set_string(entry, "class", result->output_names[c]);
        cli_print_text(text_session, "\n%12.12s", result->output_names[c]);
        for (const size_t *n = result->confusion + c * result->output_count;
             n < result->confusion + (c + 1) * result->output_count; n++) {
            json_array_append_new(counts, json_integer((json_int_t)*n));
            cli_print_text(text_session, " %6zu", *n);
        }
        json_object_set_new(entry, "predicted", counts);
    }
    cli_print_text(text_session, "\n");
}

static void print_folds(cli_session *cli, const dn_reservoir_result *result) {
    if (result->fold_count)
        cli_print_text(cli, "\n%-44s %9s %9s\n", "trained on", "accuracy", "control");
    for (const dn_fold_score *fold = result->fold_scores;
         fold && fold < result->fold_scores + result->fold_count; fold++) {
        json_t *entry = cli_json_append_object(cli->json, "folds");
        cli_json_set_string(entry, "trained_on", fold->name);
        cli_json_set_number(entry, "accuracy", fold->accuracy);
        cli_json_set_number(entry, "control", fold->control_accuracy);
        cli_print_text(cli, "%-44s %7.1f %% %7.1f %%\n", fold->name, 100 * fold->accuracy,
                       100 * fold->control_accuracy);
    }
}

void cli_print_reservoir_result(cli_session *cli, const dn_reservoir_result *result) {
    cli_json_set_count(cli->json, "seeds", result->seed_count);
    cli_json_set_count(cli->json, "features", result->feature_count);
    cli_json_set_count(cli->json, "training_rows", result->training_row_count);
    cli_json_set_count(cli->json, "test_rows", result->test_row_count);
    cli_json_set_number(cli->json, "strength", result->regularization);
    cli_print_text(cli, "%zu features; %zu %s, of which %zu train and %zu test; %zu seed%s.\n",
                   result->feature_count, result->row_count,
                   result->is_classification ? "recordings" : "steps", result->training_row_count,
                   result->test_row_count, result->seed_count, result->seed_count == 1 ? "" : "s");
    if (result->test_row_count == 0)
        return;
    if (result->confusion)
        print_confusion_matrix(cli, result);
    print_folds(cli, result);
    for (size_t i = 0; result->capacities && i < result->output_count; i++) {
        json_t *entry = cli_json_append_object(cli->json, "capacities");
        cli_json_set_string(entry, "target", result->output_names[i]);
        cli_json_set_number(entry, "capacity", result->capacities[i]);
    }
    print_score_table(cli, result);
    if (result->capacities)
        print_capacity_by_degree(cli, result);
    print_esn_settings(cli, &result->esn_settings);
    if (result->caveat != DN_CAVEAT_NONE) {
        cli_json_set_string(cli->json, "caveat", result->caveat_text);
        cli_print_text(cli, "%s\n", result->caveat_text);
    }
}
