/* progress.c: the progress bar and the interrupt flag, of which a process has one each. */
#include "cli/progress.h"

#include <math.h>
#include <omp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static atomic_int caught_signal;
static struct {
    const char *activity;
    double start_time, draw_time, first_fraction;
    bool is_terminal, is_visible;
} bar;

/* A later signal ends the program at once, but not an immediate repeat such as `timeout` sends. */
static void handle_signal(int number) {
    static atomic_long first_ms;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long ms = now.tv_sec * 1000 + now.tv_nsec / 1000000, first = 0;
    caught_signal = number;
    if (!atomic_compare_exchange_strong(&first_ms, &first, ms) && ms - first > 1000) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void set_signal_handler(void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

dn_progress_monitor cli_progress_show(const char *activity) {
    bar.activity = activity;
    bar.start_time = bar.draw_time = omp_get_wtime();
    bar.first_fraction = NAN;
    bar.is_terminal = isatty(STDERR_FILENO);
    return (dn_progress_monitor){cli_progress_update, NULL};
}

dn_progress_monitor cli_progress_begin(const char *activity) {
    set_signal_handler(handle_signal);
    return cli_progress_show(activity);
}

static void draw_bar(const dn_progress *progress, double elapsed) {
    enum { WIDTH = 20 };
    double fraction = fmin(progress->fraction, 1);
    fprintf(stderr, "%s%s ", bar.is_terminal ? "\r\033[K" : "", bar.activity);
    if (bar.is_terminal)
        fprintf(stderr, "[%-*.*s] ", WIDTH, (int)(fraction * WIDTH), "####################");
    fprintf(stderr, "%3.0f %%", 100 * fraction);
    if (isfinite(progress->error))
        fprintf(stderr, "  held-out NRMSE %.3g", progress->error);
    if (fraction > bar.first_fraction)
        fprintf(stderr, "  %.0f s left",
                elapsed * (1 - fraction) / (fraction - bar.first_fraction));
    fputs(bar.is_terminal ? "" : "\n", stderr);
    bar.is_visible = bar.is_terminal;
}

bool cli_progress_update(void *context, const dn_progress *progress) {
    (void)context;
    double now = omp_get_wtime(), elapsed = now - bar.start_time;
    if (isnan(bar.first_fraction)) /* a resumed fit starts above 0 */
        bar.first_fraction = progress->fraction;
    if (now - bar.draw_time > (bar.is_terminal ? 0.1 : fmax(2, elapsed / 4))) {
        bar.draw_time = now;
        draw_bar(progress, elapsed);
    }
    return !caught_signal;
}

void cli_progress_erase(void) {
    if (bar.is_visible)
        fputs("\r\033[K", stderr);
    bar.is_visible = false;
}

int cli_progress_end(void) {
    cli_progress_erase();
    if (!caught_signal)
        set_signal_handler(SIG_DFL);
    return caught_signal ? 128 + caught_signal : 0;
}
