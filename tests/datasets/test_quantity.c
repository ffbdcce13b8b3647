#include "dynode/quantity.h"

#include <criterion/criterion.h>

Test(quantity, reads_prefixes_units_and_percentages) {
    const struct {
        const char *text;
        double value;
    } cases[] = {{"0.18", 0.18}, {"180ms", 0.18}, {"180m", 0.18}, {"2 min", 120},
                 {"10k", 1e4},   {"5us", 5e-6},   {"0.5%", 0.005}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        double value;
        cr_assert(dn_parse_quantity(cases[i].text, "s", &value), "%s", cases[i].text);
        cr_assert_float_eq(value, cases[i].value, 1e-15 * cases[i].value);
    }
    const char *const invalid[] = {"", "ms", "3 V", "1,5", "nan", "2x"};
    for (size_t i = 0; i < sizeof invalid / sizeof *invalid; i++)
        cr_assert_not(dn_parse_quantity(invalid[i], "s", &(double){0}), "%s", invalid[i]);
}

Test(quantity, prints_with_a_prefix_where_one_fits) {
    cr_assert_str_eq(dn_format_quantity(-1.25e-5, "A").text, "-12.5 \u00b5A");
    cr_assert_str_eq(dn_format_quantity(999.99, "V").text, "1 kV");
    cr_assert_str_eq(dn_format_quantity(0, "V").text, "0 V");
    cr_assert_str_eq(dn_format_quantity(0.002, "").text, "0.002");
}
