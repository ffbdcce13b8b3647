/* search_space.c: the initial architectures, and the mutations of good ones. */
#include "node/search/search_space.h"

#include "datasets/terminals.h"

#include <math.h>
#include <string.h>

/* Of the energy flow: below the first a port only dissipates, and above the second it is not a
 * resistor. */
static const double MIN_RETURNED_FRACTION = 0.003, MAX_RESISTIVE_RETURNED_FRACTION = 0.05;

static const double INITIAL_REGULARIZATION = 2e-3;
enum { LONG_DATA_SAMPLE_COUNT = 5000, MIN_DRIFT_TRACE_COUNT = 5 };

typedef struct {
    const dn_training_data *data;
    const dn_fit_options *options;
    dn_readout readouts[3];
    dn_input_interpolation interpolations[2];
    size_t readout_count, interpolation_count;
} search_space;

static bool requests_delay_model(const dn_fit_options *options) {
    return options->structure == DN_STRUCTURE_DELAY || options->delay_count;
}

static bool requests_states(const dn_fit_options *options) {
    return options->state_count || options->volatility;
}

static bool requests_state_model(const dn_fit_options *options) {
    return options->structure >= DN_STRUCTURE_STATE || requests_states(options) ||
           options->readout || options->is_periodic;
}

dn_status dn_validate_architecture_options(const dn_training_data *data,
                                           const dn_fit_options *options, dn_error *err) {
    const char *source = data->info.provenance.source_names;
    if ((requests_delay_model(options) && requests_state_model(options)) ||
        (options->structure == DN_STRUCTURE_STATIC && requests_states(options)))
        return dn_fail(err, DN_ERR_ARG,
                       "options.delay_count selects a delay model and options.state_count, "
                       "options.volatility, options.readout and options.is_periodic select a state "
                       "model; they cannot be mixed, or contradict options.structure");
    if (!data->has_time_axis && requests_states(options))
        return dn_fail(err, DN_ERR_DATA,
                       "%s: sweeps in one direction without a time axis cannot show memory",
                       source);
    if ((!data->has_time_axis || data->info.is_speed_assumed) &&
        (requests_delay_model(options) || options->readout == DN_READOUT_CHARGE ||
         options->volatility == DN_VOLATILE))
        return dn_fail(err, DN_ERR_DATA,
                       "%s: has no time axis, which delays, a charge and relaxation need; set "
                       "options.dt",
                       source);
    if (options->readout == DN_READOUT_CHARGE &&
        options->input_interpolation == DN_INTERPOLATION_HOLD)
        return dn_fail(
            err, DN_ERR_ARG,
            "options.readout=charge requires options.input_interpolation=linear; got hold");
    return DN_OK;
}

/* Whether the inputs change mostly in steps, which may lie anywhere between two samples. */
static bool has_stepped_inputs(const dn_training_data *data) {
    double first_difference_sum = 0, second_difference_sum = 0;
    for (size_t p = 0; p < data->segments.count; p++) {
        const dn_trace *trace = &data->segments.items[p].trace;
        for (size_t i = 0; i < data->info.signals.input_count; i++) {
            const double *u = trace->inputs[i],
                         range = data->input_moments[i].maximum - data->input_moments[i].minimum;
            for (size_t k = 2; range > 0 && k < trace->length; k++) {
                first_difference_sum += pow((u[k] - u[k - 1]) / range, 2);
                second_difference_sum += pow((u[k] - 2 * u[k - 1] + u[k - 2]) / range, 2);
            }
        }
    }
    return second_difference_sum > 0.7 * first_difference_sum;
}

