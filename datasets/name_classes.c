/* name_classes.c: the table of names by which columns are assigned their roles. */
#include "datasets/name_classes.h"

#include "datasets/column_names.h"

/* A name is in a class if it contains one of `words`, or if all its letters spell one of `names`.
 */
static const struct {
    const char *words, *names;
} classes[] = {
    [DN_NAME_INPUT] = {"input inputs in vin iin drive stimulus stim applied forced command", ""},
    [DN_NAME_NONELECTRICAL_INPUT] = {"light illumination irradiance field", ""},
    [DN_NAME_OUTPUT] = {"output outputs out vout iout response acquisition", ""},
    [DN_NAME_MATERIAL_RESPONSE] = {"magnetization magnetisation mx my mz polarization polarisation",
                                   ""},
    [DN_NAME_VOLTAGE_RESPONSE] =
        {"ece counter hall vhall vxx vxy shunt vshunt photovoltage ocv voc thermocouple",
         "cepotential potentialce"},
    [DN_NAME_REACTANCE] = {"reactance x xs im imag zim", ""},
    [DN_NAME_SETPOINT] =
        {"set setpoint vset iset source sourced programmed applied control force forced target",
         ""},
    [DN_NAME_READBACK] =
        {"measured meas vmeas imeas readback sense vsense actual read iread monitor vmon ewe we",
         ""},
    [DN_NAME_MAIN_TERMINAL] = {"drain idrain id ids isd ic collector anode we", ""},
    [DN_NAME_LEAKAGE] = {"gate igate ig igs ibg itg leak leakage ileak bulk body substrate isub "
                         "isubst counter ring guard",
                         ""},
    [DN_NAME_PROCESSED] =
        {"smooth smoothed smoothing filter filtered filt lowpass savgol denoised avg average "
         "averaged mean median rolling fit fitted model simulated sim predicted calc calculated "
         "computed derived corrected corr compensated subtracted norm normalized normalised scaled "
         "interp interpolated abs absolute iabs log ln sqrt diff delta derivative ecell deriv "
         "density "
         "baseline background",
         ""},
    [DN_NAME_AUXILIARY] =
        {"range limit compliance icc error err std stdev stddev sigma uncertainty status flag "
         "digits min max offset aux fit log internal capacity level noise residual sync trigger",
         ""},
    [DN_NAME_TIME] = {"time times timestamp timestamps datetime seconds sec secs elapsed zeit "
                      "temps tiempo tempo",
                      "t"},
    [DN_NAME_TOTAL_TIME] = {"test total elapsed relative", ""},
    [DN_NAME_DURATION] =
        {"step hold delay rise fall width integration fractional settling constant", ""},
    [DN_NAME_HORIZONTAL_AXIS] = {"", "xvalue xvalues"},
    [DN_NAME_COUNTER] = {"", "index idx sample samples point points pt no n num number row item "
                             "sampleno samplenumber datapoint sequence seq unnamed step count"},
    [DN_NAME_TRACE_LABEL] = {"", "device dut sample trace sweep cycle run curve"},
    [DN_NAME_SUMMARY] = {"", "min max minimum maximum mean average avg median sum total totals "
                             "subtotal grandtotal std stdev stddev summe gesamt"},
};

bool dn_has_name_class(const char *name, dn_name_class name_class) {
    return dn_contains_word(name, classes[name_class].words) ||
           dn_matches_letters(name, classes[name_class].names);
}
