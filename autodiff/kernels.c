/* kernels.c: the table of compiled kernel variants. */
#include "autodiff/kernels.h"

#define DECLARE(isa) DN_DECLARE_VARIANTS(dn_kernels, isa)
DN_BUILT_ISAS(DECLARE)

const dn_kernels *dn_get_kernels(dn_isa isa, dn_precision precision, bool is_single_instance) {
#define ROW(isa) DN_VARIANT_ROW(dn_kernels, isa)
    static const dn_kernels *const table[][2][2] = {DN_BUILT_ISAS(ROW)};
    return table[isa][precision][is_single_instance];
}
