/* memristor_counters.c: the paper's three-stage read-out, on a circuit with one memristor per pair
 * of units. */
#include "circuits/hopfield/memristor_counters.h"

#include "base/parallel.h"
#include "circuits/solver/transient.h"

#include <math.h>

enum { CALIBRATION_PULSE_COUNT = 4, MAX_PULSE_COUNT = 1000000 };
/* The memristors are independent, so they are simulated in batches that fit the cache. */
enum { BATCH_SIZE = 1000 };

/* The pattern bits of a memristor's two units. Pattern 0 is the highest bit of word 0. */
typedef struct {
    const uint64_t *first_bits, *second_bits;
    unsigned word_count, pair_index;
} xor_gate;

typedef struct {
    const dn_hopfield_pulse_input *input;
    const dn_hopfield_options *options;
    dn_phase_progress *progress;
    double end_fraction;
    size_t count;
    xor_gate *gates;     /* [count] */
    dn_unit_pair *pairs; /* [count] */
} counter_job;

/* Counter i is a chain: source i, series resistor, node count + i, memristor, ground. */
typedef struct {
    const counter_job *job;
    const dn_write_circuit *circuit;
    size_t count;
    const xor_gate *gates;
    dn_unit_pair *pairs;
    dn_random random;
    dn_topology topology;
    dn_transient_solver *solver;
    double *voltages; /* [terminal] */
} counter_batch;

static uint64_t get_pattern_mask(size_t pattern) { return UINT64_C(1) << (63 - pattern % 64); }

static uint64_t get_gate_outputs(const xor_gate *gate, size_t word) {
    return gate->first_bits[word] ^ gate->second_bits[word];
}

static dn_status create_solver(counter_batch *batch, dn_arena *arena, dn_error *err) {
    const counter_job *job = batch->job;
    const int count = (int)batch->count, ground = 2 * count;
    dn_topology *topology = &batch->topology;
    *topology = (dn_topology){ground + 1, ground, count + 1, .device_count = 1};
    topology->branches = DN_NEW(arena, dn_network_branch, topology->branch_count);
    topology->terminal_nodes = DN_NEW(arena, int, topology->terminal_count);
    topology->models = DN_NEW(arena, const dn_model *, 1);
    batch->voltages = DN_NEW(arena, double, topology->terminal_count);
    if (arena->failed)
        return dn_fail_out_of_memory(err);
    topology->models[0] = job->options->memristor;
    for (int i = 0; i < count; i++) {
        topology->branches[i] =
            (dn_network_branch){i, count + i, DN_RESISTOR,
                                .gain = 1 / batch->circuit->series_resistance, .time_scale = 1};
        topology->branches[count + i] =
            (dn_network_branch){count + i, ground, 0, .gain = 1, .time_scale = 1};
        topology->terminal_nodes[i] = i;
    }
    topology->terminal_nodes[count] = ground;
    dn_topology_apply_variation(topology, job->input->variation, &batch->random);
    const dn_network_solver_options options = {
        .tolerance = 1e-5,
        .thread_count = job->count > BATCH_SIZE ? 1 : job->options->thread_count};
    DN_TRY(dn_transient_solver_create(topology, &options, arena, &batch->solver, err));
    dn_transient_solver_set_monitor(batch->solver, dn_get_phase_monitor(job->progress), 0);
    return DN_OK;
}

/* `relative_duration` is in units of write_duration. */
static dn_status hold_voltage(counter_batch *batch, double voltage, double relative_duration,
                              dn_error *err) {
    for (size_t i = 0; i < batch->count; i++)
        batch->voltages[i] = voltage;
    return dn_transient_solver_hold_voltages(
        batch->solver, batch->voltages, relative_duration * batch->circuit->write_duration, err);
}

static dn_status read_memristors(counter_batch *batch, int stage, dn_error *err) {
    DN_TRY(hold_voltage(batch, batch->circuit->read_voltage, 2, err));
    for (size_t i = 0; i < batch->count; i++) {
        const double voltage = dn_transient_solver_read_probe(
            batch->solver, (dn_network_probe){DN_NODE_VOLTAGE, batch->count + i});
        batch->pairs[i].read_voltages[stage] =
            voltage * (1 + batch->job->input->read_noise * dn_random_draw_normal(&batch->random));
    }
    return DN_OK;
}

static dn_status write_pattern(counter_batch *batch, size_t pattern, dn_error *err) {
    for (size_t i = 0; i < batch->count; i++) {
        const bool is_gate_open =
            get_gate_outputs(&batch->gates[i], pattern / 64) & get_pattern_mask(pattern);
        batch->voltages[i] = is_gate_open ? batch->circuit->write_voltage : 0;
    }
    DN_TRY(dn_transient_solver_hold_voltages(batch->solver, batch->voltages,
                                             batch->circuit->write_duration, err));
    return hold_voltage(batch, 0, 2, err);
}

