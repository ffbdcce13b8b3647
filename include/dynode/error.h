/* error.h: how a fallible call reports failure. */
#ifndef DYNODE_ERROR_H
#define DYNODE_ERROR_H

#ifdef __cplusplus
#define DN_API extern "C" __attribute__((visibility("default")))
#else
#define DN_API __attribute__((visibility("default")))
#endif

/* Marks argument `index` as a printf format for the arguments that follow it. */
#define DN_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

typedef enum {
    DN_OK,
    DN_ERR_ARG,       /* an option or argument is out of range */
    DN_ERR_MEMORY,    /* an allocation failed */
    DN_ERR_IO,        /* a file could not be opened, read or written */
    DN_ERR_DATA,      /* a file's content is damaged, ambiguous or unsuitable */
    DN_ERR_DIVERGED,  /* a solver or an optimiser produced no finite result */
    DN_ERR_CANCELLED, /* the progress monitor stopped the call before it had a result */
} dn_status;

/* Every fallible call takes a dn_error *, which may be NULL, and fills it on failure. The message
 * names the file, position and cause. It writes a member of an options struct as `options.NAME`. */
typedef struct {
    dn_status status;
    char message[1024];
} dn_error;

/* Stores `status` and a printf-style message in `err` [out], which may be NULL. The arguments may
 * include err->message, to add context to an earlier error. */
DN_API DN_PRINTF(3) void dn_set_error(dn_error *err, dn_status status, const char *format, ...);

/* Sets an error and evaluates to its status. A macro, so that static analysis sees the value. */
#define dn_fail(err, status, ...) (dn_set_error(err, status, __VA_ARGS__), status)
#define dn_fail_out_of_memory(err) dn_fail(err, DN_ERR_MEMORY, "out of memory")

/* Returns the status of `call` from the calling function unless it is DN_OK. */
#define DN_TRY(call)                                                                               \
    do {                                                                                           \
        dn_status try_status = (call);                                                             \
        if (try_status != DN_OK)                                                                   \
            return try_status;                                                                     \
    } while (0)

#endif
