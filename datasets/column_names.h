/* column_names.h: word matching in column names, and the quantities and terminals they imply. */
#ifndef DN_DATASETS_COLUMN_NAMES_H
#define DN_DATASETS_COLUMN_NAMES_H

#include "dynode/trace.h"

#include <stdbool.h>
#include <stddef.h>

/* In these functions `list` holds space-separated words, and matching ignores case. */
bool dn_is_word_in_list(const char *word, size_t length, const char *list);

/* A word ends at a non-letter, or where an upper-case letter follows a lower-case one. A symbol
 * and its subscript also form a word: I_DS contains "ids". */
bool dn_contains_word(const char *name, const char *list);

/* Whether the concatenated letters of `name` are in `list`: "Cycle_No." matches "cycleno". */
bool dn_matches_letters(const char *name, const char *list);

/* Whether two names differ at most in their numbers, as "I(1)" and "I(12)" do. */
bool dn_have_same_stem(const char *a, const char *b);
int dn_compare_stems(const char *a, const char *b);

/* Whether the number in a name such as "CH2" identifies a channel rather than a sweep. */
bool dn_is_channel_name(const char *name);

/* Identify a transistor terminal. A drain name may also contain the gate level, as in "Gate = 2V
 * Drain Voltage". */
bool dn_is_drain_name(const char *name);
bool dn_is_gate_name(const char *name);

/* Whether the name contains arithmetic on quantities, as "R (V/I)", "dV/dI" and "Ewe-Ece" do.
 * Returns the first operator, or 0. */
char dn_find_formula_operator(const char *name);

/* Whether a current and a voltage are at the same terminal, as "SMU1 I" and "SMU1 V" are. */
bool dn_have_same_terminal(const char *current, const char *voltage);

/* Writes the compatibility form (NFKC) of the UTF-8 `text`, with ASCII minus signs and apostrophes.
 * Returns false if it is invalid or does not fit in `size` bytes. */
bool dn_normalize_text(const char *text, char *normalized, size_t size);

/* Returns the SI unit that a name such as "drain current" or "Vgs" implies, or "". */
const char *dn_infer_unit(const char *name);

/* Returns the label's unit, or else the unit that its name implies, or "". */
const char *dn_label_infer_unit(const dn_label *label);

/* A value that describes how a trace was measured, in a column or in a file's metadata. */
typedef enum {
    DN_SETTING_PULSE_NUMBER,
    DN_SETTING_PULSE_WIDTH,
    DN_SETTING_READ_VOLTAGE,
    DN_SETTING_DRAIN_BIAS,
    DN_SETTING_TEST_FREQUENCY,
    DN_SETTING_COUNT
} dn_setting;

/* Returns the setting that `label` names, or DN_SETTING_COUNT. Never returns the frequency. */
dn_setting dn_classify_setting(const dn_label *label);

#endif
