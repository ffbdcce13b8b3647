/* cochlea.c: a cascade of notch and resonance filters, half-wave rectification, and four coupled
 * stages of automatic gain control (AGC).
 */
#include "datasets/cochlea.h"

#include "dynode/error.h"

#include <complex.h>
#include <math.h>
#include <string.h>

enum { MIN_SAMPLE_RATE = 1000, MAX_SAMPLE_RATE = 192000, MAX_SECTIONS = 176, AGC_STAGES = 4 };

static const double ear_quality = 8, overlap = 0.25, break_frequency = 1000;
static const double stage_time_constants[AGC_STAGES] = {0.64, 0.16, 0.04, 0.01};
static const double stage_targets[AGC_STAGES] = {0.0032, 0.0016, 0.0008, 0.0004};

/* Coefficients of 1, 1/z and 1/z^2. */
typedef struct {
    double coefficients[3];
} quadratic;

typedef double section_array[MAX_SECTIONS];

typedef struct {
    size_t section_count;
    section_array b0, b1, b2, a1, a2, state1, state2; /* the filters, and their two states */
    double smoothing_factors[AGC_STAGES];
    section_array damping[AGC_STAGES]; /* section m is at m + 1, between copies of the two ends */
    double pole;                       /* of the smoothing before decimation */
    section_array stage1, stage2, delayed; /* its two stages, and the previous output */
} cochlear_model;

static double compute_bandwidth(double frequency) {
    return hypot(frequency, break_frequency) / ear_quality;
}

static quadratic compute_resonator(double frequency, double quality, double sample_rate) {
    double radius = exp(-M_PI * frequency / (quality * sample_rate));
    double angle = 2 * M_PI * frequency / sample_rate * sqrt(1 - 1 / (4 * quality * quality));
    return (quadratic){{1, -2 * radius * cos(angle), radius * radius}};
}

static double compute_magnitude(quadratic q, double complex delay) {
    return cabs(q.coefficients[0] + delay * (q.coefficients[1] + delay * q.coefficients[2]));
}

/* Normalises the section to `gain` at 1/z = `delay`. */
static void add_section(cochlear_model *model, quadratic zeros, quadratic poles, double gain,
                        double complex delay) {
    const double scale = gain * compute_magnitude(poles, delay) / compute_magnitude(zeros, delay);
    const size_t m = model->section_count++;
    model->b0[m] = scale * zeros.coefficients[0];
    model->b1[m] = scale * zeros.coefficients[1];
    model->b2[m] = scale * zeros.coefficients[2];
    model->a1[m] = poles.coefficients[1];
    model->a2[m] = poles.coefficients[2];
}

static double compute_centre_frequency(double max_frequency, size_t channel) {
    return break_frequency *
           sinh(asinh(max_frequency / break_frequency) - (double)channel * overlap / ear_quality);
}

static void design_filters(cochlear_model *model, double sample_rate, size_t decimation) {
    const double max_frequency = sample_rate / 2 - overlap * compute_bandwidth(sample_rate / 2) / 2,
                 first_centre = compute_centre_frequency(max_frequency, 1);
    const double min_frequency = break_frequency / sqrt(4 * ear_quality * ear_quality - 1);
    const size_t channel_count =
        (size_t)(ear_quality / overlap *
                 (asinh(max_frequency / break_frequency) - asinh(min_frequency / break_frequency)));
    add_section(model, (quadratic){{0, 1, -exp(-2 * M_PI * 300 / sample_rate)}}, (quadratic){{1}},
                1, I);
    add_section(model, (quadratic){{1, 0, -1}},
                compute_resonator(max_frequency, first_centre / compute_bandwidth(first_centre),
                                  sample_rate),
                1, I);
    for (size_t n = 1; n <= channel_count; n++) {
        const double frequency = compute_centre_frequency(max_frequency, n),
                     width = compute_bandwidth(frequency);
        const double notch = frequency + 1.5 * overlap * width;
        const double gain = n > 1 ? compute_centre_frequency(max_frequency, n - 1) / frequency
                                  : frequency / compute_centre_frequency(max_frequency, 2);
        add_section(model, compute_resonator(notch, 5 * notch / width, sample_rate),
                    compute_resonator(frequency, frequency / width, sample_rate), gain, 1);
    }
    for (int stage = 0; stage < AGC_STAGES; stage++)
        model->smoothing_factors[stage] = 1 - exp(-1 / (stage_time_constants[stage] * sample_rate));
    model->pole = exp(-1 / (3 * (double)decimation));
}

