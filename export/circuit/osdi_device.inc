/* The OSDI device. rt_equations computes the current and the charge of each node, and their partial
 * derivatives for each matrix entry. The entries with a reactive part come first. */
#define COUNT_ONE(...) +1
enum { NODE_COUNT = 0 NODES(COUNT_ONE), ENTRY_COUNT = 0 ENTRIES(COUNT_ONE) };
enum { PARAMETER_COUNT = 0 PARAMETERS(COUNT_ONE), MULTIPLIER = PARAMETER_COUNT - 1 };
enum { PROBE_COUNT = 0 PROBES(COUNT_ONE) };
enum { SENSED_COUNT = sizeof sensed_ports / sizeof *sensed_ports };

/* A value on the .model line is the default for each instance. */
typedef struct {
    double values[PARAMETER_COUNT];
    unsigned char is_set[PARAMETER_COUNT];
} parameter_set;

/* An array that may be empty has one spare element. */
typedef struct {
    parameter_set parameters;
    unsigned char is_valid;
    uint32_t node_map[NODE_COUNT];
    double temperature, initial_state[STATE_COUNT + 1];
    double voltages[SENSED_COUNT], probes[PROBE_COUNT], distances[DISTANCE_COUNT + 1];
    double currents[NODE_COUNT], charges[NODE_COUNT];
    double conductances[ENTRY_COUNT], capacitances[REACTIVE_COUNT + 1];
    double *matrix_elements[ENTRY_COUNT], *reactive_elements[REACTIVE_COUNT + 1];
} device;

#define NODE(index, name, has_charge)                                                              \
    {name,                                                                                         \
     "V",                                                                                          \
     "A",                                                                                          \
     offsetof(device, currents[index]),                                                            \
     has_charge ? offsetof(device, charges[index]) : OSDI_NONE,                                    \
     {OSDI_NONE, OSDI_NONE},                                                                       \
     0},
static const osdi_node nodes[] = {NODES(NODE)};
static const osdi_nature_reference no_natures[NODE_COUNT];

#define ENTRY(index, row, column)                                                                  \
    {row, column,                                                                                  \
     index < REACTIVE_COUNT ? offsetof(device, reactive_elements) + index * sizeof(double *)       \
                            : OSDI_NONE,                                                           \
     OSDI_HAS_RESISTIVE | (index < REACTIVE_COUNT ? OSDI_HAS_REACTIVE : 0)},
static const osdi_entry entries[] = {ENTRIES(ENTRY)};

#define PARAMETER(name, value, minimum, maximum, description)                                      \
    {(const char *const[]){name}, 0, description, "", OSDI_INSTANCE_PARAMETER, 0},
#define PROBE(name, description) {(const char *const[]){name}, 0, description, "", OSDI_OUTPUT, 0},
static const osdi_parameter parameters[] = {PARAMETERS(PARAMETER) PROBES(PROBE)};

#define DEFAULT(name, value, minimum, maximum, description) value,
static const double defaults[] = {PARAMETERS(DEFAULT)};
#define RANGE(name, value, minimum, maximum, description) {minimum, maximum},
static const double ranges[][2] = {PARAMETERS(RANGE)};

static const osdi_noise_source noise_sources[] = {{"white", {NOISE_PORT}}};
static const uint32_t noise_types[] = {OSDI_WHITE_NOISE};

static void *access_parameter(void *instance, void *model, uint32_t id, uint32_t flags) {
    if (id >= PARAMETER_COUNT)
        return instance && id < PARAMETER_COUNT + PROBE_COUNT
                   ? &((device *)instance)->probes[id - PARAMETER_COUNT]
                   : NULL;
    parameter_set *s = flags & OSDI_ACCESS_INSTANCE ? instance : model;
    if (!s)
        return NULL;
    s->is_set[id] |= flags & OSDI_ACCESS_WRITE;
    return &s->values[id];
}

static uint32_t is_parameter_set(void *set, uint32_t id) {
    return id < PARAMETER_COUNT && ((const parameter_set *)set)->is_set[id];
}

/* Reports each parameter that is out of range. The simulator frees the list of errors. */
static int apply_defaults(parameter_set *s, const double *fallback, osdi_setup *result) {
    *result = (osdi_setup){0, 0, NULL};
    for (uint32_t i = 0; i < PARAMETER_COUNT; i++) {
        const double value = s->values[i] = s->is_set[i] ? s->values[i] : fallback[i];
        if (value == defaults[i] || (value >= ranges[i][0] && value <= ranges[i][1]))
            continue;
        if (!result->errors)
            result->errors = malloc(PARAMETER_COUNT * sizeof *result->errors);
        if (result->errors)
            result->errors[result->error_count++] = (osdi_setup_error){OSDI_OUT_OF_BOUNDS, i};
        else
            result->flags = OSDI_FATAL;
    }
    return !result->errors && !result->flags;
}

