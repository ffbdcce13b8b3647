#include "solvers/adam.h"

#include <criterion/criterion.h>
#include <math.h>

Test(adam, converges_despite_outlier_and_nan_gradients) {
    DN_SCOPED_ARENA(arena);
    dn_adam adam = dn_adam_create(2, 2000, 0.05, &arena);
    double x[2] = {0, 0};
    for (int i = 0; i < 2000; i++) {
        double gradient[2] = {200 * (x[0] - 1), 0.02 * (x[1] + 2)};
        if (i == 100)
            gradient[0] = 1e30; /* without clipping, this would stop all updates of x[0] */
        if (i == 200)
            gradient[1] = NAN;
        cr_assert_eq(dn_adam_update(&adam, x, gradient), i != 200);
    }
    cr_assert_float_eq(x[0], 1, 1e-3);
    cr_assert_float_eq(x[1], -2, 1e-3);
}
