/* cpu.c: the choice of instruction set and of thread count. */
#include "base/cpu.h"

#include "dynode/error.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

const char *dn_isa_get_name(dn_isa isa) {
    static const char *const names[DN_ISA_COUNT] = {"plain", "avx2", "avx512"};
    return names[isa];
}

bool dn_isa_is_supported(dn_isa isa) {
#ifdef __x86_64__
    if (isa == DN_ISA_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (isa == DN_ISA_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl");
#endif
    return isa == DN_ISA_SCALAR;
}

dn_status dn_isa_select(dn_isa *out, dn_error *err) {
    const char *requested_name = getenv("DYNODE_ISA");
    for (int i = DN_ISA_COUNT - 1; i >= 0; i--) {
        *out = (dn_isa)i;
        if (dn_isa_is_supported(*out) &&
            (!requested_name || !*requested_name || !strcmp(requested_name, dn_isa_get_name(*out))))
            return DN_OK;
    }
    return dn_fail(err, DN_ERR_ARG,
                   "DYNODE_ISA=%s is not plain, avx2 or avx512, or this processor lacks it",
                   requested_name ? requested_name : "");
}

int dn_get_thread_count(int requested) { return requested > 0 ? requested : omp_get_max_threads(); }

int dn_exchange_thread_count(int requested) {
    const int previous = omp_get_max_threads();
    omp_set_num_threads(dn_get_thread_count(requested));
    return previous;
}

void dn_restore_thread_count(const int *previous) { omp_set_num_threads(*previous); }