static void setup_model(void *handle, void *model, void *options, osdi_setup *result) {
    (void)handle, (void)options;
    apply_defaults(model, defaults, result);
}

static void setup_instance(void *handle, void *instance, void *model, double temperature,
                           uint32_t terminals, void *options, osdi_setup *result) {
    (void)handle, (void)terminals, (void)options;
    device *d = instance;
    d->is_valid = apply_defaults(&d->parameters, ((const parameter_set *)model)->values, result);
    d->temperature = temperature;
    rt_setup(d->parameters.values, d->initial_state);
}

static double get_voltage(const device *d, const double *solution, uint32_t node) {
    return node == OSDI_NONE ? 0 : solution[d->node_map[node]];
}

/* Evaluates the equations at `fraction` of the node voltages. Returns whether they are finite. */
static int evaluate_at(device *d, const osdi_evaluation *evaluation, double fraction) {
    const double is_static = !(evaluation->time > 0);
    const double is_initial_point =
        is_static && (evaluation->flags & (OSDI_TRANSIENT | OSDI_INITIAL_CONDITION));
    for (int i = 0; i < SENSED_COUNT; i++)
        d->voltages[i] = fraction * (get_voltage(d, evaluation->solution, sensed_ports[i].plus) -
                                     get_voltage(d, evaluation->solution, sensed_ports[i].minus));
    rt_equations(d->voltages, d->parameters.values, &d->parameters.values[MULTIPLIER],
                 &d->temperature, d->initial_state, &is_static, &is_initial_point, d->currents,
                 d->charges, d->conductances, d->capacitances, d->probes, d->distances);
    double sum = 0;
    for (int node = 0; node < NODE_COUNT; node++)
        sum += d->currents[node] + d->charges[node];
    for (int i = 0; i < ENTRY_COUNT; i++)
        sum += d->conductances[i];
    return isfinite(sum);
}

/* A simulator accepts an iterate that is within its tolerance of the next one. A fast state that
 * should stop when its drive recedes would then follow the drive back, a little in every step. So
 * its distance from its steady state must also converge, relative to itself. */
static int have_distances_converged(const device *d, const double *previous) {
    for (int i = 0; i < DISTANCE_COUNT; i++)
        if (fabs(d->distances[i] - previous[i]) > 0.01 * fabs(previous[i]) + 1e-12)
            return 0;
    return 1;
}

/* A Newton iterate may overflow an exponential or leave the domain of a logarithm. The equations
 * are then extrapolated linearly from a point nearer to the initial state at 0 V. */
static uint32_t evaluate(void *handle, void *instance, void *model, osdi_evaluation *evaluation) {
    (void)handle, (void)model;
    device *d = instance;
    if (!d->is_valid)
        return OSDI_FATAL;
    double fraction = 1, previous_distances[DISTANCE_COUNT + 1];
    memcpy(previous_distances, d->distances, sizeof previous_distances);
    while (!evaluate_at(d, evaluation, fraction) && fraction > 1e-30)
        fraction *= 0.7;
    if (fraction == 1)
        return have_distances_converged(d, previous_distances) ? 0 : OSDI_LIMITED;
    for (int i = 0; i < ENTRY_COUNT; i++) {
        const double rest = (1 - fraction) * get_voltage(d, evaluation->solution, entries[i].column);
        d->currents[entries[i].row] += d->conductances[i] * rest;
        d->charges[entries[i].row] += i < REACTIVE_COUNT ? d->capacitances[i] * rest : 0;
    }
    return OSDI_LIMITED;
}

static void load_noise(void *instance, void *model, double frequency, double *density) {
    (void)model, (void)frequency;
    const device *d = instance;
    rt_noise(d->voltages, d->parameters.values, &d->parameters.values[MULTIPLIER], &d->temperature,
             d->initial_state, density);
}

static void load_noise_parameters(void *instance, void *model, double *power, double *exponent) {
    load_noise(instance, model, 1, power);
    if (NOISE_COUNT)
        *exponent = 0;
}

static void load_nothing(void *instance, void *model, double *destination) {
    (void)instance, (void)model, (void)destination;
}

static void load_currents(void *instance, void *model, double *destination) {
    (void)model;
    const device *d = instance;
    for (int node = 0; node < NODE_COUNT; node++)
        destination[d->node_map[node]] += d->currents[node];
}

static void load_charges(void *instance, void *model, double *destination) {
    (void)model;
    const device *d = instance;
    for (int node = 0; node < NODE_COUNT; node++)
        destination[d->node_map[node]] += d->charges[node];
}

