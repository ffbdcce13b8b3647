/* progress.h: progress on standard error, and Ctrl-C. */
#ifndef DN_CLI_PROGRESS_H
#define DN_CLI_PROGRESS_H

#include "dynode/callbacks.h"

/* Starts the clock and returns the monitor to pass to the library. A signal ends the process. */
dn_progress_monitor cli_progress_show(const char *activity);
/* The same for work that has a partial result: until cli_progress_end, SIGINT or SIGTERM makes the
 * monitor cancel the work, and only another signal, over a second later, ends the process. */
dn_progress_monitor cli_progress_begin(const char *activity);
/* The monitor's callback: draws a bar on a terminal, and an occasional line elsewhere. */
bool cli_progress_update(void *context, const dn_progress *progress);
/* Erases the bar from the terminal until the next update. */
void cli_progress_erase(void);
/* Returns 0, or 128 + the number of the signal that cancelled the work. */
int cli_progress_end(void);

#endif
