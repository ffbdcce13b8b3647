/* layers.c: the GFLOP/s of a square float layer on one thread, in dynode's kernel and in oneDNN. */
#include "autodiff/executor.h"
#include "base/cpu.h"

#include <dnnl.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

enum { RUN_COUNT = 5 };
static const double FLOPS_PER_RUN = 3e8;

static dn_status compare_layer(int width, int lane_count, dn_error *err) {
    DN_SCOPED_ARENA(arena);
    DN_SCOPED_GRAPH(graph);
    const dn_value in = dn_record_input(&graph, width),
                   out = dn_record_layer(&graph, DN_OP_LINEAR, in, width);
    dn_executor executor;
    DN_TRY(dn_executor_init(&executor, &graph, &(dn_requested_outputs){&out, .forward_count = 1},
                            &(dn_executor_options){DN_F32, lane_count}, &arena, err));
    for (int i = 0; i < width * width; i++)
        ((float *)executor.parameters)[i] = 0.5F;
    const int stride = executor.shape.stride;
    const double flops = 2.0 * width * width * lane_count;
    const int call_count = (int)ceil(FLOPS_PER_RUN / (flops + 5000));
    double rates[2] = {0};
    for (int run = 0; run < 2 * RUN_COUNT; run++) {
        const clock_t start = clock();
        for (int call = 0; call < call_count; call++) {
            if (run % 2 == 0)
                dn_executor_run(&executor, DN_SECTION_FORWARD);
            else
                dnnl_sgemm('T', 'N', width, lane_count, width, 1, executor.parameters, width,
                           dn_executor_get_buffer(&executor, in), stride, 0,
                           dn_executor_get_buffer(&executor, out), stride);
        }
        rates[run % 2] = fmax(rates[run % 2], 1e-9 * flops * call_count * CLOCKS_PER_SEC /
                                                  (double)(clock() - start));
    }
    printf("| %d | %d | %.1f | %.1f |\n", width, lane_count, rates[0], rates[1]);
    return DN_OK;
}

int main(void) {
    DN_SCOPED_THREAD_COUNT(1);
    static const int widths[] = {16, 64, 200, 256, 360, 512}, lane_counts[] = {1, 16, 64, 1024};
    dn_error err;
    puts("| width | devices | dynode | oneDNN |\n|---|---|---|---|");
    for (size_t i = 0; i < DN_ARRAY_LENGTH(widths); i++)
        for (size_t k = 0; k < DN_ARRAY_LENGTH(lane_counts); k++)
            if (compare_layer(widths[i], lane_counts[k], &err) != DN_OK) {
                fprintf(stderr, "%s\n", err.message);
                return EXIT_FAILURE;
            }
    return EXIT_SUCCESS;
}
