/* test_parallel.c: the parallel loop visits every index and reports the lowest failure. */
#include "base/parallel.h"

#include <criterion/criterion.h>
#include <unistd.h>

enum { TASK_COUNT = 64 };

static dn_status count_visit(void *context, size_t index, dn_error *err) {
    (void)err;
    ((int *)context)[index]++;
    return DN_OK;
}

/* The lowest failing index is also the last to finish. */
static dn_status fail_from_index_3(void *context, size_t index, dn_error *err) {
    (void)context;
    if (index == 3)
        usleep(20000);
    return index < 3 ? DN_OK : dn_fail(err, DN_ERR_DATA, "index %zu", index);
}

Test(parallel, every_task_runs_once) {
    int visit_counts[TASK_COUNT] = {0};
    cr_assert_eq(dn_run_parallel(count_visit, visit_counts, TASK_COUNT, 3, NULL), DN_OK);
    for (size_t i = 0; i < TASK_COUNT; i++)
        cr_expect_eq(visit_counts[i], 1);
}

Test(parallel, the_error_is_that_of_the_lowest_index) {
    dn_error err;
    cr_assert_eq(dn_run_parallel(fail_from_index_3, NULL, TASK_COUNT, 4, &err), DN_ERR_DATA);
    cr_expect_str_eq(err.message, "index 3");
}