static double get_matrix_value(const device *d, int entry, double alpha) {
    return d->conductances[entry] + (entry < REACTIVE_COUNT ? alpha * d->capacitances[entry] : 0);
}

static void load_transient_right_side(void *instance, void *model, double *destination,
                                      double *solution, double alpha) {
    (void)model;
    const device *d = instance;
    double sums[NODE_COUNT] = {0};
#define PRODUCT(index, row, column)                                                                \
    sums[row] += get_matrix_value(d, index, alpha) * solution[d->node_map[column]];
    ENTRIES(PRODUCT)
    for (int node = 0; node < NODE_COUNT; node++)
        destination[d->node_map[node]] += sums[node] - d->currents[node];
}

static void load_dc_right_side(void *instance, void *model, double *destination, double *solution) {
    load_transient_right_side(instance, model, destination, solution, 0);
}

/* ngspice may load an instance whose setup failed, and which therefore has no matrix elements. */
static void load_transient_matrix(void *instance, void *model, double alpha) {
    (void)model;
    const device *d = instance;
    for (int i = 0; d->is_valid && i < ENTRY_COUNT; i++)
        *d->matrix_elements[i] += get_matrix_value(d, i, alpha);
}

static void load_conductances(void *instance, void *model) {
    load_transient_matrix(instance, model, 0);
}

static void load_capacitances(void *instance, void *model, double alpha) {
    (void)model;
    const device *d = instance;
    for (int i = 0; d->is_valid && i < REACTIVE_COUNT; i++)
        *d->reactive_elements[i] += alpha * d->capacitances[i];
}

static void load_conductances_at(void *instance, void *model, size_t offset) {
    (void)model;
    const device *d = instance;
    for (int i = 0; i < ENTRY_COUNT; i++)
        d->matrix_elements[i][offset] += d->conductances[i];
}

static void load_capacitances_at(void *instance, void *model, size_t offset) {
    (void)model;
    const device *d = instance;
    for (int i = 0; i < REACTIVE_COUNT; i++)
        d->reactive_elements[i][offset] += d->capacitances[i];
}

static void write_conductances(void *instance, void *model, double *destination) {
    (void)model;
    memcpy(destination, ((const device *)instance)->conductances, ENTRY_COUNT * sizeof(double));
}

static void write_capacitances(void *instance, void *model, double *destination) {
    (void)model;
    for (int i = 0; i < REACTIVE_COUNT; i++)
        destination[i] = ((const device *)instance)->capacitances[i];
}

const uint32_t OSDI_VERSION_MAJOR = 0, OSDI_VERSION_MINOR = OSDI_MINOR, OSDI_NUM_DESCRIPTORS = 1;
#if OSDI_MINOR >= 4
const uint32_t OSDI_DESCRIPTOR_SIZE = sizeof(osdi_descriptor);
#endif

const osdi_descriptor OSDI_DESCRIPTORS[] = {{
    .name = NAME,
    .node_count = NODE_COUNT,
    .terminal_count = PIN_COUNT,
    .nodes = nodes,
    .entry_count = ENTRY_COUNT,
    .entries = entries,
    .noise_sources = noise_sources,
    .noise_count = NOISE_COUNT,
    .parameter_count = PARAMETER_COUNT,
    .instance_parameter_count = PARAMETER_COUNT,
    .output_count = PROBE_COUNT,
    .parameters = parameters,
    .node_map_offset = offsetof(device, node_map),
    .matrix_elements_offset = offsetof(device, matrix_elements),
    .step_bound_offset = OSDI_NONE,
    .instance_size = sizeof(device),
    .model_size = sizeof(parameter_set),
    .access = access_parameter,
    .setup_model = setup_model,
    .setup_instance = setup_instance,
    .evaluate = evaluate,
    .load_noise = load_noise,
    .load_currents = load_currents,
    .load_charges = load_charges,
    .load_current_limits = load_nothing,
    .load_charge_limits = load_nothing,
    .load_dc_right_side = load_dc_right_side,
    .load_transient_right_side = load_transient_right_side,
    .load_conductances = load_conductances,
    .load_capacitances = load_capacitances,
    .load_transient_matrix = load_transient_matrix,
    .is_model_parameter_set = is_parameter_set,
    .is_instance_parameter_set = is_parameter_set,
    .resistive_entry_count = ENTRY_COUNT,
    .reactive_entry_count = REACTIVE_COUNT,
    .write_conductances = write_conductances,
    .write_capacitances = write_capacitances,
    .input_count = SENSED_COUNT,
    .inputs = sensed_ports,
    .load_conductances_at = load_conductances_at,
    .load_capacitances_at = load_capacitances_at,
    .unknown_natures = no_natures,
    .residual_natures = no_natures,
    .noise_types = noise_types,
    .load_noise_parameters = load_noise_parameters,
}};
