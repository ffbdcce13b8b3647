/* test_number.c: number parsing and formatting, compared with strtod. */
#include "base/random.h"
#include "datasets/number.h"
#include "dynode/util/memory.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

static bool round_trips(double value) {
    char text[DN_NUMBER_SIZE];
    dn_format_number(value, text);
    return strtod(text, NULL) == value;
}

Test(number, printed_numbers_read_back_exactly) {
    dn_random random = dn_random_create_stream(1, 0);
    size_t mismatch_count = !round_trips(DBL_MAX) + !round_trips(-DBL_MIN);
    for (int power = -32; power <= 20; power++) {
        double decade = pow(10, power), above = decade, below = decade;
        for (int i = 0; i < 2000; i++) {
            mismatch_count += !round_trips(above) + !round_trips(below) +
                              !round_trips(decade * dn_random_draw_normal(&random));
            above = nextafter(above, INFINITY);
            below = nextafter(below, 0);
        }
    }
    cr_assert_eq(mismatch_count, 0);
}

Test(number, parsing_equals_strtod) {
    dn_random random = dn_random_create_stream(2, 0);
    size_t mismatch_count = 0;
    for (int i = 0; i < 100000; i++) {
        char text[64];
        double value = dn_random_draw_normal(&random) * pow(10, i % 61 - 30);
        snprintf(text, sizeof text, "%+.*g", 1 + i % 22, value);
        mismatch_count += !dn_parse_number(text, &value) || value != strtod(text, NULL);
    }
    cr_assert_eq(mismatch_count, 0);
    const char *const invalid_texts[] = {"",    "-",   ".", "1e",  "1.2.3", "0x10",
                                         "1,5", "3 V", "+", "+-1", "++1"};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(invalid_texts); i++)
        cr_expect_not(dn_parse_number(invalid_texts[i], &(double){0}), "%s", invalid_texts[i]);
}

Test(number, short_numbers_stay_short) {
    const char *const texts[] = {"0", "1", "-0.1", "1200", "0.00025", "3.2e-08", "-2.4287506e-16"};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(texts); i++) {
        char text[DN_NUMBER_SIZE];
        dn_format_number(strtod(texts[i], NULL), text);
        cr_expect_str_eq(text, texts[i]);
    }
}
