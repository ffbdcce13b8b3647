/* device.h: traces of a simulated device, and models small enough to fit in milliseconds. */
#ifndef DN_TESTS_SUPPORT_DEVICE_H
#define DN_TESTS_SUPPORT_DEVICE_H

#include "dynode/evaluate.h"
#include "dynode/fit.h"
#include "tests/support/files.h"

#include <criterion/criterion.h>

/* Asserts that a library call, whose last argument is `&err`, succeeds. */
#define ASSERT_OK(call)                                                                            \
    do {                                                                                           \
        dn_error err = {0};                                                                        \
        dn_status status = (call);                                                                 \
        cr_assert_eq(status, DN_OK, "%s", err.message);                                            \
    } while (0)

/* The device is 5 ms dx/dt = tanh(V) - x with I = 1 uA x, sampled every millisecond without noise.
 * Zeroed options give 400 evenly spaced samples. */
typedef struct {
    size_t length;
    int wave;      /* each number gives another drive of about the same range */
    double jitter; /* intervals vary by up to this fraction */
} trace_options;

void append_device_trace(dn_traces *set, trace_options options);
/* Writes one trace to get_temporary_path(name), as CSV or HDF5, and returns the path. */
const char *write_device_file(const char *name, trace_options options);

/* The same small fit, as options of the command and of the library. */
#define TINY_FIT "--form delay --optimizer adam --delays 2 --hidden 8 --iterations 200 --threads 1"
dn_fit_options get_tiny_fit_options(void);

/* These models live until the test ends. */
dn_model *fit_model(const dn_traces *traces, dn_fit_options options);
dn_model *fit_tiny_model(void);

/* The NRMSE of a free run under a drive that is not among waves 0 to 8. */
double compute_test_error(const dn_model *model);
bool have_equal_weights(const dn_model *a, const dn_model *b);

#endif
