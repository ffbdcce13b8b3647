/* shared_library.h: compiling generated C with the system compiler. */
#ifndef DN_CODEGEN_SHARED_LIBRARY_H
#define DN_CODEGEN_SHARED_LIBRARY_H

#include "base/temporary_directory.h"

/* Compiles model.c in `directory` to model.so with $CC or cc. A missing compiler is not an error:
 * it sets *is_built to false. */
dn_status dn_compile_shared_library(dn_temporary_directory *directory, bool *is_built,
                                    dn_error *err);

#endif
