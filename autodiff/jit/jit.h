/* jit.h: compiling a section of a program to machine code at run time. */
#ifndef DN_AUTODIFF_JIT_JIT_H
#define DN_AUTODIFF_JIT_JIT_H

#include "autodiff/kernels.h"
#include "autodiff/program.h"

typedef void dn_native_function(void *frame, const void *parameters);

/* Compiles `section` for the frames of `kernels`, whose rows have `stride` scalars. The function
 * writes only the slots that `requested`, or a later section, needs, and lives as long as `arena`.
 * Returns NULL if the interpreter should run the section: it has wide layers or is very long, the
 * processor lacks AVX2, or the system provides no executable memory. */
dn_native_function *dn_jit_compile(const dn_program *program, dn_program_section section,
                                   const dn_requested_outputs *requested, const dn_kernels *kernels,
                                   int stride, dn_arena *arena);

#endif
