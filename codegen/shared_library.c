/* shared_library.c: the compiler command for generated libraries. */
#include "codegen/shared_library.h"

#include "base/subprocess.h"

dn_status dn_compile_shared_library(dn_temporary_directory *directory, bool *is_built,
                                    dn_error *err) {
    const char *command =
        "${CC:-cc} -O3 -fno-math-errno -fno-trapping-math -shared -fPIC model.c -o model.so -lm";
    dn_subprocess_result compiler;
    DN_TRY(dn_run_subprocess(directory, command, &compiler, err));
    *is_built = compiler.succeeded;
    if (compiler.succeeded || compiler.command_not_found)
        return DN_OK;
    return dn_fail(err, DN_ERR_IO,
                   "the C compiler failed; set CC to a working compiler. Its output:\n%s",
                   compiler.output);
}
