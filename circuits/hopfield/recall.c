/* recall.c: the update rules, and recall trials with corrupted patterns. */
#include "circuits/hopfield/recall.h"

#include "base/parallel.h"

#include <stdatomic.h>
#include <string.h>

/* The round limit of DN_UPDATE_PAPER and of DN_UPDATE_SYNC, which can cycle. */
enum { MAX_ROUNDS = 20 };
enum { TRIALS_PER_BATCH = 16, MIN_PARALLEL_WORK = 20000000 };

/* fields += sign * interactions[unit], by conditional negation, since SSE2 has no 32-bit
 * multiplication. */
static void add_unit_field(const dn_hopfield_network *network, size_t unit, int sign, int *fields) {
    const size_t unit_count = network->unit_count;
    const int *row = network->interactions + unit * unit_count, negate = -(sign < 0);
#pragma omp simd
    for (size_t j = 0; j < unit_count; j++)
        fields[j] += (row[j] ^ negate) - negate;
}

static void compute_fields(const dn_hopfield_network *network, const signed char *state,
                           int *fields) {
    memset(fields, 0, network->unit_count * sizeof *fields);
    for (size_t i = 0; i < network->unit_count; i++)
        add_unit_field(network, i, state[i], fields);
}

double dn_hopfield_compute_energy(const dn_hopfield_network *network, const signed char *state) {
    int fields[DN_MAX_DOMES];
    compute_fields(network, state, fields);
    double energy = 0;
    for (size_t i = 0; i < network->unit_count; i++)
        energy -= 0.5 * state[i] * fields[i];
    return energy;
}

bool dn_hopfield_is_fixed_point(const dn_hopfield_network *network, const signed char *state) {
    for (size_t i = 0; i < network->unit_count; i++) {
        const int *row = network->interactions + i * network->unit_count;
        int field = 0;
        for (size_t j = 0; j < network->unit_count; j++)
            field += row[j] * state[j];
        if (field * state[i] < 0)
            return false;
    }
    return true;
}

bool dn_are_equal_up_to_sign(const signed char *a, const signed char *b, size_t unit_count) {
    for (size_t i = 1; i < unit_count; i++)
        if (a[i] * b[i] != a[0] * b[0])
            return false;
    return true;
}

bool dn_hopfield_is_stored_pattern(const dn_hopfield_network *network, const signed char *state) {
    for (size_t p = 0; p < network->pattern_count; p++)
        if (dn_are_equal_up_to_sign(state, network->patterns + p * network->unit_count,
                                    network->unit_count))
            return true;
    return false;
}

/* Returns whether a unit changed, which for sequential updates means that the energy decreased. */
static bool run_update_round(const dn_hopfield_network *network, dn_update_rule rule,
                             dn_random *random, signed char *state, int *fields) {
    size_t unit_count = network->unit_count, order[DN_MAX_DOMES];
    for (size_t i = 0; i < unit_count; i++)
        order[i] = rule == DN_UPDATE_PAPER ? dn_random_draw_index(random, unit_count) : i;
    if (rule == DN_UPDATE_ASYNC)
        dn_random_shuffle(random, order, unit_count);
    int previous_fields[DN_MAX_DOMES];
    const int *input_fields =
        rule == DN_UPDATE_SYNC ? memcpy(previous_fields, fields, unit_count * sizeof(int)) : fields;
    bool has_changed = false;
    for (size_t i = 0; i < unit_count; i++) {
        const size_t unit = order[i];
        if (input_fields[unit] * state[unit] < 0) {
            state[unit] = (signed char)-state[unit];
            add_unit_field(network, unit, state[unit],
                           fields); /* twice: the unit changes by 2 * sign */
            add_unit_field(network, unit, state[unit], fields);
            has_changed = true;
        }
    }
    return has_changed;
}

void dn_hopfield_update_until_converged(const dn_hopfield_network *network, dn_update_rule rule,
                                        dn_random *random, signed char *state) {
    int fields[DN_MAX_DOMES];
    compute_fields(network, state, fields);
    for (int round = 0; rule == DN_UPDATE_ASYNC || round < MAX_ROUNDS; round++)
        if (!run_update_round(network, rule, random, state, fields))
            return;
}

typedef struct {
    const dn_hopfield_network *network;
    const dn_hopfield_options *options;
    dn_phase_progress *progress;
    size_t first_trial, trial_count;
    atomic_size_t any_count, same_count;
} recall_context;

static dn_status run_trial_batch(void *opaque, size_t batch_index, dn_error *err) {
    recall_context *context = opaque;
    const dn_hopfield_network *network = context->network;
    const dn_hopfield_options *options = context->options;
    const size_t unit_count = network->unit_count, offset = batch_index * TRIALS_PER_BATCH;
    const size_t remaining_count = context->trial_count - offset;
    const size_t count = remaining_count < TRIALS_PER_BATCH ? remaining_count : TRIALS_PER_BATCH;
    size_t any_count = 0, same_count = 0;
    for (size_t trial = offset; trial < offset + count; trial++) {
        dn_random random = dn_random_create_stream(options->seed, context->first_trial + trial);
        const signed char *pattern =
            network->patterns + dn_random_draw_index(&random, network->pattern_count) * unit_count;
        signed char state[DN_MAX_DOMES];
        for (size_t i = 0; i < unit_count; i++)
            state[i] = pattern[i] + options->noise * dn_random_draw_normal(&random) < 0 ? -1 : 1;
        dn_hopfield_update_until_converged(network, options->update_rule, &random, state);
        any_count += dn_hopfield_is_stored_pattern(network, state);
        same_count += dn_are_equal_up_to_sign(state, pattern, unit_count);
    }
    context->any_count += any_count;
    context->same_count += same_count;
    return dn_advance_phase(context->progress, count, err);
}

dn_status dn_hopfield_measure_recall(const dn_hopfield_network *network,
                                     const dn_hopfield_options *options, size_t first_trial,
                                     size_t trial_count, dn_phase_progress *progress,
                                     dn_recall_rates *rates, dn_error *err) {
    recall_context context = {network, options, progress, first_trial, .trial_count = trial_count};
    const size_t work = network->unit_count * network->unit_count * trial_count;
    DN_TRY(dn_run_parallel(run_trial_batch, &context,
                           (trial_count + TRIALS_PER_BATCH - 1) / TRIALS_PER_BATCH,
                           work > MIN_PARALLEL_WORK ? options->thread_count : 1, err));
    *rates = (dn_recall_rates){(double)context.any_count / (double)trial_count,
                               (double)context.same_count / (double)trial_count};
    return DN_OK;
}
