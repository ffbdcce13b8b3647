/* subprocess.h: running an external program, such as a compiler or a simulator. */
#ifndef DN_BASE_SUBPROCESS_H
#define DN_BASE_SUBPROCESS_H

#include "base/temporary_directory.h"

typedef struct {
    bool command_not_found; /* exit status 127 */
    bool succeeded;         /* exit status 0 */
    const char *output;     /* standard output and standard error; owned by the directory */
} dn_subprocess_result;

/* Runs `command` with /bin/sh in `directory` and waits for it. `command` must be a constant: no
 * user-supplied text may reach the shell. A failing command is a result, not an error. */
dn_status dn_run_subprocess(dn_temporary_directory *directory, const char *command,
                            dn_subprocess_result *result, dn_error *err);

#endif
