/* step_response.c: step responses from rest to levels across the trained range. */
#include "reservoir/engine/step_response.h"

#include "dynode/error.h"
#include "reservoir/engine/device_array.h"

#include <math.h>
#include <string.h>

/* Times are spaced logarithmically, up to HORIZON_STEPS times the longest sample interval. */
enum { LEVEL_COUNT = 33, TIME_COUNT = 64, HORIZON_STEPS = 300 };

typedef struct {
    double levels[LEVEL_COUNT], times[TIME_COUNT];
    double outputs[TIME_COUNT][LEVEL_COUNT]; /* row 0 is immediately after the edge */
} step_responses;

static void simulate_steps(dn_runner *runner, const dn_model *model, const dn_drive_limits *limits,
                           step_responses *responses) {
    const dn_value_range *range = &limits->levels;
    double inputs[DN_MAX_SIGNALS][LEVEL_COUNT], outputs[DN_MAX_SIGNALS][LEVEL_COUNT];
    for (size_t i = 0; i < dn_model_describe(model)->signals.input_count; i++)
        for (int level = 0; level < LEVEL_COUNT; level++)
            inputs[i][level] =
                i ? dn_get_held_input(model, i) : fmin(fmax(0, range->minimum), range->maximum);
    dn_runner_start(runner, NULL, inputs[0], outputs[0]);
    for (int step = 0; step < HORIZON_STEPS; step++)
        dn_runner_step(runner, inputs[0], limits->intervals.maximum, outputs[0]);

    for (int level = 0; level < LEVEL_COUNT; level++)
        responses->levels[level] = inputs[0][level] =
            range->minimum + (range->maximum - range->minimum) * level / (LEVEL_COUNT - 1);
    const double horizon = HORIZON_STEPS * limits->intervals.maximum;
    for (int k = 0; k < TIME_COUNT; k++) {
        responses->times[k] = k ? horizon * pow(limits->intervals.minimum / horizon,
                                                (TIME_COUNT - 1.0 - k) / (TIME_COUNT - 2))
                                : 0;
        dn_runner_step(runner, inputs[0], k ? responses->times[k] - responses->times[k - 1] : 0,
                       outputs[0]);
        memcpy(responses->outputs[k], outputs[0], sizeof outputs[0]);
    }
}

static double compute_output_change(const step_responses *responses, int k, int level) {
    return fabs(responses->outputs[k][level] - responses->outputs[0][level]);
}

/* Uses the step to 25 % or to 75 % of the range, whichever changes the output more. */
static int find_time_constant_index(const step_responses *responses) {
    double maximum = 0;
    int selected_level = 0, k = 1;
    for (int level = LEVEL_COUNT / 4; level < LEVEL_COUNT; level += LEVEL_COUNT / 2)
        for (int j = 1; j < TIME_COUNT; j++)
            if (compute_output_change(responses, j, level) > maximum) {
                maximum = compute_output_change(responses, j, level);
                selected_level = level;
            }
    while (k < TIME_COUNT - 1 &&
           compute_output_change(responses, k, selected_level) < 0.63 * maximum)
        k++;
    return k;
}

/* Scores each level by the even part of the local response times its fraction of the total change.
 * Both a steep linear region and a low-amplitude nonlinearity score low. */
static double find_rectification_point(const step_responses *responses, int time_index) {
    enum { STENCIL_RADIUS = 3 };
    const double *y = responses->outputs[time_index];
    double maximum = 0;
    int best_level = LEVEL_COUNT / 2;
    for (int level = LEVEL_COUNT / 8; level < LEVEL_COUNT - LEVEL_COUNT / 8; level++) {
        const double up = y[level + STENCIL_RADIUS] - y[level],
                     down = y[level - STENCIL_RADIUS] - y[level];
        const double score = (up + down) * (up + down) / (fabs(up) + fabs(down));
        if (score > maximum) {
            maximum = score;
            best_level = level;
        }
    }
    return responses->levels[best_level];
}

dn_status dn_measure_step_response(const dn_model *model, const dn_drive_limits *limits,
                                   dn_step_response_summary *out, dn_error *err) {
    const dn_runner_options options = {LEVEL_COUNT, .input_interpolation = DN_INTERPOLATION_HOLD};
    dn_runner *runner;
    step_responses responses;
    DN_TRY(dn_runner_create(model, &options, &runner, err));
    simulate_steps(runner, model, limits, &responses);
    dn_runner_destroy(runner);
    const int time_index = find_time_constant_index(&responses);
    *out = (dn_step_response_summary){responses.times[time_index],
                                      find_rectification_point(&responses, time_index)};
    return DN_OK;
}
