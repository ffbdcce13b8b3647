/* test_polled_progress.c: the monitor stores updates and stops a call once it is cancelled. */
#include "dynode/polled_progress.h"

#include <criterion/criterion.h>

Test(polled_progress, stores_updates_until_cancelled) {
    dn_polled_progress state;
    const dn_progress_monitor monitor = dn_polled_progress_init(&state);
    cr_expect(dn_update_progress(&monitor, 0.25, 3));
    cr_expect_eq(dn_polled_progress_get(&state).fraction, 0.25);
    cr_expect_eq(dn_polled_progress_get(&state).error, 3);
    dn_polled_progress_cancel(&state);
    cr_expect_not(dn_update_progress(&monitor, 0.5, 2));
}
