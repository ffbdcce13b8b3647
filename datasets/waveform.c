/* waveform.c: parsing, evaluating and sampling waveforms. */
#include "datasets/waveform_shapes.h"
#include "dynode/error.h"
#include "dynode/quantity.h"
#include "dynode/util/memory.h"
#include "dynode/util/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { MAX_TERMS = 32, LIST_SIZE = 256, LINEAR_STEPS_PER_CYCLE = 1600 };
static const double MAX_REPETITIONS = 5e6, MAX_SAMPLES = 5e7, MAX_TRAINING_REPETITIONS = 1e4;

/* A parsed term, before its control points are generated. */
typedef struct {
    const dn_waveform_shape *shape;
    double values[DN_MAX_WAVEFORM_FIELDS];
    double period, count, delay;
    bool is_open_ended;
} term_specification;

struct dn_waveform {
    dn_waveform_info info;
    dn_waveform_term terms[MAX_TERMS];
    size_t term_count;
};

static dn_status reject_field(const dn_waveform_shape *shape, const char *problem, const char *name,
                              dn_error *err) {
    char valid_names[LIST_SIZE] = "";
    for (size_t i = 0; i < DN_MAX_WAVEFORM_FIELDS && shape->fields[i].name; i++)
        dn_append(valid_names, ", ", "%s", shape->fields[i].name);
    return dn_fail(err, DN_ERR_ARG, "%s '%s'; its fields are %s", problem, name, valid_names);
}

/* `text` is "NAME=VALUE", or the positional value of field `index`. */
static dn_status parse_field(term_specification *specification, char *text, size_t index,
                             dn_error *err) {
    const dn_waveform_shape *shape = specification->shape;
    char *number = strchr(text, '=');
    if (number) {
        *number++ = 0;
        for (index = 0; shape->fields[index].name && strcmp(shape->fields[index].name, text) != 0;)
            index++;
    }
    if (!shape->fields[index].name)
        return reject_field(shape, "there is no field for", text, err);
    static const char *const units[] = {NULL, "s", "Hz", "", "s"};
    static const char *const expected[] = {"a number", "seconds above 0", "hertz above 0",
                                           "a number above 0", "at least 0 seconds"};
    const dn_waveform_field_kind kind = shape->fields[index].kind;
    double *value = &specification->values[index];
    number = number ? number : text;
    if (!dn_parse_quantity(number, units[kind], value) ||
        (kind != DN_FIELD_LEVEL && (*value < 0 || (*value == 0 && kind != DN_FIELD_DELAY))))
        return dn_fail(err, DN_ERR_ARG, "%s takes %s, not '%s'", shape->fields[index].name,
                       expected[kind], number);
    specification->is_open_ended &= kind != DN_FIELD_COUNT;
    return DN_OK;
}

static dn_status parse_fields(term_specification *specification, char *text, dn_error *err) {
    const dn_waveform_shape *shape = specification->shape;
    for (size_t i = 0; i < DN_MAX_WAVEFORM_FIELDS; i++)
        specification->values[i] = shape->fields[i].default_value;
    for (size_t index = 0; text && *text; index++)
        DN_TRY(parse_field(specification, strsep(&text, ","),
                           index < DN_MAX_WAVEFORM_FIELDS ? index : DN_MAX_WAVEFORM_FIELDS - 1,
                           err));
    for (size_t i = 0; shape->fields[i].name; i++) {
        if (isnan(specification->values[i]))
            return reject_field(shape, "no value for the required field", shape->fields[i].name,
                                err);
        specification->count = shape->fields[i].kind == DN_FIELD_COUNT ? specification->values[i]
                                                                       : specification->count;
        specification->delay = shape->fields[i].kind == DN_FIELD_DELAY ? specification->values[i]
                                                                       : specification->delay;
    }
    return shape->validate(specification->values, &specification->period, err);
}

static dn_status parse_term(term_specification *specification, char *text, dn_error *err) {
    const char *name = strsep(&text, ":");
    char valid_names[LIST_SIZE] = "";
    const dn_waveform_shape *shape = dn_waveform_shapes;
    for (; shape->name && strcmp(shape->name, name) != 0; shape++)
        dn_append(valid_names, ", ", "%s", shape->name);
    if (!shape->name)
        return dn_fail(err, DN_ERR_ARG,
                       "there is no waveform '%s'; the shapes are %s, as in sine:1V,5Hz", name,
                       valid_names);
    *specification = (term_specification){shape, .count = 1, .is_open_ended = shape->repeats};
    if (parse_fields(specification, text, err) != DN_OK)
        return dn_fail(err, DN_ERR_ARG, "waveform %s: %s", name, err ? err->message : "");
    return DN_OK;
}

