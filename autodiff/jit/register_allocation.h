/* register_allocation.h: scheduled instructions as machine instructions. */
#ifndef DN_AUTODIFF_JIT_REGISTER_ALLOCATION_H
#define DN_AUTODIFF_JIT_REGISTER_ALLOCATION_H

#include "autodiff/jit/instructions.h"
#include "dynode/util/memory.h"

/* Schedules `list` and assigns its registers. The result belongs to `arena`; test arena->failed. */
dn_jit_machine_code dn_jit_allocate_registers(const dn_jit_list *list, const dn_jit_target *target,
                                              dn_arena *arena);

#endif
