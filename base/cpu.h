/* cpu.h: the choice of instruction set and of thread count. */
#ifndef DN_BASE_CPU_H
#define DN_BASE_CPU_H

#include "dynode/error.h"

#include <stdbool.h>

typedef enum { DN_ISA_SCALAR, DN_ISA_AVX2, DN_ISA_AVX512, DN_ISA_COUNT } dn_isa;

const char *dn_isa_get_name(dn_isa isa);
bool dn_isa_is_supported(dn_isa isa);

/* Selects the widest supported instruction set, or the one that DYNODE_ISA names. */
dn_status dn_isa_select(dn_isa *out, dn_error *err);

/* Returns `requested`, or OpenMP's default (all cores, unless OMP_NUM_THREADS says otherwise) for
 * 0. */
int dn_get_thread_count(int requested);

/* Limits OpenMP and BLAS calls from this thread to `requested` threads until the scope ends. */
#define DN_SCOPED_THREAD_COUNT(requested)                                                          \
    __attribute__((cleanup(dn_restore_thread_count), unused)) int previous_threads =               \
        dn_exchange_thread_count(requested)
int dn_exchange_thread_count(int requested);
void dn_restore_thread_count(const int *previous);

#endif
