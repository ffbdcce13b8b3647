/* Steps the exported header "dev.h" through the rows of time and inputs in the file argv[1], and prints
 * the processor seconds per sample and the outputs. With an argv[2], it also times a rest of ten years at the last inputs. */
#include "dev.h"

#include <stdio.h>
#include <time.h>

enum { MAX_SAMPLE_COUNT = 100000, RUN_COUNT = 15, REST_COUNT = 100 };
static dev_real intervals[MAX_SAMPLE_COUNT], inputs[MAX_SAMPLE_COUNT][DEV_INPUTS];
static volatile dev_real outputs[MAX_SAMPLE_COUNT];

static size_t read_samples(FILE *stream) {
    size_t count = 0;
    for (double now, before = 0, value; count < MAX_SAMPLE_COUNT && fscanf(stream, "%lf", &now) == 1; before = now) {
        for (int i = 0; i < DEV_INPUTS && fscanf(stream, "%lf", &value) == 1; i++)
            inputs[count][i] = (dev_real)value;
        intervals[count++] = (dev_real)(now - before);
    }
    return count;
}

int main(int argc, char **argv) {
    FILE *stream = argc >= 2 ? fopen(argv[1], "r") : NULL;
    if (!stream)
        return 1;
    const size_t count = read_samples(stream);
    fclose(stream);
    dev_state s;
    dev_real y[DEV_OUTPUTS];
    double seconds = 1e9;
    for (int run = 0; run < RUN_COUNT; run++) {
        const clock_t start = clock();
        dev_init(&s, inputs[0], y);
        for (size_t k = 1; k < count; k++) {
            dev_step(&s, inputs[k], intervals[k], y);
            outputs[k] = y[0];
        }
        seconds = fmin(seconds, (double)(clock() - start) / CLOCKS_PER_SEC / (double)count);
    }
    const clock_t start = clock();
    for (int run = 0; argc > 2 && run < REST_COUNT; run++) {
        dev_state copy = s;
        dev_step(&copy, inputs[count - 1], 3.2e8F, y);
        outputs[0] = y[0];
    }
    printf("{\"seconds\": %.3g, \"rest_seconds\": %.3g, \"outputs\": ", seconds, (double)(clock() - start) / CLOCKS_PER_SEC / REST_COUNT);
    for (size_t k = 1; k < count; k++)
        printf("%c%.9g", k == 1 ? '[' : ',', (double)outputs[k]);
    puts("]}");
}
