/* child_process.c: forking a reader, limiting its CPU time, and exchanging messages with it. */
#include "datasets/binary/child_process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CPU_TIMEOUT_SECONDS = 3,
    MIN_BYTES_PER_SECOND = 10000000,
    REPLY_TIMEOUT_SECONDS = 600, /* ends a child that blocks without using the CPU */
    MAX_STRING_BYTES = 1 << 16
};

typedef struct {
    int is_warning;
    dn_error error;
} status_message;

void dn_restart_timeout(double byte_count) {
    const time_t seconds = CPU_TIMEOUT_SECONDS + (time_t)(byte_count / MIN_BYTES_PER_SECOND);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = seconds}, NULL);
}

/* None of the host program's signal handlers runs, nothing is printed, and no core is dumped. */
static void configure_child(void) {
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGPROF);
    signal(SIGPROF, SIG_DFL);
    signal(SIGABRT, SIG_DFL);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
    dn_restart_timeout(0);
}

/* The socket may have the number of a standard stream that the host program closed. */
static void discard_output(dn_channel *parent) {
    parent->socket = fcntl(parent->socket, F_DUPFD, STDERR_FILENO + 1);
    const int null_device = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(null_device, STDOUT_FILENO);
    dup2(null_device, STDERR_FILENO);
}

/* Returns as fork does, with this process's end of the connection in *endpoint. */
static pid_t fork_with_socket(int *endpoint) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return -1;
    const pid_t child = fork();
    *endpoint = sockets[child == 0];
    close(sockets[child != 0]);
    if (child < 0)
        close(*endpoint);
    return child;
}

dn_status dn_start_child(const char *format_name, dn_child_function *function, void *context,
                         dn_channel *child, dn_error *err) {
    dn_channel channel = {.format_name = format_name};
#pragma omp critical(dn_fork)
    channel.child = fork_with_socket(&channel.socket);
    if (channel.child < 0)
        return dn_fail(err, DN_ERR_IO, "cannot start a process to read the %s file: %s",
                       format_name, strerror(errno));
    if (channel.child == 0) {
        dn_error cause = {0};
        configure_child();
        discard_output(&channel);
        dn_send_status(&channel, function(&channel, context, &cause), &cause);
        _exit(0);
    }
    const struct timeval timeout = {.tv_sec = REPLY_TIMEOUT_SECONDS};
    setsockopt(channel.socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    *child = channel;
    return DN_OK;
}

/* Returns the signal that ended the child, or 0. */
static int terminate_child(dn_channel *child) {
    int status = 0;
    if (child->child > 0) {
        kill(child->child, SIGKILL);
        close(child->socket);
        TEMP_FAILURE_RETRY(waitpid(child->child, &status, 0));
        child->child = child->socket = -1;
    }
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

void dn_stop_child(dn_channel *child) { terminate_child(child); }

static dn_status fail_connection(dn_channel *channel, dn_error *err) {
    return dn_fail(err, DN_ERR_DATA, "the %s file is damaged: the process that read it %s",
                   channel->format_name,
                   terminate_child(channel) == SIGPROF ? "made no progress" : "ended abnormally");
}

dn_status dn_send_bytes(dn_channel *channel, const void *bytes, size_t size, dn_error *err) {
    for (size_t offset = 0; offset < size;) {
        const ssize_t count = TEMP_FAILURE_RETRY(
            send(channel->socket, (const char *)bytes + offset, size - offset, MSG_NOSIGNAL));
        if (count <= 0)
            return fail_connection(channel, err);
        offset += (size_t)count;
    }
    return DN_OK;
}

dn_status dn_receive_bytes(dn_channel *channel, void *bytes, size_t size, dn_error *err) {
    for (size_t offset = 0; offset < size;) {
        const ssize_t count =
            TEMP_FAILURE_RETRY(recv(channel->socket, (char *)bytes + offset, size - offset, 0));
        if (count <= 0)
            return fail_connection(channel, err);
        offset += (size_t)count;
    }
    return DN_OK;
}

dn_status dn_send_string(dn_channel *channel, const char *text, dn_error *err) {
    const size_t length = strnlen(text, MAX_STRING_BYTES);
    DN_TRY(dn_send_bytes(channel, &length, sizeof length, err));
    return dn_send_bytes(channel, text, length, err);
}

dn_status dn_receive_string(dn_channel *channel, char **text, dn_error *err) {
    size_t length = 0;
    *text = NULL;
    DN_TRY(dn_receive_bytes(channel, &length, sizeof length, err));
    if (length > MAX_STRING_BYTES)
        return fail_connection(channel, err);
    *text = calloc(length + 1, 1);
    return *text ? dn_receive_bytes(channel, *text, length, err) : dn_fail_out_of_memory(err);
}

dn_status dn_send_status(dn_channel *parent, dn_status status, const dn_error *cause) {
    status_message message = {0};
    if (status != DN_OK)
        dn_set_error(&message.error, status, "%s", cause->message);
    return dn_send_bytes(parent, &message, sizeof message, NULL);
}

static void send_warning(void *parent, const char *text) {
    status_message message = {.is_warning = true};
    dn_set_error(&message.error, DN_OK, "%s", text);
    dn_send_bytes(parent, &message, sizeof message, NULL);
}

dn_logger dn_get_parent_logger(dn_channel *parent) { return (dn_logger){send_warning, parent}; }

dn_status dn_receive_status(dn_channel *child, const dn_logger *logger, dn_error *err) {
    status_message message;
    do {
        DN_TRY(dn_receive_bytes(child, &message, sizeof message, err));
        message.error.message[sizeof message.error.message - 1] = '\0';
        if (message.is_warning)
            dn_log_warning(logger, "%s", message.error.message);
    } while (message.is_warning);
    if (message.error.status != DN_OK && err)
        *err = message.error;
    return message.error.status;
}