static void select_readouts(search_space *space) {
    const dn_training_data *data = space->data;
    const dn_moments *y = &data->output_moments[0];
    const dn_label *label = &data->info.signals.outputs[0];
    const double returned = data->returned_energy_fraction;
    const bool has_one_sign = fmin(y->maximum, -y->minimum) < 0.03 * (y->maximum - y->minimum);
    const bool is_current = strcmp(label->unit, "A") == 0;
    const bool needs_one_sign = data->info.terminals != DN_SIGNAL_BLOCK ||
                                dn_is_capacitance(label) || data->has_only_reads ||
                                strcmp(label->unit, "S") == 0 || strcmp(label->unit, "Ohm") == 0;
    dn_readout *readout = space->readouts;
    if (space->options->readout) {
        *readout++ = space->options->readout;
    } else if (data->port_index >= 0) {
        const bool allows_charge = data->port_index == 0 && !data->is_static &&
                                   !data->info.is_speed_assumed &&
                                   space->options->input_interpolation != DN_INTERPOLATION_HOLD;
        if (returned < MAX_RESISTIVE_RETURNED_FRACTION)
            *readout++ = DN_READOUT_CONDUCTANCE;
        if (returned > MIN_RETURNED_FRACTION && allows_charge)
            *readout++ = DN_READOUT_CHARGE;
        if (returned > MIN_RETURNED_FRACTION) /* a source */
            *readout++ = DN_READOUT_FREE;
    } else {
        if (has_one_sign && (needs_one_sign || is_current))
            *readout++ = DN_READOUT_CAPACITANCE;
        if (!(has_one_sign && needs_one_sign))
            *readout++ = DN_READOUT_FREE;
    }
    space->readout_count = (size_t)(readout - space->readouts);
}

static search_space create_search_space(const dn_training_data *data,
                                        const dn_fit_options *options) {
    search_space space = {data, options};
    select_readouts(&space);
    if (!options->input_interpolation && !data->is_static && data->samples_per_row == 1 &&
        !data->info.is_speed_assumed && has_stepped_inputs(data))
        space.interpolations[space.interpolation_count++] = DN_INTERPOLATION_HOLD;
    space.interpolations[space.interpolation_count++] =
        options->input_interpolation ? options->input_interpolation : DN_INTERPOLATION_LINEAR;
    return space;
}

bool dn_can_be_non_volatile(const dn_training_data *data) {
    const dn_moments *u = &data->input_moments[0];
    return data->info.is_speed_assumed ||
           ((data->info.terminals != DN_SIGNAL_BLOCK || data->port_index >= 0) &&
            u->maximum > u->minimum);
}

/* Delays and rotations have no physical guarantees, and need nearly uniform sample intervals. */
static bool allows_generic_dynamics(const search_space *space) {
    const dn_training_data *data = space->data;
    return space->readouts[space->readout_count - 1] == DN_READOUT_FREE && !data->is_static &&
           !data->info.is_speed_assumed && space->options->volatility != DN_NON_VOLATILE &&
           data->long_interval < 3 * data->short_interval &&
           data->info.max_sample_interval < 100 * data->median_interval;
}

/* Drift acts on the rates, and shows over many cycles or between several traces. A fit of
 * variation, which requests DN_STRUCTURE_STATE, models it otherwise. */
static bool allows_drift(const search_space *space, const dn_architecture *a) {
    const dn_fit_options *options = space->options;
    return a->dynamics == DN_DYNAMICS_SWITCHING && !a->is_rate_independent && !a->is_volatile &&
           !options->state_count && options->structure == DN_STRUCTURE_AUTO &&
           (dn_can_show_wear(space->data) ||
            (space->data->segments.count >= MIN_DRIFT_TRACE_COUNT && !a->has_fixed_start));
}

