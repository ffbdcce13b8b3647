/* recorder.h: parses the equations of a definition, and records them on a tape. */
#ifndef DN_PHYSICS_EQUATIONS_RECORDER_H
#define DN_PHYSICS_EQUATIONS_RECORDER_H

#include "physics/equations/symbols.h"

/* Initialises `recorder`, and records every active equation. Afterwards each state x has the symbol
 * x', and each active output is defined. `operands` must outlive `recorder`. */
dn_status dn_record_equations(dn_equation_recorder *recorder, const dn_equation_operands *operands,
                              dn_error *err);

#endif
