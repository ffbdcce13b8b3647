/* error.c: recording failures. */
#include "dynode/error.h"

#include <stdarg.h>
#include <stdio.h>

void dn_set_error(dn_error *err, dn_status status, const char *format, ...) {
    if (!err)
        return;
    dn_error recorded = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(recorded.message, sizeof recorded.message, format, arguments);
    va_end(arguments);
    *err = recorded;
}
