/* trace.cpp: the interpreter's kernels on symbolic values, so that each operation is defined once.
 * It is compiled for each value of DN_FLOAT. */
#include "autodiff/jit/instructions.h"

#include <math.h>
#include <string.h>

namespace {

#if DN_FLOAT
using rt_real = float;
using real_bits = uint32_t;
#define DN_JIT_TRACE dn_jit_trace_f32
#else
using rt_real = double;
using real_bits = uint64_t;
#define DN_JIT_TRACE dn_jit_trace_f64
#endif

/* The value of an instruction or, without a list, a literal that no instruction has used yet. */
struct symbol {
    dn_jit_list *list;
    int index;
    real_bits literal;
};

struct rt_bits : symbol {
    explicit rt_bits(symbol value) : symbol(value) {}
    rt_bits(unsigned value) : symbol{nullptr, 0, value} {}
};

struct rt_vec : symbol {
    rt_vec() : symbol{} {}
    explicit rt_vec(symbol value) : symbol(value) {}
    rt_vec(double value) : symbol{} {
        const auto rounded = static_cast<rt_real>(value);
        memcpy(&literal, &rounded, sizeof literal);
    }
};

int get_index(dn_jit_list *list, symbol x) {
    return x.list ? x.index : dn_jit_append(list, {DN_JIT_CONSTANT, {}, x.literal});
}

/* At least one operand is not a literal: the kernels combine literals only by integer arithmetic.
 */
template <typename... Operands>
symbol append_instruction(dn_jit_opcode opcode, uint64_t immediate, Operands... operands) {
    const symbol symbols[] = {operands...};
    dn_jit_list *list = nullptr;
    for (const symbol &x : symbols)
        list = x.list ? x.list : list;
    return {list, dn_jit_append(list, {opcode, {get_index(list, operands)...}, immediate}), 0};
}

#define DEFINE_BINARY(name, opcode)                                                                \
    rt_vec name(rt_vec a, rt_vec b) { return rt_vec(append_instruction(opcode, 0, a, b)); }
DEFINE_BINARY(operator+, DN_JIT_ADD)
DEFINE_BINARY(operator-, DN_JIT_SUB)
DEFINE_BINARY(operator*, DN_JIT_MUL)
DEFINE_BINARY(operator/, DN_JIT_DIV)
DEFINE_BINARY(rt_select_min, DN_JIT_MIN)
DEFINE_BINARY(rt_select_max, DN_JIT_MAX)

rt_vec operator-(rt_vec a) { return 0 - a; }
void operator+=(rt_vec &a, rt_vec b) { a = a + b; }
rt_vec rt_splat(rt_real x) { return x; }
rt_vec rt_sqrt(rt_vec x) { return rt_vec(append_instruction(DN_JIT_SQRT, 0, x)); }
rt_vec rt_select_if_positive(rt_vec condition, rt_vec a, rt_vec b) {
    return rt_vec(append_instruction(DN_JIT_SELECT, 0, condition, a, b));
}

rt_bits rt_to_bits(rt_vec x) { return rt_bits(x); }
rt_vec rt_from_bits(rt_bits x) { return rt_vec(x); }
rt_bits operator+(rt_bits a, rt_bits b) {
    return rt_bits(append_instruction(DN_JIT_ADD_BITS, 0, a, b));
}
rt_bits operator-(rt_bits a, rt_bits b) {
    return rt_bits(a.list || b.list ? append_instruction(DN_JIT_SUB_BITS, 0, a, b)
                                    : symbol{nullptr, 0, a.literal - b.literal});
}
rt_bits operator<<(rt_bits a, int shift) {
    return rt_bits(append_instruction(DN_JIT_SHIFT_LEFT, shift, a));
}
rt_bits operator>>(rt_bits a, int shift) {
    return rt_bits(append_instruction(DN_JIT_SHIFT_RIGHT, shift, a));
}

using rt_op = dn_op;
#define RT_FLOAT DN_FLOAT
#define RT_INLINE inline
#define RT_RESTRICT
#define RT_SIMD_LOOP
#include "autodiff/kernels/math.inc"
#include "autodiff/kernels/ops.inc"

void rt_op_input(const rt_op *, const rt_real *, rt_vec *, ptrdiff_t) {}

rt_vec get_parameter(dn_jit_list *list, int index) {
    return rt_vec(
        symbol{list, dn_jit_append(list, {DN_JIT_PARAMETER, {}, static_cast<uint64_t>(index)}), 0});
}

/* Element `row` of a layer, or a sum. */
rt_vec trace_reduction(dn_jit_list *list, const dn_op *op, const int *values, int row) {
    const bool has_bias = op->code == DN_OP_DENSE || op->code == DN_OP_DENSE_TANH;
    rt_vec sum =
        has_bias ? get_parameter(list, op->offset + op->inner * op->width + row) : rt_vec(0);
    for (int k = 0; k < op->inner; k++) {
        const int weight =
            op->code == DN_OP_LINEAR_BACK ? row * op->inner + k : k * op->width + row;
        const rt_vec input(symbol{list, values[op->a + k], 0});
        sum += op->code == DN_OP_SUM ? input : input * get_parameter(list, op->offset + weight);
    }
    return op->code == DN_OP_DENSE_TANH ? rt_tanh(sum) : sum;
}

/* Runs the kernel on a frame that holds one element of each operand. */
rt_vec trace_element(dn_jit_list *list, const dn_op *op, const int *values, int element) {
    rt_vec frame[DN_MAX_OPERANDS + 1];
    for (int k = 0; k < DN_MAX_OPERANDS; k++) {
        const dn_value operand = dn_op_get_operand(op, k);
        if (operand.width)
            frame[k] = rt_vec(symbol{list, values[operand.slot + element % operand.width], 0});
    }
    const dn_op scalar_op = {op->code, DN_MAX_OPERANDS, 1, 0, 1, 2, 0, 0, op->value};
    const rt_real no_weight = 0;
    switch (op->code) {
#define SMALL_CASE(code, name, operands)                                                           \
    case DN_OP_##code:                                                                             \
        rt_op_##name(&scalar_op, &no_weight, frame, 1);                                            \
        break;
        DN_SMALL_OPS(SMALL_CASE)
    default:
        break;
    }
    return frame[DN_MAX_OPERANDS];
}

} // namespace

void DN_JIT_TRACE(dn_jit_list *list, const dn_op *op, int *values) {
    list->one = rt_vec(1).literal;
    list->fusion_start = list->count; /* as in the interpreter, each operation rounds its result */
    const bool is_reduction = op->code >= DN_OP_LINEAR || op->code == DN_OP_SUM;
    for (int i = 0; i < op->width; i++)
        values[op->out + i] =
            get_index(list, op->code == DN_OP_PARAM ? get_parameter(list, op->offset + i)
                            : is_reduction          ? trace_reduction(list, op, values, i)
                                                    : trace_element(list, op, values, i));
}
