/* test_units.c: names and units from headings. */
#include "datasets/units.h"
#include "dynode/util/memory.h"

#include <criterion/criterion.h>

Test(units, headings_split_into_name_and_si_unit) {
    static const struct {
        const char *heading, *name, *unit;
        double factor;
    } cases[] = {
        {"I (mA)", "I", "A", 1e-3},
        {"I[\u00b5A]", "I", "A", 1e-6},
        {"I/nA", "I", "A", 1e-9},
        {"time_ms", "time", "s", 1e-3},
        {"Time (mS)", "Time", "s", 1e-3},
        {"TIME_MS", "TIME", "s", 1e-3},
        {"t\uff08microseconds\uff09", "t", "s", 1e-6},
        {"G (mS)", "G", "S", 1e-3},
        {"t (min)", "t", "s", 60},
        {"R (M\u03a9)", "R", "Ohm", 1e6},
        {"J (mA/cm^2)", "J", "A/m2", 10},
        {"K (kJ/m3)", "K", "J/m3", 1e3},
        {"V_GS", "V_GS", "", 1},
        {"V(s)", "V(s)", "", 1},
        {"Ix(M1:D)", "Ix(M1:D)", "", 1},
        {"V[1][1]", "V[1][1]", "", 1},
        {"CURRENT (MA)", "CURRENT", "A", 1e-3},
        {"CURRENT (UA)", "CURRENT", "A", 1e-6},
        {"E (MV/cm)", "E", "V/m", 1e8},
        {"I (mA).1", "I.1", "A", 1e-3},
        {"Current in nA", "Current", "A", 1e-9},
        {"<I>/mA", "<I>", "A", 1e-3},
        {"Temperature (C)", "Temperature", "degC", 1},
        {"dI/dV", "dI/dV", "", 1},
        {"Current (in Ampere)", "Current", "A", 1},
        {"Current [milli amperes]", "Current", "A", 1e-3},
        {"Voltage (M V)", "Voltage", "V", 1e-3},
        {"Resistance in kilo-ohms", "Resistance", "Ohm", 1e3},
        {"V (megavolts)", "V", "V", 1e6},
        {"current_in_ma", "current", "A", 1e-3},
        {"Current..mA.", "Current", "A", 1e-3},
        {"currentMA", "current", "A", 1e-3},
        {"timeMs", "time", "s", 1e-3},
        {"Current: uA", "Current", "A", 1e-6},
        {"Current - nA", "Current", "A", 1e-9},
        {"Current {mA}", "Current", "A", 1e-3},
        {"J (mA cm\u207b\u00b2)", "J", "A/m2", 10},
        {"J / mA\u00b7cm^-2", "J", "A/m2", 10},
        {"I (\u00d710^-6 A)", "I", "A", 1e-6},
        {"I (\\g(m)A)", "I", "A", 1e-6},
        {"R (k\u2126)", "R", "Ohm", 1e3},
        {"R (V/mA)", "R", "Ohm", 1e3},
        {"T (\u2103)", "T", "degC", 1},
        {"PULSE WIDTH (NS)", "PULSE WIDTH", "s", 1e-9},
        {"pulse_width_us", "pulse_width", "s", 1e-6},
        {"GateV", "GateV", "", 1},
        {"DrainI", "DrainI", "", 1},
    };
    for (size_t i = 0; i < DN_ARRAY_LENGTH(cases); i++) {
        dn_heading heading = dn_parse_heading(cases[i].heading);
        cr_expect_str_eq(heading.label.name, cases[i].name);
        cr_expect_str_eq(heading.label.unit, cases[i].unit, "%s", cases[i].heading);
        cr_expect_eq(heading.multiplier / heading.divisor, cases[i].factor, "%s", cases[i].heading);
    }
}