static bool is_allowed(const search_space *space, const dn_architecture *a) {
    const dn_training_data *data = space->data;
    const dn_fit_options *options = space->options;
    if (a->hidden_widths[0] < 2 && !options->hidden_widths[0])
        return false;
    if (a->dynamics == DN_DYNAMICS_DELAY)
        return a->state_count >= 1 && (a->state_count <= 10 || options->delay_count) &&
               (requests_delay_model(options) ||
                (!requests_state_model(options) && allows_generic_dynamics(space) &&
                 data->info.terminals == DN_SIGNAL_BLOCK));
    if (requests_delay_model(options) ||
        (a->readout == DN_READOUT_CHARGE && a->input_interpolation == DN_INTERPOLATION_HOLD))
        return false;
    if (a->state_count <= 0)
        return a->state_count == 0 && a->dynamics == DN_DYNAMICS_CASCADE &&
               !requests_states(options);
    if (options->structure == DN_STRUCTURE_STATIC || (data->is_static && !requests_states(options)))
        return false;
    if (a->dynamics == DN_DYNAMICS_RESONANT)
        return a->state_count % 2 == 0 && (a->state_count <= 12 || options->state_count) &&
               allows_generic_dynamics(space);
    const bool is_switching = a->dynamics == DN_DYNAMICS_SWITCHING;
    if (a->has_drift && !allows_drift(space, a))
        return false;
    if (a->is_volatile ? options->volatility == DN_NON_VOLATILE || data->info.is_speed_assumed
                       : options->volatility == DN_VOLATILE)
        return false;
    if (dn_has_threshold(a) &&
        (!(dn_can_be_non_volatile(data) || options->volatility == DN_NON_VOLATILE) ||
         (a->readout == DN_READOUT_FREE && space->readout_count > 1)))
        return false;
    return (a->state_count <= (is_switching ? 4 : 6) || options->state_count) &&
           (is_switching || !data->info.is_speed_assumed);
}

static void apply_fixed_options(const dn_training_data *data, const dn_fit_options *options,
                                dn_architecture *a) {
    size_t state_count =
        a->dynamics == DN_DYNAMICS_DELAY ? options->delay_count : options->state_count;
    a->state_count = state_count ? (int)state_count : a->state_count;
    a->readout = a->dynamics >= DN_DYNAMICS_RESONANT ? DN_READOUT_FREE : a->readout;
    a->is_volatile |= a->dynamics >= DN_DYNAMICS_RESONANT;
    a->is_rate_independent |= data->is_rate_independent && a->dynamics == DN_DYNAMICS_SWITCHING;
    a->has_retained_state &= a->is_volatile && a->dynamics == DN_DYNAMICS_SWITCHING &&
                             a->state_count > 1 && !options->volatility;
    /* Fitted initial states would absorb the differences between the cycles. */
    a->has_fixed_start |= options->is_stochastic && data->segments.count >= MIN_DRIFT_TRACE_COUNT;
    a->has_simple_kinetics &= !data->has_only_reads; /* repeated pulses show the window function */
    a->seed = options->seed;
    for (size_t i = 0; options->hidden_widths[0] && i < DN_MAX_LAYERS; i++)
        a->hidden_widths[i] = (int)options->hidden_widths[i];
}

static bool are_equivalent(const dn_architecture *a, const dn_architecture *b) {
    return a->dynamics == b->dynamics && a->readout == b->readout &&
           a->input_interpolation == b->input_interpolation && a->state_count == b->state_count &&
           a->hidden_widths[0] == b->hidden_widths[0] && a->is_volatile == b->is_volatile &&
           a->has_linear_state_readout == b->has_linear_state_readout &&
           a->has_drift == b->has_drift && a->is_rate_independent == b->is_rate_independent &&
           a->has_simple_kinetics == b->has_simple_kinetics &&
           a->has_retained_state == b->has_retained_state;
}

typedef struct {
    enum { EVERY_READOUT, FIRST_READOUT, LONG_DATA } scope;
    dn_architecture architecture;
} search_template;

#define TEMPLATE(scope, kind, states, width, ...)                                                  \
    {                                                                                              \
        scope, {                                                                                   \
            DN_DYNAMICS_##kind, .state_count = (states), .hidden_widths = {width}, __VA_ARGS__     \
        }                                                                                          \
    }

