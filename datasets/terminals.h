/* terminals.h: inferring the kind of device from the signal names. */
#ifndef DN_DATASETS_TERMINALS_H
#define DN_DATASETS_TERMINALS_H

#include "dynode/model.h"

/* Whether the label's unit is `unit` or unknown. */
bool dn_is_unit_compatible(const dn_label *label, const char *unit);

/* Units alone do not decide: a gate voltage and a drain current are also volts and amperes. */
dn_terminals dn_infer_terminals(const dn_signals *signals);

bool dn_is_capacitance(const dn_label *label);
bool dn_is_drain_voltage(const dn_label *label);

#endif