static dn_status run_stages(counter_batch *batch, dn_error *err) {
    DN_TRY(dn_transient_solver_start(batch->solver, batch->voltages, err));
    DN_TRY(hold_voltage(batch, batch->circuit->write_voltage, 4, err));
    DN_TRY(read_memristors(batch, 0, err));
    for (int i = 0; i < CALIBRATION_PULSE_COUNT; i++) {
        DN_TRY(hold_voltage(batch, batch->circuit->write_voltage, 1, err));
        DN_TRY(hold_voltage(batch, 0, 2, err));
    }
    DN_TRY(read_memristors(batch, 1, err));
    for (size_t i = 0; i < batch->job->input->pattern_count; i++)
        DN_TRY(write_pattern(batch, i, err));
    return read_memristors(batch, 2, err);
}

static dn_status simulate_batch(void *context, size_t batch_index, dn_error *err) {
    const counter_job *job = context;
    const size_t offset = batch_index * BATCH_SIZE;
    DN_SCOPED_ARENA(scratch);
    counter_batch batch = {
        .job = job,
        .circuit = &job->options->circuit,
        .count = job->count - offset < BATCH_SIZE ? job->count - offset : BATCH_SIZE,
        .gates = job->gates + offset,
        .pairs = job->pairs + offset,
        .random = dn_random_create_stream(job->options->seed, UINT64_MAX - 2 * batch_index)};
    DN_TRY(create_solver(&batch, &scratch, err));
    DN_TRY(run_stages(&batch, err));
    for (dn_unit_pair *pair = batch.pairs; pair < batch.pairs + batch.count; pair++) {
        const double *reads = pair->read_voltages;
        const double drop_per_pulse = (reads[0] - reads[1]) / CALIBRATION_PULSE_COUNT;
        pair->count =
            (int)fmin(fmax(round((reads[1] - reads[2]) / drop_per_pulse), 0), MAX_PULSE_COUNT);
    }
    return dn_advance_phase(job->progress, 1, err);
}

static dn_status simulate_counters(counter_job *job, dn_error *err) {
    const size_t batch_count = (job->count + BATCH_SIZE - 1) / BATCH_SIZE;
    dn_begin_phase(job->progress, job->end_fraction, batch_count);
    return dn_run_parallel(simulate_batch, job, batch_count, job->options->thread_count, err);
}

static int compare_gate_outputs(const void *left, const void *right) {
    const xor_gate *a = left, *b = right;
    for (size_t word = 0; word < a->word_count; word++)
        if (get_gate_outputs(a, word) != get_gate_outputs(b, word))
            return get_gate_outputs(a, word) > get_gate_outputs(b, word) ? 1 : -1;
    return 0;
}

/* Without variation and noise, simulates one memristor for each distinct pulse sequence. */
static dn_status simulate_distinct_counters(const counter_job *job, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    size_t *distinct_indices = DN_NEW(&scratch, size_t, job->count);
    if (!distinct_indices)
        return dn_fail_out_of_memory(err);
    xor_gate *gates = job->gates;
    qsort(gates, job->count, sizeof *gates, compare_gate_outputs);
    counter_job distinct = *job;
    distinct.count = 0;
    for (size_t i = 0; i < job->count; i++) {
        if (i == 0 || compare_gate_outputs(&gates[distinct.count - 1], &gates[i]) != 0)
            gates[distinct.count++] = gates[i];
        distinct_indices[gates[i].pair_index] = distinct.count - 1;
    }
    distinct.pairs = DN_NEW(&scratch, dn_unit_pair, distinct.count);
    if (!distinct.pairs)
        return dn_fail_out_of_memory(err);
    DN_TRY(simulate_counters(&distinct, err));
    for (size_t i = 0; i < job->count; i++) {
        dn_unit_pair pair = distinct.pairs[distinct_indices[i]];
        pair.expected_count = job->pairs[i].expected_count;
        job->pairs[i] = pair;
    }
    return DN_OK;
}

dn_status dn_simulate_memristor_counters(const dn_hopfield_pulse_input *input,
                                         const dn_hopfield_options *options,
                                         dn_phase_progress *progress, double end_fraction,
                                         dn_unit_pair *pairs, dn_error *err) {
    DN_SCOPED_ARENA(scratch);
    const size_t unit_count = input->unit_count, word_count = input->pattern_count / 64 + 1;
    uint64_t *bits = DN_NEW(&scratch, uint64_t, unit_count * word_count);
    xor_gate *gates = DN_NEW(&scratch, xor_gate, input->array_count * input->pair_count);
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    for (size_t pattern = 0; pattern < input->pattern_count; pattern++)
        for (size_t i = 0; i < unit_count; i++)
            if (input->patterns[pattern * unit_count + i] < 0)
                bits[i * word_count + pattern / 64] |= get_pattern_mask(pattern);
    unsigned count = 0;
    for (size_t array = 0; array < input->array_count; array++)
        for (size_t i = 0; i < unit_count; i++)
            for (size_t j = i + 1; j < unit_count; j++, count++)
                gates[count] = (xor_gate){bits + i * word_count, bits + j * word_count,
                                          (unsigned)word_count, count};
    counter_job job = {input, options, progress, end_fraction, count, gates, pairs};
    if (input->variation == 0 && input->read_noise == 0)
        return simulate_distinct_counters(&job, err);
    return simulate_counters(&job, err);
}