/* A fit without a search takes the first that is allowed. */
static const search_template TEMPLATES[] = {
    TEMPLATE(EVERY_READOUT, CASCADE, 2, 4, .is_volatile = true, .has_squared_input = true),
    TEMPLATE(EVERY_READOUT, SWITCHING, 1, 4, .is_volatile = false),
    TEMPLATE(EVERY_READOUT, RESONANT, 4, 6, .is_volatile = true),
    TEMPLATE(EVERY_READOUT, CASCADE, 1, 4, .is_volatile = true, .has_squared_input = true),
    TEMPLATE(EVERY_READOUT, SWITCHING, 2, 4, .has_fixed_start = true),
    TEMPLATE(EVERY_READOUT, CASCADE, 0, 6, .is_volatile = true),
    TEMPLATE(EVERY_READOUT, DELAY, 3, 8, .is_volatile = true),
    TEMPLATE(FIRST_READOUT, SWITCHING, 2, 4, .is_volatile = true),
    TEMPLATE(FIRST_READOUT, SWITCHING, 1, 4, .is_volatile = true),
    TEMPLATE(FIRST_READOUT, SWITCHING, 2, 4, .is_volatile = true, .has_retained_state = true),
    TEMPLATE(FIRST_READOUT, SWITCHING, 1, 3, .has_fixed_start = true, .is_rate_independent = true),
    TEMPLATE(FIRST_READOUT, SWITCHING, 1, 4, .is_rate_independent = true),
    TEMPLATE(FIRST_READOUT, SWITCHING, 3, 3, .has_fixed_start = true),
    TEMPLATE(FIRST_READOUT, SWITCHING, 1, 4, .has_simple_kinetics = true),
    TEMPLATE(FIRST_READOUT, SWITCHING, 2, 2, .has_simple_kinetics = true),
    TEMPLATE(FIRST_READOUT, SWITCHING, 3, 2, .has_fixed_start = true, .has_simple_kinetics = true),
    TEMPLATE(FIRST_READOUT, SWITCHING, 2, 3, .has_fixed_start = true, .has_simple_kinetics = true),
    TEMPLATE(FIRST_READOUT, SWITCHING, 1, 4, .has_drift = true),
    TEMPLATE(FIRST_READOUT, SWITCHING, 2, 2, .has_drift = true, .has_simple_kinetics = true),
    TEMPLATE(FIRST_READOUT, COUPLED, 2, 4, .has_squared_input = true),
    TEMPLATE(FIRST_READOUT, COUPLED, 2, 4, .is_volatile = true),
    TEMPLATE(FIRST_READOUT, CASCADE, 3, 4, .is_volatile = true, .has_linear_state_readout = true,
             .has_fixed_start = true),
    TEMPLATE(FIRST_READOUT, CASCADE, 1, 4, .is_volatile = true, .has_linear_state_readout = true),
    TEMPLATE(LONG_DATA, RESONANT, 2, 6, .is_volatile = true),
    TEMPLATE(LONG_DATA, RESONANT, 6, 6, .is_volatile = true),
};

size_t dn_create_initial_population(const dn_training_data *data, const dn_fit_options *options,
                                    dn_candidate out[DN_MAX_INITIAL_CANDIDATES]) {
    const search_space space = create_search_space(data, options);
    size_t count = 0;
    for (const search_template *template = TEMPLATES;
         template <TEMPLATES + DN_ARRAY_LENGTH(TEMPLATES); template ++)
        for (size_t variant = 0; variant < space.readout_count * space.interpolation_count;
             variant++) {
            dn_architecture a = template->architecture;
            a.readout = space.readouts[variant / space.interpolation_count];
            a.input_interpolation = space.interpolations[variant % space.interpolation_count];
            a.stream = count;
            apply_fixed_options(data, options, &a);
            bool is_included =
                is_allowed(&space, &a) && count < DN_MAX_INITIAL_CANDIDATES &&
                (template->scope == EVERY_READOUT || variant < space.interpolation_count) &&
                (template->scope != LONG_DATA || data->sample_count > LONG_DATA_SAMPLE_COUNT);
            for (size_t i = 0; i < count; i++)
                is_included &= !are_equivalent(&out[i].architecture, &a);
            if (is_included)
                out[count++] = (dn_candidate){a, .regularization = INITIAL_REGULARIZATION};
        }
    return count;
}

