/* x86_encoder.cpp: machine instructions as AVX2 or AVX-512 code for the System V ABI, by Xbyak. */
#include "autodiff/jit/instructions.h"

#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

namespace {

using Xbyak::Operand;
using Xbyak::Xmm;

/* rdi is the frame, rsi the parameters and rax the constants. */
class x86_encoder : public Xbyak::CodeGenerator {
  public:
    x86_encoder(const dn_jit_target &jit_target, void *buffer, size_t capacity)
        : CodeGenerator(capacity, buffer), target(jit_target) {}

    void encode_function(const dn_jit_machine_code &code, const void *constants) {
        push(rbp);
        mov(rbp, rsp);
        sub(rsp, code.stack_vector_count * target.vector_size);
        and_(rsp, -target.vector_size);
        mov(rax, reinterpret_cast<uintptr_t>(constants));
        lea(rcx, ptr[rdi + target.row_size]);
        const uint8_t *const loop_start = getCurr();
        for (int i = 0; i < code.count; i++)
            encode_instruction(code.items[i]);
        if (target.row_size > target.unroll_count * target.vector_size) {
            add(rdi, target.unroll_count * target.vector_size);
            cmp(rdi, rcx);
            jb(loop_start);
        }
        if (target.vector_size > 16)
            vzeroupper();
        leave();
        ret();
    }

  private:
    const dn_jit_target target;

    Xmm get_register(int index) const {
        return Xmm(target.vector_size == 64   ? Operand::ZMM
                   : target.vector_size == 32 ? Operand::YMM
                                              : Operand::XMM,
                   index);
    }

    Xbyak::Address get_address(dn_jit_location location) const {
        switch (location.storage) {
        case DN_JIT_IN_CONSTANTS:
            return ptr[rax + location.index * target.vector_size];
        case DN_JIT_IN_FRAME:
            return ptr[rdi + location.index];
        case DN_JIT_IN_PARAMETERS:
            return ptr[rsi + location.index * (target.is_float ? 4 : 8)];
        default:
            return ptr[rsp + location.index * target.vector_size];
        }
    }

    bool is_scalar(dn_jit_location location) const {
        return location.storage == DN_JIT_IN_PARAMETERS ||
               (location.storage == DN_JIT_IN_FRAME && target.is_single_instance);
    }

    void encode_broadcast(const Xmm &destination, const Operand &source) {
        if (target.is_float)
            vbroadcastss(destination, source);
        else if (destination.isXMM())
            vmovddup(destination, source);
        else
            vbroadcastsd(
                Xbyak::Ymm(destination.getIdx(), destination.getKind(), destination.getBit()),
                source);
    }

#define ENCODE(if_float, if_double, ...)                                                           \
    (target.is_float ? if_float(__VA_ARGS__) : if_double(__VA_ARGS__))
#define ENCODE_PACKED(name, ...) ENCODE(name##ps, name##pd, __VA_ARGS__)

    void encode_select(const dn_jit_machine_instruction &m, const Operand &if_positive) {
        enum { GREATER_THAN = 14 };
        const Xbyak::Address zero = get_address({DN_JIT_IN_CONSTANTS, 0});
        const Xmm destination = get_register(m.destination), condition = get_register(m.first),
                  otherwise = get_register(m.second),
                  mask = get_register(dn_jit_count_registers(&target) - 1);
        if (target.vector_size == 64) {
            ENCODE_PACKED(vcmp, k1, condition, zero, GREATER_THAN);
            ENCODE_PACKED(vblendm, destination | k1, otherwise, if_positive);
        } else {
            ENCODE_PACKED(vcmp, mask, condition, zero, GREATER_THAN);
            ENCODE_PACKED(vblendv, destination, otherwise, if_positive, mask);
        }
    }

    void encode_instruction(const dn_jit_machine_instruction &m) {
        const bool is_in_register = m.last.storage == DN_JIT_IN_REGISTER;
        const Xmm out = get_register(m.destination < 0 ? 0 : m.destination),
                  first = get_register(m.first),
                  last_register = get_register(is_in_register ? m.last.index : 0);
        const Xbyak::Address address = get_address(m.last);
        const Operand &last =
            is_in_register ? static_cast<const Operand &>(last_register) : address;
        const auto shift = static_cast<uint8_t>(m.shift);
        switch (m.opcode) {
        case DN_JIT_ADD:
            return ENCODE_PACKED(vadd, out, first, last);
        case DN_JIT_SUB:
            return ENCODE_PACKED(vsub, out, first, last);
        case DN_JIT_MUL:
            return ENCODE_PACKED(vmul, out, first, last);
        case DN_JIT_DIV:
            return ENCODE_PACKED(vdiv, out, first, last);
        case DN_JIT_MIN:
            return ENCODE_PACKED(vmin, out, first, last);
        case DN_JIT_MAX:
            return ENCODE_PACKED(vmax, out, first, last);
        case DN_JIT_SQRT:
            return ENCODE_PACKED(vsqrt, out, first);
        case DN_JIT_ADD_BITS:
            return ENCODE(vpaddd, vpaddq, out, first, last);
        case DN_JIT_SUB_BITS:
            return ENCODE(vpsubd, vpsubq, out, first, last);
        case DN_JIT_SHIFT_LEFT:
            return ENCODE(vpslld, vpsllq, out, first, shift);
        case DN_JIT_SHIFT_RIGHT:
            return ENCODE(vpsrld, vpsrlq, out, first, shift);
        case DN_JIT_SELECT:
            return encode_select(m, last);
        case DN_JIT_FMADD:
            return m.is_factor_overwritten ? ENCODE_PACKED(vfmadd213, out, first, last)
                                           : ENCODE_PACKED(vfmadd231, out, first, last);
        case DN_JIT_FNMADD:
            return m.is_factor_overwritten ? ENCODE_PACKED(vfnmadd213, out, first, last)
                                           : ENCODE_PACKED(vfnmadd231, out, first, last);
        case DN_JIT_MOVE:
            return is_scalar(m.last) ? encode_broadcast(out, last) : vmovups(out, last);
        default: /* STORE and SPILL */
            return is_scalar(m.last) ? ENCODE(vmovss, vmovsd, address, first)
                                     : vmovups(address, first);
        }
    }
};

} // namespace

bool dn_jit_encode_x86(const dn_jit_machine_code *code, const dn_jit_target *target,
                       const void *constants, void *buffer, size_t capacity) {
    try {
        x86_encoder(*target, buffer, capacity).encode_function(*code, constants);
        return true;
    } catch (const std::exception &) {
        return false;
    }
}