/* A plus sign before a letter starts a term; any other belongs to a number. */
static dn_status parse_terms(const char *description, term_specification *specifications,
                             size_t *count, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    char *text = DN_NEW(&arena, char, strlen(description) + 1), *end = text;
    if (!text)
        return dn_fail_out_of_memory(err);
    for (const char *c = description; *c; c++)
        if (!isspace((unsigned char)*c))
            *end++ = *c;
    for (char *c = text; *c; c++)
        *c = *c == '+' && isalpha((unsigned char)c[1]) ? '\n' : *c;
    for (*count = 0; text; ++*count) {
        if (*count == MAX_TERMS)
            return dn_fail(err, DN_ERR_ARG, "a waveform has at most %d terms", MAX_TERMS);
        DN_TRY(parse_term(&specifications[*count], strsep(&text, "\n"), err));
    }
    return DN_OK;
}

static dn_status generate_term(dn_waveform_term *term, const term_specification *specification,
                               double count, dn_error *err) {
    const double max_count = strcmp(specification->shape->name, "training") == 0
                                 ? MAX_TRAINING_REPETITIONS
                                 : MAX_REPETITIONS;
    if (!(count <= max_count))
        return dn_fail(err, DN_ERR_ARG, "waveform %s: count=%g is too large; the limit is %g",
                       specification->shape->name, count, max_count);
    specification->shape->generate(term, specification->values, count);
    for (size_t i = 0; i < term->point_count; i++)
        term->points[i].time += specification->delay;
    return term->failed ? dn_fail_out_of_memory(err) : DN_OK;
}

static void compute_info(dn_waveform *waveform) {
    dn_waveform_info *info = &waveform->info;
    info->default_sample_interval = info->duration / 100;
    info->max_linear_step = INFINITY;
    info->is_piecewise_constant = true;
    double min_interval = INFINITY;
    for (const dn_waveform_term *term = waveform->terms;
         term < waveform->terms + waveform->term_count; term++) {
        min_interval = fmin(min_interval, term->sample_interval);
        if (term->amplitude != 0)
            info->max_linear_step =
                fmin(info->max_linear_step, 1 / (term->frequency * LINEAR_STEPS_PER_CYCLE));
        info->is_piecewise_constant &= term->amplitude == 0;
        for (const dn_control_point *k = term->points + 1; k < term->points + term->point_count;
             k++)
            info->is_piecewise_constant &=
                k->value == k[-1].value || k->time - k[-1].time < 1e-9 * term->sample_interval;
    }
    info->default_sample_interval =
        isfinite(min_interval) ? min_interval : info->default_sample_interval;
}

/* Terms with a count are generated first, because they set the duration that the others fill. */
static dn_status generate_terms(dn_waveform *waveform, const term_specification *specifications,
                                double duration, dn_error *err) {
    double fixed_duration = 0, default_duration = 0;
    for (size_t i = 0; i < waveform->term_count; i++) {
        const term_specification *specification = &specifications[i];
        dn_waveform_term *term = &waveform->terms[i];
        if (specification->is_open_ended) {
            default_duration =
                fmax(default_duration,
                     specification->delay + specification->count * specification->period);
            continue;
        }
        DN_TRY(generate_term(term, specification, specification->count, err));
        fixed_duration = fmax(fixed_duration, term->points[term->point_count - 1].time);
    }
    duration = waveform->info.duration = duration > 0         ? duration
                                         : fixed_duration > 0 ? fixed_duration
                                                              : default_duration;
    if (!(duration > 0 && duration < INFINITY))
        return dn_fail(err, DN_ERR_ARG, "waveform duration=%g s must be finite and above 0",
                       duration);
    for (size_t i = 0; i < waveform->term_count; i++) {
        const term_specification *specification = &specifications[i];
        if (specification->is_open_ended)
            DN_TRY(generate_term(
                &waveform->terms[i], specification,
                floor(fmax(duration - specification->delay, 0) / specification->period) + 2, err));
    }
    compute_info(waveform);
    return DN_OK;
}

dn_status dn_waveform_create(const char *description, double duration, uint64_t seed,
                             dn_waveform **out, dn_error *err) {
    term_specification specifications[MAX_TERMS];
    size_t count;
    *out = NULL;
    DN_TRY(parse_terms(description, specifications, &count, err));
    dn_waveform *waveform = calloc(1, sizeof *waveform);
    if (!waveform)
        return dn_fail_out_of_memory(err);
    for (waveform->term_count = 0; waveform->term_count < count; waveform->term_count++)
        waveform->terms[waveform->term_count].random =
            dn_random_create_stream(seed, waveform->term_count);
    dn_status status = generate_terms(waveform, specifications, duration, err);
    if (status == DN_OK)
        *out = waveform;
    else
        dn_waveform_destroy(waveform);
    return status;
}

