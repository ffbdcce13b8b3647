/* test_jit.c: generated machine code against the portable interpreter, on random programs. */
#include "autodiff/executor.h"
#include "base/random.h"

#include <criterion/criterion.h>
#include <math.h>

enum { WIDTH = 3, OUTPUT_COUNT = 12, MAX_OP_COUNT = 150, MAX_PARAMETER_COUNT = 16 * MAX_OP_COUNT };

/* Operands come from anywhere on the tape, so many values are alive at once and registers spill. */
static void record_random_program(dn_graph *g, dn_random *random, size_t op_count,
                                  dn_value *values) {
    values[0] = dn_record_input(g, WIDTH);
    for (size_t i = 1; i < op_count; i++) {
        dn_op op = {(dn_op_code)(1 + dn_random_draw_index(random, DN_OP_COUNT - 1)), .width = WIDTH,
                    .offset = g->parameter_count,
                    .value = dn_random_draw_index(random, 2) ? 1 : -0.7};
        op.inner = op.code == DN_OP_SUM || op.code >= DN_OP_LINEAR ? WIDTH : 0;
        op.width = op.code == DN_OP_SUM ? 1 : WIDTH;
        g->parameter_count += (int)dn_op_count_parameters(&op);
        for (int k = 0; k < DN_MAX_OPERANDS; k++) {
            dn_value operand = values[dn_random_draw_index(random, i)];
            if (op.code == DN_OP_LOG || op.code == DN_OP_SQRT || op.code == DN_OP_DIV)
                operand = dn_record_add_constant(g, dn_record_mul(g, operand, operand), 1);
            /* A condition must not be a rounding error, so it is the input. */
            dn_op_set_operand(&op, k,
                              op.code == DN_OP_SELECT && k == 0 ? values[0].slot : operand.slot);
        }
        values[i] = dn_record_broadcast(g, dn_record_op(g, op), WIDTH);
        if (op.code >= DN_OP_SCALE || op.code == DN_OP_MUL) /* keeps the values moderate */
            values[i] = dn_record_unary(g, DN_OP_TANH, values[i]);
    }
}

static void expect_agreement(uint64_t seed, dn_isa isa, dn_precision precision, int lane_count) {
    DN_SCOPED_GRAPH(graph);
    DN_SCOPED_ARENA(arena);
    dn_random random = dn_random_create_stream(seed, 0);
    const size_t op_count =
        OUTPUT_COUNT + dn_random_draw_index(&random, MAX_OP_COUNT - OUTPUT_COUNT);
    dn_value values[MAX_OP_COUNT];
    record_random_program(&graph, &random, op_count, values);
    dn_value *outputs = values + op_count - OUTPUT_COUNT;
    outputs[0] = dn_record_add(&graph, outputs[0], dn_record_unary(&graph, DN_OP_EXP, values[0]));
    const dn_requested_outputs requested = {outputs, outputs + OUTPUT_COUNT / 2, OUTPUT_COUNT / 2,
                                            OUTPUT_COUNT / 2};
    const dn_executor_options options[] = {
        {.lane_count = lane_count, .kernels = dn_get_kernels(DN_ISA_SCALAR, DN_F64, false)},
        {.lane_count = lane_count,
         .kernels = dn_get_kernels(isa, precision, lane_count == 1),
         .uses_jit = true}};
    dn_executor executors[2];
    double parameters[MAX_PARAMETER_COUNT];
    for (int i = 0; i < graph.parameter_count; i++)
        parameters[i] = 0.5 * dn_random_draw_normal(&random);
    for (int i = 0; i < 2; i++) {
        cr_assert_eq(dn_executor_init(&executors[i], &graph, &requested, &options[i], &arena, NULL),
                     DN_OK);
        dn_executor_set_parameters(&executors[i], parameters);
        dn_random input_random = random;
        for (int lane = 0; lane < lane_count; lane++) {
            double inputs[WIDTH];
            for (int k = 0; k < WIDTH; k++)
                inputs[k] = dn_random_draw_normal(&input_random);
            dn_executor_set_lane(&executors[i], values[0], lane, inputs);
        }
        dn_executor_run(&executors[i], DN_SECTION_FORWARD);
        dn_executor_run(&executors[i], DN_SECTION_BACKWARD);
    }
    cr_assert_eq(executors[1].native_functions[DN_SECTION_FORWARD] != NULL, isa != DN_ISA_SCALAR);
    size_t mismatch_count = 0;
    for (int i = 0; i < OUTPUT_COUNT * lane_count; i++) {
        double expected[WIDTH], actual[WIDTH];
        dn_executor_get_lane(&executors[0], outputs[i % OUTPUT_COUNT], i / OUTPUT_COUNT, expected);
        dn_executor_get_lane(&executors[1], outputs[i % OUTPUT_COUNT], i / OUTPUT_COUNT, actual);
        for (int k = 0; k < WIDTH; k++)
            mismatch_count += !(fabs(actual[k] - expected[k]) <=
                                (precision == DN_F32 ? 1e-4 : 1e-12) * (1 + fabs(expected[k])));
    }
    cr_assert_eq(mismatch_count, 0, "seed=%d, %s, precision=%d, lane_count=%d", (int)seed,
                 dn_isa_get_name(isa), precision, lane_count);
}

Test(jit, random_programs_match_the_interpreter) {
    static const int lane_counts[] = {1, 4, 16, 37, 64};
    for (dn_isa isa = 0; isa < DN_ISA_COUNT && dn_isa_is_supported(isa); isa++)
        for (uint64_t seed = 0; seed < 240; seed++)
            expect_agreement(seed, isa, seed % 2 ? DN_F32 : DN_F64, lane_counts[seed % 5]);
}