typedef enum {
    MUTATE_STATE_COUNT,
    MUTATE_WIDTH,
    MUTATE_REGULARIZATION,
    MUTATE_READOUT,
    MUTATE_VOLATILITY,
    MUTATE_START,
    MUTATE_SIMPLICITY, /* of the kinetics or the readout */
    MUTATE_VARIANT     /* rate independence, the drift, the squared input or the coupling */
} mutation;

static void apply_random_mutation(const search_space *space, dn_candidate *child,
                                  dn_random *random) {
    static const mutation mutations[] = {
        MUTATE_STATE_COUNT, MUTATE_STATE_COUNT,    MUTATE_STATE_COUNT,    MUTATE_WIDTH,
        MUTATE_WIDTH,       MUTATE_REGULARIZATION, MUTATE_REGULARIZATION, MUTATE_READOUT,
        MUTATE_VOLATILITY,  MUTATE_SIMPLICITY,     MUTATE_VARIANT,        MUTATE_START,
        MUTATE_START};
    enum { GENERIC_MUTATION_COUNT = 8 }; /* that apply to resonant and delay models */
    dn_architecture *a = &child->architecture;
    const bool should_increase = dn_random_draw_uniform(random) < 0.6;
    const size_t count =
        a->dynamics >= DN_DYNAMICS_RESONANT ? GENERIC_MUTATION_COUNT : DN_ARRAY_LENGTH(mutations);
    switch (mutations[dn_random_draw_index(random, count)]) {
    case MUTATE_STATE_COUNT:
        a->state_count +=
            (should_increase ? 1 : -1) * (a->dynamics == DN_DYNAMICS_RESONANT ? 2 : 1);
        break;
    case MUTATE_WIDTH:
        a->hidden_widths[0] =
            (int)fmin(round(a->hidden_widths[0] * (should_increase ? 1.5 : 0.67)), 32);
        break;
    case MUTATE_REGULARIZATION:
        child->regularization =
            fmin(fmax(child->regularization * (should_increase ? 3.5 : 0.2), 1e-5), 0.15);
        break;
    case MUTATE_READOUT:
        a->readout = space->readouts[dn_random_draw_index(random, space->readout_count)];
        a->input_interpolation =
            space->interpolations[dn_random_draw_index(random, space->interpolation_count)];
        break;
    case MUTATE_VOLATILITY:
        a->is_volatile = !a->is_volatile || (should_increase && a->has_retained_state);
        a->has_retained_state = should_increase && !a->has_retained_state;
        break;
    case MUTATE_START:
        a->has_fixed_start = !a->has_fixed_start;
        break;
    case MUTATE_SIMPLICITY:
        if (a->dynamics == DN_DYNAMICS_SWITCHING && dn_is_port_readout(a->readout))
            a->has_simple_kinetics = !a->has_simple_kinetics;
        else
            a->has_linear_state_readout = !a->has_linear_state_readout;
        break;
    case MUTATE_VARIANT:
        if (a->dynamics == DN_DYNAMICS_SWITCHING && should_increase)
            a->is_rate_independent = !a->is_rate_independent;
        else if (a->dynamics == DN_DYNAMICS_SWITCHING)
            a->has_drift = !a->has_drift;
        else if (should_increase)
            a->has_squared_input = !a->has_squared_input;
        else
            a->dynamics =
                a->dynamics == DN_DYNAMICS_CASCADE ? DN_DYNAMICS_COUPLED : DN_DYNAMICS_CASCADE;
        break;
    }
}

dn_candidate dn_mutate_candidate(const dn_training_data *data, const dn_fit_options *options,
                                 const dn_candidate *parent, dn_random *random) {
    const search_space space = create_search_space(data, options);
    dn_candidate child = {parent->architecture, .regularization = parent->regularization};
    for (int mutation_count = 1 + (int)dn_random_draw_index(random, 2); mutation_count > 0;
         mutation_count--) {
        dn_candidate mutated = child;
        apply_random_mutation(&space, &mutated, random);
        apply_fixed_options(data, options, &mutated.architecture);
        child = is_allowed(&space, &mutated.architecture) ? mutated : child;
    }
    child.architecture.stream = dn_random_draw_bits(random);
    return child;
}
