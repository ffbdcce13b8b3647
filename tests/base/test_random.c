#include "base/random.h"

#include <criterion/criterion.h>

Test(random, normal_values_have_the_moments_of_a_gaussian) {
    enum { DRAWS = 200000 };
    dn_random random = dn_random_create_stream(1, 0);
    double mean = 0, second = 0, fourth = 0;
    for (int i = 0; i < DRAWS; i++) {
        double value = dn_random_draw_normal(&random);
        mean += value / DRAWS;
        second += value * value / DRAWS;
        fourth += value * value * value * value / DRAWS;
    }
    cr_assert_float_eq(mean, 0, 0.01);
    cr_assert_float_eq(second, 1, 0.01);
    cr_assert_float_eq(fourth, 3, 0.1);
}

Test(random, a_shuffle_is_a_permutation_that_depends_on_seed_and_stream) {
    size_t orders[3][16];
    dn_random randoms[] = {dn_random_create_stream(0, 1), dn_random_create_stream(0, 1),
                           dn_random_create_stream(1, 0)};
    for (size_t r = 0; r < 3; r++) {
        unsigned seen = 0;
        for (size_t i = 0; i < 16; i++)
            orders[r][i] = i;
        dn_random_shuffle(&randoms[r], orders[r], 16);
        for (size_t i = 0; i < 16; i++)
            seen |= 1U << orders[r][i];
        cr_assert_eq(seen, 0xffff);
    }
    cr_assert_arr_eq(orders[0], orders[1], sizeof orders[0]);
    cr_assert_arr_neq(orders[0], orders[2], sizeof orders[0]);
}