dn_status dn_waveform_create_from_samples(const double *times, const double *values, size_t count,
                                          dn_waveform **out, dn_error *err) {
    *out = NULL;
    dn_waveform *waveform = calloc(1, sizeof *waveform);
    dn_control_point *points = dn_allocate_zeroed(count, sizeof *points);
    if (!waveform || !points) {
        free(waveform);
        free(points);
        return dn_fail_out_of_memory(err);
    }
    size_t point_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            points[point_count++] = (dn_control_point){times[i] - times[0], values[i]};
    waveform->info.duration = count > 1 ? times[count - 1] - times[0] : 0;
    waveform->terms[waveform->term_count++] =
        (dn_waveform_term){points, point_count ? point_count : 1,
                           .sample_interval = waveform->info.duration / fmax((double)count - 1, 1)};
    compute_info(waveform);
    *out = waveform;
    return DN_OK;
}

void dn_waveform_destroy(dn_waveform *waveform) {
    for (size_t i = 0; waveform && i < waveform->term_count; i++)
        free(waveform->terms[i].points);
    free(waveform);
}

const dn_waveform_info *dn_waveform_get_info(const dn_waveform *waveform) {
    return &waveform->info;
}

static size_t count_points_until(const dn_waveform_term *term, double time) {
    size_t low = 0;
    for (size_t high = term->point_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (term->points[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static double evaluate_term(const dn_waveform_term *term, double time, double segment_time) {
    const size_t preceding_count = count_points_until(term, segment_time);
    if (preceding_count == 0 || preceding_count == term->point_count)
        return term->points[preceding_count - (preceding_count > 0)].value;
    const dn_control_point start = term->points[preceding_count - 1],
                           end = term->points[preceding_count];
    const double angle = 2 * M_PI * term->frequency * (time - start.time) + term->phase;
    const double fraction = fmin(fmax((time - start.time) / (end.time - start.time), 0), 1);
    return start.value + (end.value - start.value) * fraction +
           (term->amplitude != 0 ? term->amplitude * sin(angle) : 0);
}

double dn_waveform_evaluate(const dn_waveform *waveform, double time, double segment_time) {
    double sum = 0;
    for (size_t i = 0; i < waveform->term_count; i++)
        sum += evaluate_term(&waveform->terms[i], time, segment_time);
    return sum;
}

double dn_waveform_find_next_breakpoint(const dn_waveform *waveform, double time) {
    double first = INFINITY;
    for (const dn_waveform_term *term = waveform->terms;
         term < waveform->terms + waveform->term_count; term++) {
        size_t preceding_count = count_points_until(term, time);
        first = preceding_count < term->point_count
                    ? fmin(first, term->points[preceding_count].time)
                    : first;
    }
    return first;
}

double dn_waveform_get_term_frequency(const dn_waveform *waveform, size_t index) {
    for (const dn_waveform_term *term = waveform->terms;
         term < waveform->terms + waveform->term_count; term++) {
        const dn_control_point *k = term->points;
        if (term->point_count != 2 || k[0].value != k[1].value ||
            (term->amplitude != 0 &&
             (k[0].time > 0 || k[1].time < waveform->info.duration * (1 - 1e-9))))
            return NAN;
    }
    return index < waveform->term_count ? waveform->terms[index].frequency : NAN;
}

dn_status dn_sample_waveforms(const dn_waveform *const *waveforms, double sample_interval,
                              dn_traces *set, dn_error *err) {
    const size_t input_count = set->signals.input_count;
    double duration = 0, min_interval = INFINITY;
    for (size_t i = 0; i < input_count; i++) {
        duration = fmax(duration, waveforms[i]->info.duration);
        min_interval = fmin(min_interval, waveforms[i]->info.default_sample_interval);
    }
    sample_interval = sample_interval > 0 ? sample_interval : min_interval;
    const double interval_count = floor(duration / sample_interval + 1e-6);
    if (!(interval_count >= 1 && interval_count < MAX_SAMPLES))
        return dn_fail(
            err, DN_ERR_ARG,
            "duration=%g s at a sample interval of %g s gives %g samples, outside [2, %g]",
            duration, sample_interval, interval_count + 1, MAX_SAMPLES);
    dn_trace *trace;
    DN_TRY(dn_traces_append(set, (size_t)interval_count + 1, "the waveform", &trace, err));
    /* Dividing by an integer rate gives correctly rounded times: 0.3 rather than 3 * 0.1. */
    const double sample_rate = fabs(round(1 / sample_interval) * sample_interval - 1) < 1e-14
                                   ? round(1 / sample_interval)
                                   : 0;
    for (size_t k = 0; k < trace->length; k++) {
        const double time = trace->time[k] =
            sample_rate > 0 ? (double)k / sample_rate : (double)k * sample_interval;
        /* A segment that starts exactly at `duration` is excluded. */
        const double segment_time =
            fmin(time + 1e-6 * sample_interval, duration - 1e-6 * sample_interval);
        for (size_t i = 0; i < input_count; i++)
            trace->inputs[i][k] = dn_waveform_evaluate(waveforms[i], time, segment_time);
    }
    return DN_OK;
}
