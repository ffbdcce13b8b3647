/* op.c: the names, operands and parameter counts of operations. */
#include "autodiff/op.h"

static const struct {
    const char *name;
    char operands[DN_MAX_OPERANDS + 1];
} op_table[] = {
#define ROW(code, name, operands) {#name, operands},
    DN_OPS(ROW)
#undef ROW
};

const char *dn_op_get_name(dn_op_code code) { return op_table[code].name; }

dn_value dn_op_get_operand(const dn_op *op, int index) {
    const int slots[DN_MAX_OPERANDS] = {op->a, op->b, op->c};
    switch (op_table[op->code].operands[index]) {
    case 'w':
        return (dn_value){slots[index], op->width};
    case 'i':
        return (dn_value){slots[index], op->inner};
    case '1':
        return (dn_value){slots[index], 1};
    default:
        return (dn_value){0};
    }
}

void dn_op_set_operand(dn_op *op, int index, int slot) {
    int *const slots[DN_MAX_OPERANDS] = {&op->a, &op->b, &op->c};
    *slots[index] = slot;
}

size_t dn_op_count_parameters(const dn_op *op) {
    size_t width = (size_t)op->width, inner = (size_t)op->inner;
    switch (op->code) {
    case DN_OP_PARAM:
        return width;
    case DN_OP_LINEAR:
    case DN_OP_LINEAR_BACK:
        return inner * width;
    case DN_OP_DENSE:
    case DN_OP_DENSE_TANH:
        return (inner + 1) * width;
    default:
        return 0;
    }
}

void dn_mark_slots(bool *marks, dn_value value) {
    for (int i = 0; i < value.width; i++)
        marks[value.slot + i] = true;
}

bool dn_is_any_slot_marked(const bool *marks, dn_value value) {
    for (int i = 0; i < value.width; i++)
        if (marks[value.slot + i])
            return true;
    return false;
}
