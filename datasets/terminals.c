/* terminals.c: the conventional names of the voltages and currents of each kind of device. */
#include "datasets/terminals.h"

#include "datasets/column_names.h"

#include <regex.h>
#include <string.h>

bool dn_is_unit_compatible(const dn_label *label, const char *unit) {
    return !*label->unit || strcmp(label->unit, unit) == 0;
}

static bool matches_name(const dn_label *label, const char *pattern, const char *unit) {
    regex_t regex;
    if (!dn_is_unit_compatible(label, unit) ||
        regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return false;
    bool matches = regexec(&regex, label->name, 0, NULL, 0) == 0;
    regfree(&regex);
    return matches;
}

/* A quantity's name, with only qualifiers that do not identify one terminal among several. */
#define UNQUALIFIED(names)                                                                         \
    "^((applied|measured|device|dut|cell|bias|dc|source|force|total|pulse|write|read)[ "           \
    "_.-]*)*(" names ")"                                                                           \
    "([ "                                                                                          \
    "_.-]*(applied|app|meas|measured|device|dev|dut|cell|bias|dc|force|pulse|write|read|m|[0-9]))" \
    "*$"

#define CAPACITANCE UNQUALIFIED("c|cp|cs|cap|capacitance")

bool dn_is_capacitance(const dn_label *label) {
    return strcmp(label->unit, "F") == 0 || matches_name(label, CAPACITANCE "|^c[bcdegs]{2}$", "F");
}

bool dn_is_drain_voltage(const dn_label *label) {
    return dn_is_unit_compatible(label, "V") && dn_is_drain_name(label->name);
}

/* Whether the only input and the output are the voltage and the current of one terminal, as "AV"
 * and "AI" are. A transistor's terminal has a further, unrecorded bias. */
static bool is_one_port(const dn_signals *signals) {
    const dn_label *input = &signals->inputs[0], *output = &signals->outputs[0];
    return signals->input_count == 1 && strcmp(dn_label_infer_unit(input), "V") == 0 &&
           strcmp(dn_label_infer_unit(output), "A") == 0 &&
           dn_have_same_terminal(output->name, input->name) &&
           !matches_name(
               input, "drain|gate|source|collector|emitter|base|^[uv][ _]?[bcdegs]{1,2}([^a-z]|$)",
               "V");
}

dn_terminals dn_infer_terminals(const dn_signals *signals) {
    const dn_label *input = &signals->inputs[0], *output = &signals->outputs[0];
    if (dn_is_unit_compatible(input, "V") && dn_is_gate_name(input->name) &&
        matches_name(output, "drain|channel|^i[ _]?(ds?|sd)$", "A"))
        return DN_TRANSISTOR;
    if (matches_name(input, UNQUALIFIED("v|u|volts?|voltage|bias|potential|amplitude"), "V") &&
        (matches_name(output, UNQUALIFIED("i|curr|current"), "A") ||
         matches_name(output, CAPACITANCE, "F")))
        return DN_TWO_TERMINAL;
    return is_one_port(signals) ? DN_TWO_TERMINAL : DN_SIGNAL_BLOCK;
}
