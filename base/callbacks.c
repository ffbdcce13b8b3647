/* callbacks.c: calling an optional logger or progress monitor. */
#include "dynode/callbacks.h"

#include <stdarg.h>
#include <stdio.h>

void dn_log_warning(const dn_logger *logger, const char *format, ...) {
    if (!logger || !logger->warn)
        return;
    char message[sizeof((dn_error *)NULL)->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    logger->warn(logger->context, message);
}

bool dn_update_progress(const dn_progress_monitor *monitor, double fraction, double error) {
    return !monitor || !monitor->update ||
           monitor->update(monitor->context, &(dn_progress){fraction, error});
}
