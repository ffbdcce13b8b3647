/* adam.c: the Adam update. */
#include "solvers/adam.h"

#include <math.h>
#include <string.h>

static const double BETA1 = 0.9, BETA2 = 0.999;
static const double CLIP_RATIO = 3; /* relative to average_norm */

dn_adam dn_adam_create(size_t parameter_count, size_t iteration_count, double learning_rate,
                       dn_arena *arena) {
    dn_adam adam = {.parameter_count = parameter_count,
                    .iteration_count = iteration_count,
                    .learning_rate = learning_rate,
                    .thread_count = 1};
    adam.first_moment = DN_NEW(arena, double, parameter_count);
    adam.second_moment = DN_NEW(arena, double, parameter_count);
    return adam;
}

static double compute_learning_rate(const dn_adam *adam) {
    double progress =
        fmin((double)(adam->update_count + adam->skipped_count) / (double)adam->iteration_count, 1);
    double warmup_factor =
        fmin((double)adam->update_count / (0.02 * (double)adam->iteration_count), 1);
    return adam->learning_rate * warmup_factor * (0.01 + 0.99 * (1 + cos(M_PI * progress)) / 2);
}

bool dn_adam_update(dn_adam *adam, double *parameters, const double *gradient) {
    adam->update_count++;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < adam->parameter_count; i++)
        sum += gradient[i] * gradient[i];
    double norm = sqrt(sum);
    if (!isfinite(norm))
        return false;
    if (adam->average_norm == 0)
        adam->average_norm = norm;
    double clip_factor =
        norm > CLIP_RATIO * adam->average_norm ? CLIP_RATIO * adam->average_norm / norm : 1;
    adam->average_norm += 0.05 * (clip_factor * norm - adam->average_norm);

    double update_count = (double)adam->update_count;
    double learning_rate = compute_learning_rate(adam) * sqrt(1 - pow(BETA2, update_count)) /
                           (1 - pow(BETA1, update_count));
    double epsilon = 1e-8 * adam->average_norm + 1e-300;
    double *first_moment = adam->first_moment, *second_moment = adam->second_moment;
#pragma omp parallel for simd num_threads(adam->thread_count) if (parallel                         \
                                                                  : adam->parameter_count > 20000)
    for (size_t i = 0; i < adam->parameter_count; i++) {
        double clipped = clip_factor * gradient[i];
        first_moment[i] += (1 - BETA1) * (clipped - first_moment[i]);
        second_moment[i] += (1 - BETA2) * (clipped * clipped - second_moment[i]);
        parameters[i] -= learning_rate * first_moment[i] / (sqrt(second_moment[i]) + epsilon);
    }
    return true;
}

void dn_adam_back_off(dn_adam *adam) {
    memset(adam->first_moment, 0, adam->parameter_count * sizeof(double));
    adam->learning_rate /= 2;
}