/* Only one product and one sum lie on the serial path through the cascade. */
static void apply_cascade(cochlear_model *restrict model, double sample, double *restrict outputs) {
    double cascade[MAX_SECTIONS + 1];
    cascade[0] = sample;
    for (size_t m = 0; m < model->section_count; m++)
        cascade[m + 1] = sample = model->b0[m] * sample + model->state1[m];
    for (size_t m = 0; m < model->section_count; m++) {
        const double in = cascade[m], out = cascade[m + 1];
        model->state1[m] = model->b1[m] * in - model->a1[m] * out + model->state2[m];
        model->state2[m] = model->b2[m] * in - model->a2[m] * out;
        outputs[m] = out > 0 ? out : 0;
    }
}

static void apply_gain_control(cochlear_model *restrict model, int stage,
                               double *restrict outputs) {
    const double attack = model->smoothing_factors[stage] / stage_targets[stage],
                 decay = (1 - model->smoothing_factors[stage]) / 3;
    double *damping = model->damping[stage];
    section_array next;
    for (size_t m = 0; m < model->section_count; m++) {
        outputs[m] *= 1 - damping[m + 1];
        double updated =
            attack * outputs[m] + decay * (damping[m] + damping[m + 1] + damping[m + 2]);
        next[m] = updated < 0.9 ? updated : 0.9;
    }
    memcpy(damping + 1, next, model->section_count * sizeof(double));
    damping[0] = damping[1];
    damping[model->section_count + 1] = damping[model->section_count];
}

/* Writes `frame` before it consumes `outputs`, to match the reference's delay of two samples. */
static void apply_smoothing(cochlear_model *restrict model, const double *restrict outputs,
                            double *restrict frame) {
    const size_t channel_count = model->section_count - 2;
    if (frame)
        memcpy(frame, model->delayed, channel_count * sizeof(double));
    for (size_t n = 0; n < channel_count; n++) {
        const double difference = outputs[n + 1] - outputs[n + 2];
        model->delayed[n] = model->stage2[n];
        model->stage1[n] =
            model->pole * model->stage1[n] + (1 - model->pole) * (difference > 0 ? difference : 0);
        model->stage2[n] = model->pole * model->stage2[n] + (1 - model->pole) * model->stage1[n];
    }
}

dn_status dn_compute_cochleagram(const dn_audio *audio, size_t decimation, dn_arena *arena,
                                 dn_cochleagram *out, dn_error *err) {
    if (audio->sample_rate < MIN_SAMPLE_RATE || audio->sample_rate > MAX_SAMPLE_RATE)
        return dn_fail(err, DN_ERR_DATA, "the sample rate is %d Hz, outside %d to %d Hz",
                       audio->sample_rate, MIN_SAMPLE_RATE, MAX_SAMPLE_RATE);
    if (decimation < 2)
        return dn_fail(err, DN_ERR_ARG, "decimation=%zu must be at least 2", decimation);
    cochlear_model model = {0};
    design_filters(&model, audio->sample_rate, decimation);
    *out = (dn_cochleagram){.frame_count = audio->sample_count / decimation,
                            .channel_count = model.section_count - 2};
    if (!(out->values = DN_NEW(arena, double, out->frame_count * out->channel_count)))
        return dn_fail_out_of_memory(err);
    section_array outputs = {0};
    for (size_t frame = 0; frame < out->frame_count; frame++)
        for (size_t t = 0; t < decimation; t++) {
            apply_cascade(&model, audio->samples[frame * decimation + t], outputs);
            if (t == 0) /* as in the reference; it changes the result by about 1 % */
                outputs[0] = outputs[1] = 0;
            for (int stage = 0; stage < AGC_STAGES; stage++)
                apply_gain_control(&model, stage, outputs);
            apply_smoothing(&model, outputs,
                            t + 1 == decimation ? out->values + frame * out->channel_count : NULL);
        }
    return DN_OK;
}
